// Package supply answers a host's requests for files and modules from file_roots:
// the server's, a controller's, or the host's own.
package supply

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/roots"
)

// maxModule bounds one of the user's own modules, which an agent holds in memory.
const maxModule = 256 << 20

// ErrNotForFiles is the answer to a request that is about something else.
var ErrNotForFiles = errors.New("the request is not for file_roots")

// Files serves file_roots. It is safe for concurrent use.
type Files struct {
	served   roots.Served
	settings *value.Dict
	indexers map[string]*indexer
}

// New returns a supplier that also tells hosts the settings that their states go by.
func New(served roots.Served, settings *value.Dict) *Files {
	f := &Files{served: served, settings: settings, indexers: map[string]*indexer{}}
	for _, env := range served.Roots.Environments() {
		f.indexers[env] = &indexer{files: served, env: env, digests: map[string]digest{}}
	}
	return f
}

// Answer writes what link.Ask describes to w.
func (f *Files) Answer(ctx context.Context, ask *link.Ask, w io.Writer) error {
	switch {
	case ask.File != nil:
		return f.file(ask.File, w)
	case ask.Listing != nil:
		return f.listing(ask.Listing, w)
	case ask.Environments:
		return json.NewEncoder(w).Encode(f.served.Roots.Environments())
	case ask.Modules != nil:
		return f.modules(ask.Modules.Env, w)
	case ask.Index != nil:
		return f.index(ctx, ask.Index, w)
	case ask.Bundle != nil:
		return f.bundle(ask.Bundle, w)
	case ask.Digest != nil:
		hashed, err := f.hash(ask.Digest.Env, ask.Digest.Path)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(hashed)
	}
	return ErrNotForFiles
}

func (f *Files) file(ask *link.FileAsk, w io.Writer) error {
	file, err := f.served.Open(ask.Env, ask.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 128<<10))
	return err
}

func (f *Files) listing(ask *link.FileAsk, w io.Writer) error {
	entries, err := f.served.Tree(ask.Env, ask.Path)
	if err != nil {
		return err
	}
	files := make([]wire.File, len(entries))
	for i, entry := range entries {
		files[i] = entry.File
	}
	return json.NewEncoder(w).Encode(files)
}

func (f *Files) indexer(env string) (*indexer, error) {
	if x := f.indexers[cmp.Or(env, roots.Base)]; x != nil {
		return x, nil
	}
	return nil, f.served.Roots.NoEnvironment(env)
}

func (f *Files) index(ctx context.Context, ask *link.IndexAsk, w io.Writer) error {
	x, err := f.indexer(ask.Env)
	if err != nil {
		return err
	}
	s, err := x.current(ctx)
	if err != nil {
		return err
	}
	head := link.IndexHead{Digest: s.digest, Environments: f.served.Roots.Environments(), Settings: f.settings}
	if err := json.NewEncoder(w).Encode(head); err != nil || s.digest == ask.Have {
		return err
	}
	_, err = w.Write(s.encoded)
	return err
}

func (f *Files) hash(env, name string) (link.Indexed, error) {
	x, err := f.indexer(env)
	if err != nil {
		return link.Indexed{}, err
	}
	x.hashing.Lock()
	defer x.hashing.Unlock()
	return x.hash(path.Clean(name))
}

func (f *Files) bundle(ask *link.BundleAsk, w io.Writer) error {
	if len(ask.Paths) > link.MaxBundle {
		return fmt.Errorf("a bundle may have %d files", link.MaxBundle)
	}
	buffered := bufio.NewWriterSize(w, 32<<10)
	for _, name := range ask.Paths {
		content := f.readSmall(ask.Env, name)
		_, _ = buffered.Write(binary.BigEndian.AppendUint32(nil, uint32(len(content)))) // the next write has its error too
		if _, err := buffered.Write(content); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// readSmall returns nothing for a file that is not as the index had it. The host notices, by the hash.
func (f *Files) readSmall(env, name string) []byte {
	file, err := f.served.Open(env, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, link.MaxIndexed+1))
	if err != nil || len(content) > link.MaxIndexed {
		return nil
	}
	return content
}

// HasModules reports whether any environment has modules of the user's own.
func (f *Files) HasModules() bool {
	for env := range f.served.Roots {
		if entries, _ := f.served.Tree(env, link.ModulesDir); len(entries) > 0 { // syncing says what is wrong
			return true
		}
	}
	return false
}

// IsModule reports whether a file of file_roots is one of the user's own modules.
func IsModule(file wire.File) bool {
	dir, name := path.Split(file.Name)
	hasContent := file.Kind == wire.Regular || file.Kind == wire.Link && file.Mode != 0
	return dir == link.ModulesDir+"/" && hasContent && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~")
}

func (f *Files) modules(env string, w io.Writer) error {
	entries, err := f.served.Tree(env, link.ModulesDir)
	if err != nil {
		return err
	}
	modules := []link.Module{}
	for _, entry := range entries {
		if !IsModule(entry.File) {
			continue
		}
		if entry.Size > maxModule {
			return fmt.Errorf("%s: a module may take %d MiB", entry.Name, maxModule>>20)
		}
		hashed, err := f.hash(env, entry.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		modules = append(modules, link.Module{Name: path.Base(entry.Name), SHA256: hashed.SHA256})
	}
	return json.NewEncoder(w).Encode(modules)
}
