// Package vars answers what a name means for a host and a task. It keeps what
// hosts gain during a run, and looks through the other sources in Ansible's
// order of precedence without ever merging or copying them.
package vars

import (
	"sync"
	"sync/atomic"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// Store holds a run's variables. It is safe for concurrent use.
type Store struct {
	Config    *config.Config
	Inventory *inventory.Inventory
	Files     *loader.Loader
	Engine    *templating.Engine
	// Extra are the variables of -e, lowest precedence first.
	Extra []*value.Dict
	// Run describes the run itself: ansible_version, ansible_check_mode and the like.
	Run *value.Dict
	// BaseDir stands in for the playbook's folder where there is none.
	BaseDir string
	Warn    func(string)

	hosts sync.Map // name to *hostState
	// reserved holds the reserved names that have been warned of.
	reserved sync.Map
	// inventoryVersion counts the calls of InventoryChanged.
	inventoryVersion atomic.Int64
}

// hostState holds the facts and variables that one host gains during a run.
type hostState struct {
	loadCache sync.Once
	entry     atomic.Pointer[hostVarsEntry]

	mu sync.RWMutex
	// facts and namespaced are replaced, never changed, since templates hold them.
	facts      *value.Dict // by the names that modules give them
	namespaced *value.Dict // holds the one variable ansible_facts, which other sources may override
	included   *value.Dict // by include_vars
	set        *value.Dict // by set_fact and register
	// factsVersion counts the replacements of facts.
	factsVersion atomic.Int64
}

func (s *Store) state(host string) *hostState {
	found, ok := s.hosts.Load(host)
	if !ok {
		found, _ = s.hosts.LoadOrStore(host, &hostState{namespaced: namespace(value.NewDict(0)), included: value.NewDict(0), set: value.NewDict(0)})
	}
	state := found.(*hostState)
	state.loadCache.Do(func() {
		cached, err := s.cache().read(host)
		s.warnOf(err)
		state.addFacts(cached, false)
	})
	return state
}

func (s *Store) warnOf(err error) {
	if err != nil && s.Warn != nil {
		s.Warn(err.Error())
	}
}

func (s *Store) merging() bool { return s.Config.HashBehaviour == "merge" }

// Set gives a host variables, as set_fact and register do.
func (s *Store) Set(host string, variables *value.Dict) {
	s.WarnOfReserved(variables)
	state := s.state(host)
	state.mu.Lock()
	defer state.mu.Unlock()
	state.set.Update(variables)
}

// Include gives a host variables, as include_vars does.
func (s *Store) Include(host string, variables *value.Dict) {
	s.WarnOfReserved(variables)
	state := s.state(host)
	state.mu.Lock()
	defer state.mu.Unlock()
	update(state.included, variables, s.merging())
}

func update(d, more *value.Dict, merging bool) {
	for name, v := range more.All() {
		if under, found := d.Lookup(name); found && merging {
			v = value.Merged(under, v)
		}
		d.Set(name, v)
	}
}
