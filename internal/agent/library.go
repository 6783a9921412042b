package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/statefile"
)

// scriptEndings are not part of a module's name. Any other dot is, as in app.deploy.
var scriptEndings = []string{".sh", ".bash", ".py", ".pl", ".rb", ".js", ".php"}

// library is the user's own modules, as they were last synced.
type library struct {
	host    *Host
	syncing sync.Mutex

	mu    sync.Mutex
	files map[string]string // by the module's name
}

func (l *library) dir() string { return filepath.Join(l.host.config.Dir, "modules") }

func moduleName(file string) string {
	if ending := filepath.Ext(file); slices.Contains(scriptEndings, ending) {
		return strings.TrimSuffix(file, ending)
	}
	return file
}

// RefreshModules implements module.Agent.
func (l *library) RefreshModules() error {
	entries, err := os.ReadDir(l.dir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			files[moduleName(entry.Name())] = filepath.Join(l.dir(), entry.Name())
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.files = files
	return nil
}

func (l *library) snapshot() map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.files
}

// Modules implements module.Agent.
func (l *library) Modules() []string { return slices.Sorted(maps.Keys(l.snapshot())) }

// SyncModules implements module.Agent.
func (l *library) SyncModules(ctx context.Context, env string) (changed []string, err error) {
	if l.host.config.Device != nil { // they would run on the proxy's own machine
		return nil, nil
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	env = cmp.Or(env, l.host.config.Env)
	var offered []link.Module
	if err := l.host.ask(ctx, &link.Ask{Modules: &link.FileAsk{Env: env}}, &offered); err != nil {
		return nil, err
	}
	var failures []error
	for name, path := range l.snapshot() {
		if !slices.ContainsFunc(offered, func(m link.Module) bool { return m.Name == filepath.Base(path) }) {
			changed, failures = append(changed, name), append(failures, os.Remove(path))
		}
	}
	for _, m := range offered {
		fetched, err := l.fetch(ctx, env, m)
		failures = append(failures, err)
		if fetched {
			changed = append(changed, moduleName(m.Name))
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), errors.Join(append(failures, l.RefreshModules(), l.host.announceIfStale(ctx))...)
}

func (l *library) fetch(ctx context.Context, env string, m link.Module) (fetched bool, err error) {
	if m.Name != filepath.Base(m.Name) || strings.HasPrefix(m.Name, ".") {
		return false, fmt.Errorf("%q cannot name a module", m.Name)
	}
	path := filepath.Join(l.dir(), m.Name)
	if have, err := os.ReadFile(path); err == nil && fmt.Sprintf("%x", sha256.Sum256(have)) == m.SHA256 {
		return false, nil
	}
	source, err := l.host.Roots().Open(ctx, env, link.ModulesDir+"/"+m.Name)
	if err != nil {
		return false, err
	}
	defer source.Close()
	content, err := io.ReadAll(source)
	if err == nil {
		_, _, err = runnable(m.Name, content)
	}
	if err == nil {
		err = os.MkdirAll(l.dir(), 0o700)
	}
	if err == nil {
		err = statefile.Write(path, content, 0o600)
	}
	return err == nil, err
}

// runnable returns a module's content without what an editor on Windows adds, and how to run it.
func runnable(name string, content []byte) ([]byte, *wire.Program, error) {
	if module.IsBinary(content) {
		return content, &wire.Program{JSONArgs: true}, nil
	}
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	line, _, _ := bytes.Cut(content, []byte("\n"))
	interpreter, isScript := bytes.CutPrefix(line, []byte("#!"))
	if !isScript || len(bytes.Fields(interpreter)) == 0 || bytes.Contains(content, []byte("__salt__")) {
		const format = "%s/%s is not a program, and Salt's Python modules are not supported yet: make it a script with a #! line that prints JSON"
		return nil, nil, fmt.Errorf(format, link.ModulesDir, name)
	}
	return content, &wire.Program{Interpreter: strings.Fields(string(interpreter)), JSONArgs: bytes.Contains(content, []byte("WANT_JSON"))}, nil
}

// offer makes call run the module in path.
func (l *library) offer(path string, call *wire.Call, streams *wire.Streams) error {
	content, err := os.ReadFile(path)
	if err == nil {
		content, call.Program, err = runnable(filepath.Base(path), content)
	}
	if err != nil {
		return err
	}
	if limit := l.host.config.ModulesMaxMemory; limit > 0 {
		capped := []string{"/bin/sh", "-c", `ulimit -v "$0" && exec "$@"`, strconv.FormatInt(max(limit>>10, 1), 10)}
		call.Program.Interpreter = append(capped, call.Program.Interpreter...)
	}
	call.Args = call.Args.Clone()
	call.Args.Update(value.DictOf("_ansible_check_mode", call.Check, "_ansible_diff", call.Diff))
	call.Files = []wire.File{{Name: filepath.Base(path), Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum(content))}}
	streams.Upload = func(_ []int, w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
	return nil
}
