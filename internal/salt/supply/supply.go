// Package supply answers an agent's requests for files and modules from
// file_roots: the server's, or the host's own.
package supply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"strings"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/roots"
)

// maxModule bounds one of the user's own modules, which an agent holds in memory.
const maxModule = 256 << 20

// File writes a file's content to w.
func File(from roots.Roots, ask *link.FileAsk, w io.Writer) error {
	file, err := from.Open(ask.Env, ask.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 128<<10))
	return err
}

// Listing writes the list of all that is below a folder to w.
func Listing(from roots.Roots, ask *link.FileAsk, w io.Writer) error {
	files, err := from.Tree(ask.Env, ask.Path)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(files)
}

// HasModules reports whether any environment has modules of the user's own.
func HasModules(from roots.Roots) bool {
	for env := range from {
		if names, _ := from.List(env, link.ModulesDir); len(names) > 0 { // syncing says what is wrong
			return true
		}
	}
	return false
}

// Modules writes the list of an environment's modules to w.
func Modules(from roots.Roots, ask *link.FileAsk, w io.Writer) error {
	modules := []link.Module{}
	if len(from) == 0 && ask.Env == "" {
		return json.NewEncoder(w).Encode(modules)
	}
	names, err := from.List(ask.Env, link.ModulesDir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") {
			continue
		}
		digest := &bounded{Hash: sha256.New(), left: maxModule}
		if err := File(from, &link.FileAsk{Env: ask.Env, Path: link.ModulesDir + "/" + name}, digest); err != nil {
			return fmt.Errorf("%s/%s: %w", link.ModulesDir, name, err)
		}
		modules = append(modules, link.Module{Name: name, SHA256: fmt.Sprintf("%x", digest.Sum(nil))})
	}
	return json.NewEncoder(w).Encode(modules)
}

type bounded struct {
	hash.Hash
	left int
}

func (b *bounded) Write(p []byte) (int, error) {
	b.left -= len(p)
	if b.left < 0 {
		return 0, fmt.Errorf("a module may take %d MiB", maxModule>>20)
	}
	return b.Hash.Write(p)
}
