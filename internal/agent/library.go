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

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/supply"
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

// dir keeps a controller's modules apart from those of the host's own server.
func (l *library) dir() string {
	if l.host.config.isGuest {
		return filepath.Join(l.host.config.Dir, "guest-modules")
	}
	return filepath.Join(l.host.config.Dir, "modules")
}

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
	env = cmp.Or(env, l.host.config.Env)
	var offered []link.Module
	if err := l.host.ask(ctx, &link.Ask{Modules: &link.FileAsk{Env: env}}, &offered); err != nil {
		return nil, err
	}
	changed, failures := l.sync(ctx, l.host.Roots(), env, offered)
	return changed, errors.Join(append(failures, l.host.announceIfStale(ctx))...)
}

// syncFrom is SyncModules for a run of states, whose view has the files at hand. It passes over Python's,
// which formulas bring whether they use them or not.
func (l *library) syncFrom(ctx context.Context, view module.Roots, env string) error {
	files, err := view.List(ctx, env, link.ModulesDir)
	if err != nil {
		return err
	}
	var offered []link.Module
	for _, file := range files {
		if supply.IsModule(file) {
			offered = append(offered, link.Module{Name: filepath.Base(file.Name)})
		}
	}
	changed, failures := l.sync(ctx, view, env, offered)
	failures = slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, errNotAProgram) })
	if len(changed) > 0 {
		failures = append(failures, l.host.announceIfStale(ctx))
	}
	return errors.Join(failures...)
}

func (l *library) sync(ctx context.Context, from module.Roots, env string, offered []link.Module) (changed []string, failures []error) {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	failures = append(failures, l.RefreshModules()) // salt-call may have synced meanwhile
	for name, path := range l.snapshot() {
		if !slices.ContainsFunc(offered, func(m link.Module) bool { return m.Name == filepath.Base(path) }) {
			changed = append(changed, name)
			failures = append(failures, os.Remove(path))
		}
	}
	for _, m := range offered {
		fetched, err := l.fetch(ctx, from, env, m)
		failures = append(failures, err)
		if fetched {
			changed = append(changed, moduleName(m.Name))
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), append(failures, l.RefreshModules())
}

func (l *library) fetch(ctx context.Context, from module.Roots, env string, m link.Module) (fetched bool, err error) {
	if m.Name != filepath.Base(m.Name) || strings.HasPrefix(m.Name, ".") {
		return false, fmt.Errorf("%q cannot name a module", m.Name)
	}
	path := filepath.Join(l.dir(), m.Name)
	have, err := os.ReadFile(path)
	isThere := err == nil
	if isThere && fmt.Sprintf("%x", sha256.Sum256(have)) == m.SHA256 {
		return false, nil
	}
	source, err := from.Open(ctx, env, link.ModulesDir+"/"+m.Name)
	if err != nil {
		return false, err
	}
	defer source.Close()
	content, err := io.ReadAll(source)
	if err != nil || isThere && bytes.Equal(have, content) {
		return false, err
	}
	_, _, err = runnable(m.Name, content)
	if err == nil {
		err = os.MkdirAll(l.dir(), 0o700)
	}
	if err == nil {
		err = statefile.Write(path, content, 0o600)
	}
	return err == nil, err
}

var errNotAProgram = errors.New("is not a program, and Salt's Python modules are not supported yet: make it a script with a #! line that prints JSON")

// runnable returns a module's content without what an editor on Windows adds, and how to run it.
func runnable(name string, content []byte) ([]byte, *wire.Program, error) {
	if module.IsBinary(content) {
		return content, &wire.Program{JSONArgs: true}, nil
	}
	content = bytes.ReplaceAll(textfile.TrimBOM(content), []byte("\r\n"), []byte("\n"))
	line, _, _ := bytes.Cut(content, []byte("\n"))
	interpreter, isScript := bytes.CutPrefix(line, []byte("#!"))
	if !isScript || len(bytes.Fields(interpreter)) == 0 || bytes.Contains(content, []byte("__salt__")) {
		return nil, nil, fmt.Errorf("%s/%s %w", link.ModulesDir, name, errNotAProgram)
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
