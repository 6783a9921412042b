package playbook

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
)

const (
	// MaxNesting bounds how deep files and roles include one another.
	MaxNesting = 1000
	// MaxTasks bounds what one playbook, or one include, imports.
	MaxTasks = 1_000_000
)

// Loader reads playbooks. Its methods are safe for concurrent use.
type Loader struct {
	Files  *loader.Loader
	Config *config.Config
	// Resolve evaluates v with those variables of f that do not depend on a host.
	Resolve func(f *Frame, v any) (any, error)
	Warn    func(string)
	// Library may be nil.
	Library Library
	// Admit, if set, may refuse the folder of a playbook or a role.
	Admit func(dir string) error
	// Faulty, if set, is told of each play, role or task that cannot be read, and loading continues
	// without it. The result is incomplete, and must not be run.
	Faulty func(at value.Position, err error)

	mu        sync.Mutex // held by each exported method
	taskCount int
}

// Library knows of the plugins and collections that are written for Ansible.
type Library interface {
	// AddPlaybook and AddRole are told of each folder that is loaded from.
	AddPlaybook(dir string)
	AddRole(dir string)
	// CollectionDir is like the function of that name, and looks in more places.
	CollectionDir(playbookDir, collection string) string
}

// NotFoundError is a playbook, task file or role that is not there, as opposed
// to one that is malformed.
type NotFoundError struct{ Message string }

func (e *NotFoundError) Error() string { return e.Message }

func notFound(at value.Position, format string, args ...any) error {
	return at.Errorf("%w", &NotFoundError{fmt.Sprintf(format, args...)})
}

// limitError ends loading even if Faulty is set, since continuing would hit the limit again and again.
type limitError struct{ error }

// leftOut reports whether loading goes on without the part that gave err.
func (l *Loader) leftOut(at value.Position, err error) bool {
	if _, isLimit := errors.AsType[limitError](err); err == nil || isLimit || l.Faulty == nil {
		return false
	}
	l.Faulty(at, err)
	return true
}

func (l *Loader) admit(dir string) error {
	if l.Admit == nil {
		return nil
	}
	return l.Admit(dir)
}

func (l *Loader) deprecated(at value.Position, format string, args ...any) {
	if l.Warn != nil && l.Config.DeprecationWarnings {
		l.Warn(at.Errorf(format, args...).Error())
	}
}

// Load returns the plays of a playbook, with those of the playbooks it imports.
// name is a path, or the fully qualified name of a collection's playbook.
func (l *Loader) Load(name string) ([]*Play, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taskCount = 0
	return l.playbook(name, ".", Frame{}, value.Position{})
}

// Compose returns a play that has no file, as if it were written in dir.
func (l *Loader) Compose(source *value.Dict, dir string) (*Play, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taskCount = 0
	return l.play(source, Frame{Files: []string{filepath.Join(dir, "command line")}}, dir)
}

// playbook loads a file of plays. outer has what import_playbook passes down.
func (l *Loader) playbook(name, relativeTo string, outer Frame, at value.Position) ([]*Play, error) {
	path, collection := l.findPlaybook(name, relativeTo)
	if slices.Contains(outer.Files, path) {
		return nil, at.Errorf("%s imports itself", path)
	}
	data, err := l.Files.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(at, "the playbook: %s could not be found", name)
	} else if err != nil {
		return nil, err
	}
	items, ok := value.Items(data)
	if !ok || len(items) == 0 {
		return nil, fmt.Errorf("%s: a playbook must be a list of plays, each beginning with `- hosts:`", path)
	}
	if err := l.admit(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if l.Library != nil {
		l.Library.AddPlaybook(filepath.Dir(path))
	}
	outer.Files = extend(outer.Files, path)
	if collection != "" {
		outer.Collections = []string{collection}
	}
	var plays []*Play
	for _, item := range items {
		source, ok := item.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("%s: a play must be a dictionary, and this is %s", path, value.Repr(item))
		}
		more, err := l.playsOf(source, outer)
		if l.leftOut(source.Position(), err) {
			continue
		} else if err != nil {
			return nil, err
		}
		plays = append(plays, more...)
	}
	return plays, nil
}

func (l *Loader) findPlaybook(name, relativeTo string) (path, collection string) {
	path = passwd.ExpandHome(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(relativeTo, path)
	}
	if collection, short, ok := SplitCollection(name); ok && !loader.Exists(path) {
		dir := l.collectionDir(relativeTo, collection)
		if found := firstExisting(withExtensions(filepath.Join(dir, "playbooks", strings.ReplaceAll(short, ".", "/")))); dir != "" && found != "" {
			return found, collection
		}
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path, ""
}

func (l *Loader) playsOf(source *value.Dict, outer Frame) ([]*Play, error) {
	dir := filepath.Dir(outer.Files[len(outer.Files)-1])
	entries := entriesOf(source)
	i := slices.IndexFunc(entries, func(e entry) bool { return module.ShortName(e.name) == "import_playbook" || e.name == "include" })
	if i < 0 {
		play, err := l.play(source, outer, dir)
		return []*Play{play}, err
	}
	imported := entries[i]
	if imported.name == "include" {
		l.deprecated(imported.at, "include is an early spelling: write import_playbook")
	}
	for _, e := range slices.Delete(entries, i, i+1) {
		if e.name == "vars" || e.name == "tags" || e.name == "when" {
			if _, err := l.inherit(&outer, e); err != nil {
				return nil, err
			}
		} else if e.name != "name" {
			return nil, e.errorf("import_playbook takes only name, vars, tags and when")
		}
	}
	static := outer
	static.Play = &Play{Dir: dir}
	name, err := l.Resolve(&static, imported.value)
	if text, ok := name.(string); err == nil && ok && text != "" {
		return l.playbook(strings.TrimSpace(text), dir, outer, imported.at)
	} else if err == nil {
		err = imported.errorf("must be the name of a file")
	}
	return nil, err
}

func withExtensions(path string) []string {
	return []string{path + ".yml", path + ".yaml", path + ".json", path}
}

func firstExisting(paths []string) string {
	if i := slices.IndexFunc(paths, loader.Exists); i >= 0 {
		return paths[i]
	}
	return ""
}
