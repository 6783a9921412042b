// Package python finds what is written in Python for Ansible: the user's own
// ansible-core, their collections, and the plugin folders beside their playbooks
// and roles. Its folder payload packs modules for hosts, and plugins runs
// plugins on the controller. Nothing is looked for until it is needed.
package python

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
)

// Builtin is the collection that ansible-core itself is.
const Builtin = "ansible.builtin"

// Library is the Python content that one run can see. It is safe for concurrent use.
type Library struct {
	Config *config.Config
	// Interpreter returns the Python in which Ansible is looked for. It starts nothing.
	Interpreter func() (string, error)
	// Ansible returns the installation, or an error that says what to install.
	Ansible func() (*Installation, error)
	// NoCache, if set before the first use, leaves the cache on disk alone.
	NoCache bool

	mu       sync.Mutex // held to replace places
	places   atomic.Pointer[Places]
	runtimes sync.Map // path to func() *value.Dict
}

// Places are the folders of the playbooks and roles that have been loaded. As in
// Ansible, their plugins serve the whole run. A Places never changes.
type Places struct {
	Playbooks, Roles []string

	exists *sync.Map // folder to bool; shared with the Places that follow
}

// New returns a library that has looked for nothing yet.
func New(cfg *config.Config) *Library {
	l := &Library{Config: cfg}
	l.places.Store(&Places{exists: new(sync.Map)})
	l.Interpreter = sync.OnceValues(func() (string, error) { return interpreter(cfg.AnsiblePython) })
	l.Ansible = sync.OnceValues(func() (*Installation, error) {
		python, err := l.Interpreter()
		if err != nil {
			return nil, err
		}
		if l.NoCache {
			return probe(python)
		}
		return findInstallation(python)
	})
	return l
}

// Places returns the current folders. The pointer changes only when one is added, so it can be a cache key.
func (l *Library) Places() *Places { return l.places.Load() }

// AddPlaybook adds a playbook's folder to the search for plugins and collections.
func (l *Library) AddPlaybook(dir string) {
	l.add(dir, func(p *Places) *[]string { return &p.Playbooks })
}

// AddRole adds a role's folder to the search for plugins.
func (l *Library) AddRole(dir string) { l.add(dir, func(p *Places) *[]string { return &p.Roles }) }

func (l *Library) add(dir string, list func(*Places) *[]string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	places := *l.Places()
	if dirs := list(&places); !slices.Contains(*dirs, dir) {
		*dirs = append(slices.Clip(*dirs), dir)
		l.places.Store(&places)
	}
}

// Folders returns the subfolder called name of each place that has one, followed by the configured
// folders. Missing ones are left out: with hundreds of roles, searching them for every import would be
// most of the cost of packing a module.
func (p *Places) Folders(name string, configured []string) []string {
	var dirs []string
	for _, place := range slices.Concat(p.Playbooks, p.Roles) {
		dir := filepath.Join(place, name)
		exists, known := p.exists.Load(dir)
		if !known {
			exists, _ = p.exists.LoadOrStore(dir, loader.Exists(dir))
		}
		if exists.(bool) {
			dirs = append(dirs, dir)
		}
	}
	return append(dirs, configured...)
}

// CollectionDir returns the folder of a collection, wherever it is installed, or "".
func (l *Library) CollectionDir(playbookDir, collection string) string {
	if dir := playbook.CollectionDir(l.Config, playbookDir, collection); dir != "" {
		return dir
	}
	for _, other := range l.Places().Playbooks {
		if dir := playbook.CollectionUnder(filepath.Join(other, "collections"), collection); dir != "" {
			return dir
		}
	}
	return l.SiteCollection(collection)
}

// SiteCollection returns the folder of a collection that was installed as a
// Python package, as those of the full Ansible distribution are, or "".
func (l *Library) SiteCollection(collection string) string {
	if collection == Builtin || collection == "ansible.legacy" || !l.Config.CollectionsScanSysPath {
		return ""
	}
	ansible, err := l.Ansible()
	if err != nil {
		return ""
	}
	for _, root := range ansible.Path {
		if dir := playbook.CollectionUnder(root, collection); dir != "" {
			return dir
		}
	}
	return ""
}
