// Package inventory owns the hosts, their groups, and the variables that
// inventory sources, group_vars and host_vars give them.
package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
)

const (
	// MaxHosts bounds an inventory, and so any one range in it.
	MaxHosts = 1_000_000
	// MaxDepth bounds the nesting of groups.
	MaxDepth = 100
)

// Options is what an inventory needs from its surroundings. Any may be nil.
type Options struct {
	Files   *loader.Loader
	Config  *config.Config
	Warn    func(string)
	Plugins Plugins
	// Python is the controller's, which the implicit localhost uses.
	Python string
	// MayRun says whether the script or plugin at a path is run, or else left out with a warning.
	MayRun func(path string) bool
}

// Host is one machine. An inventory has one *Host per name.
type Host struct {
	Name string

	implicit bool
	groups   []*group    // those that list it themselves
	origin   *value.Dict // inventory_file and inventory_dir
	vars     []Layer
	added    *value.Dict // by SetHostVar; replaced, never changed
}

// Implicit reports whether h is the localhost that no source lists.
func (h *Host) Implicit() bool { return h.implicit }

type group struct {
	name     string
	depth    int // the longest way down from all
	priority int64
	parents  []*group
	children []*group
	hosts    []*Host
	vars     []Layer
}

// Inventory is safe for concurrent use. The slices and dicts that it returns are shared, and nobody
// may change them.
type Inventory struct {
	options    Options
	sourceDirs []string // where group_vars and host_vars may be
	parsed     bool     // whether any source was read
	varsDirs   sync.Map // base folder to func() (*varsDir, error)

	mu             sync.RWMutex
	hosts          []*Host
	hostByName     map[string]*Host
	groups         []*group
	groupByName    map[string]*group
	all, ungrouped *group
	localhost      *Host
	warnedOfNames  bool
	ranged         int64 // names that ranges have stood for

	// These caches are cleared on every change.
	members     map[*group][]*Host
	groupsValue *value.Dict
}

// New returns an inventory with only the groups all and ungrouped.
func New(options Options) *Inventory {
	if options.Files == nil {
		options.Files = loader.NewLoader(nil, nil)
	}
	if options.Config == nil {
		options.Config = config.Defaults()
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	local := []Layer{{"implicit localhost", value.DictOf("ansible_connection", "local")}}
	if options.Python != "" {
		local[0].Vars.Set("ansible_python_interpreter", options.Python)
	}
	inv := &Inventory{
		options:     options,
		hostByName:  map[string]*Host{},
		groupByName: map[string]*group{},
		localhost:   &Host{Name: "localhost", implicit: true, vars: local},
	}
	inv.all = inv.ensureGroup("all")
	inv.ungrouped = inv.ensureGroup("ungrouped")
	inv.all.children = []*group{inv.ungrouped}
	inv.ungrouped.parents = []*group{inv.all}
	inv.ungrouped.depth = 1
	return inv
}

// Config returns the settings that the inventory was made with.
func (inv *Inventory) Config() *config.Config { return inv.options.Config }

func (inv *Inventory) warnf(format string, args ...any) {
	inv.options.Warn(fmt.Sprintf(format, args...))
}

// Hosts returns the hosts in the order they were first named, without the
// implicit localhost. The pattern "all" has the order of Members.
func (inv *Inventory) Hosts() []*Host {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return slices.Clip(inv.hosts)
}

// Host returns the named host, or nil. Where they are not listed, localhost,
// 127.0.0.1 and ::1 give Localhost.
func (inv *Inventory) Host(name string) *Host {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	host := inv.hostByName[name]
	if host == nil && isLocalName(name) {
		return inv.localhost
	}
	return host
}

func isLocalName(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

// Localhost returns the first host listed as localhost, 127.0.0.1 or ::1, or
// else an implicit one, which is in no group and has a local connection.
func (inv *Inventory) Localhost() *Host {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.localhost
}

// Groups returns the names of the groups in the order they were made.
func (inv *Inventory) Groups() []string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return namesOf(inv.groups)
}

func namesOf(groups []*group) []string {
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.name
	}
	return names
}

// GroupNames returns the value of group_names: sorted, and without all.
func (inv *Inventory) GroupNames(host *Host) []string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	names := namesOf(inv.groupsOf(host))
	slices.Sort(names)
	return names
}

// groupsOf returns every group above host but all, lowest precedence first.
func (inv *Inventory) groupsOf(host *Host) []*group {
	groups := reach(host.groups, func(g *group) []*group { return g.parents })
	groups = slices.DeleteFunc(groups, func(g *group) bool { return g == inv.all })
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return groups
}

// reach returns start and every group that next leads to, once each, breadth first.
func reach(start []*group, next func(*group) []*group) []*group {
	found := append(make([]*group, 0, len(start)+4), start...)
	seen := map[*group]bool{}
	for _, g := range start {
		seen[g] = true
	}
	for i := 0; i < len(found); i++ {
		for _, g := range next(found[i]) {
			if !seen[g] {
				seen[g] = true
				found = append(found, g)
			}
		}
	}
	return found
}

// Members returns a group's own hosts, then its children's, then theirs.
func (inv *Inventory) Members(name string) (hosts []*Host, found bool) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g := inv.groupByName[name]
	if g == nil {
		return nil, false
	}
	return inv.membersOf(g), true
}

func (inv *Inventory) membersOf(top *group) []*Host {
	if hosts, ok := inv.members[top]; ok {
		return hosts
	}
	var hosts []*Host
	seen := map[*Host]bool{}
	for _, g := range reach([]*group{top}, func(g *group) []*group { return g.children }) {
		for _, host := range inv.ownHosts(g) {
			if !seen[host] && (!host.implicit || top != inv.all) {
				seen[host] = true
				hosts = append(hosts, host)
			}
		}
	}
	if inv.members == nil {
		inv.members = map[*group][]*Host{}
	}
	inv.members[top] = slices.Clip(hosts)
	return inv.members[top]
}

// ownHosts leaves out of ungrouped the hosts that have since joined a group.
// Removing each as it joined would take quadratic time.
func (inv *Inventory) ownHosts(g *group) []*Host {
	if g != inv.ungrouped {
		return g.hosts
	}
	return slices.DeleteFunc(slices.Clone(g.hosts), func(h *Host) bool { return !slices.Contains(h.groups, g) })
}

// GroupsValue returns the value of the groups variable.
func (inv *Inventory) GroupsValue() *value.Dict {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.groupsValue == nil {
		inv.groupsValue = value.NewDict(len(inv.groups))
		for _, g := range inv.groups {
			inv.groupsValue.Set(g.name, hostNames(inv.membersOf(g)))
		}
	}
	return inv.groupsValue
}

func hostNames(hosts []*Host) *value.List {
	names := make([]any, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return value.NewList(names...)
}
