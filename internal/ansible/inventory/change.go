package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
)

const priorityVar = "ansible_group_priority"

// AddHost returns the named host, and whether it had to be added.
// The name is taken as it is: see SplitPort.
func (inv *Inventory) AddHost(name string) (host *Host, added bool, err error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	host = inv.hostByName[name]
	if host != nil {
		return host, false, nil
	}
	if host, err = inv.newHost(name, originVars(nil, nil)); err != nil {
		return nil, false, err
	}
	inv.join(inv.ungrouped, host)
	return host, true, nil
}

// AddGroup makes sure that a group exists and is a child of each of parents,
// which are added too if need be. It reports whether anything changed.
func (inv *Inventory) AddGroup(name string, parents ...string) (changed bool, err error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if name == "" || slices.Contains(parents, "") {
		return false, errNoGroupName
	}
	known := len(inv.groups)
	g := inv.ensureGroup(name)
	links := len(g.parents)
	for _, parent := range parents {
		err = errors.Join(err, inv.link(inv.ensureGroup(parent), g))
	}
	return len(inv.groups) > known || len(g.parents) > links, errors.Join(err, inv.adoptOrphans(inv.groups[known:]))
}

// AddToGroup puts host in a group, which is added if need be, and reports
// whether it was not there before.
func (inv *Inventory) AddToGroup(name string, host *Host) (changed bool, err error) {
	if _, err := inv.AddGroup(name); err != nil {
		return false, err
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.join(inv.ensureGroup(name), host), nil
}

// SetHostVar sets a variable as if the inventory's last line about host did,
// and reports whether that changed it.
func (inv *Inventory) SetHostVar(host *Host, name string, v any) (changed bool) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if host.has(name, v) {
		return false
	}
	host.added = host.added.Clone()
	host.added.Set(name, v)
	return true
}

func (h *Host) has(name string, v any) bool {
	for _, layer := range slices.Backward(h.appendOwnLayers(nil)) {
		if old, ok := layer.Vars.Field(name); ok {
			return value.Equal(old, v)
		}
	}
	return false
}

// Has reports whether the named host exists, is in groups, and has variables,
// so that adding it with them would change nothing.
func (inv *Inventory) Has(name string, groups []string, variables *value.Dict) bool {
	host := inv.Host(name)
	if host == nil {
		return false
	}
	current := append(inv.GroupNames(host), "all")
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	for variable, v := range variables.Fields() {
		if !host.has(variable, v) {
			return false
		}
	}
	return !slices.ContainsFunc(groups, func(group string) bool { return !slices.Contains(current, group) })
}

var errNoGroupName = errors.New("a group's name cannot be empty")

func originVars(file, dir any) *value.Dict {
	return value.DictOf("inventory_file", file, "inventory_dir", dir)
}

func (inv *Inventory) changed() { inv.members, inv.groupsValue = nil, nil }

func (inv *Inventory) newHost(name string, origin *value.Dict) (*Host, error) {
	if name == "" {
		return nil, errors.New("a host's name cannot be empty")
	}
	if len(inv.hosts) == MaxHosts {
		return nil, errTooManyHosts
	}
	host := &Host{Name: name, origin: origin}
	inv.hosts = append(inv.hosts, host)
	inv.hostByName[name] = host
	if inv.localhost.implicit && isLocalName(name) {
		inv.localhost = host
	}
	return host, nil
}

var errTooManyHosts = fmt.Errorf("an inventory can hold at most %d hosts", MaxHosts)

func (inv *Inventory) ensureGroup(name string) *group {
	if g := inv.findGroup(name); g != nil {
		return g
	}
	valid := validGroupName(name)
	switch policy := inv.options.Config.ForceValidGroupNames; {
	case valid == name:
	case policy == "always":
		inv.warnf("Invalid characters were found in group names and automatically replaced: %s is now %s", name, valid)
		name = valid
	case policy == "silently":
		name = valid
	case policy == "never" && !inv.warnedOfNames:
		inv.warnedOfNames = true
		inv.warnf("Invalid characters were found in group names but not replaced, first in %s. Set force_valid_group_names = ignore to accept them", name)
	}
	g := &group{name: name, priority: 1}
	inv.groups = append(inv.groups, g)
	inv.groupByName[name] = g
	inv.changed()
	return g
}

func (inv *Inventory) findGroup(name string) *group {
	if policy := inv.options.Config.ForceValidGroupNames; policy == "always" || policy == "silently" {
		name = validGroupName(name)
	}
	return inv.groupByName[name]
}

// validGroupName turns name into one that a template could use as a variable.
func validGroupName(name string) string {
	first := true
	return strings.Map(func(r rune) rune {
		ok := unicode.IsLetter(r) || unicode.IsDigit(r) && !first
		first = false
		if ok {
			return r
		}
		return '_'
	}, name)
}

// join adds host to g, and reports whether it did. A host stays in ungrouped only while all is its
// only other group.
func (inv *Inventory) join(g *group, host *Host) bool {
	isNamed := func(g *group) bool { return g != inv.all && g != inv.ungrouped }
	if slices.Contains(host.groups, g) || g == inv.ungrouped && slices.ContainsFunc(host.groups, isNamed) {
		return false
	}
	if isNamed(g) && len(host.groups) <= 2 { // with more, it has left ungrouped already
		host.groups = slices.DeleteFunc(host.groups, func(g *group) bool { return g == inv.ungrouped })
	}
	host.groups = append(host.groups, g)
	g.hosts = append(g.hosts, host)
	inv.changed()
	return true
}

func (inv *Inventory) link(parent, child *group) error {
	if slices.Contains(child.parents, parent) {
		return nil
	}
	if child == inv.all || slices.Contains(reach([]*group{parent}, func(g *group) []*group { return g.parents }), child) {
		return fmt.Errorf("Adding group '%s' as child to '%s' creates a recursive dependency loop", child.name, parent.name)
	}
	parent.children = append(parent.children, child)
	child.parents = append(child.parents, parent)
	inv.changed()
	return child.deepen(parent.depth + 1)
}

func (g *group) deepen(depth int) error {
	if depth <= g.depth {
		return nil
	}
	if depth > MaxDepth {
		return fmt.Errorf("group %s is nested more than %d deep", g.name, MaxDepth)
	}
	g.depth = depth
	for _, child := range g.children {
		if err := child.deepen(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) adoptOrphans(groups []*group) error {
	for _, g := range groups {
		if g != inv.all && len(g.parents) == 0 {
			if err := inv.link(inv.all, g); err != nil {
				return err
			}
		}
	}
	return nil
}

// addVars adds vars as a layer. ansible_group_priority is taken out, since it sets the group's order
// and is not a variable.
func (g *group) addVars(vars *value.Dict) error {
	if v, ok := vars.Field(priorityVar); ok {
		priority, err := value.ToInt(v)
		if err != nil {
			return vars.PositionOf(priorityVar).Errorf("%s must be a whole number, not %s", priorityVar, value.Repr(v))
		}
		g.priority = priority
		vars = vars.Clone()
		vars.Delete(priorityVar)
	}
	if vars.Len() > 0 {
		g.vars = append(g.vars, Layer{"inventory group " + g.name, vars})
	}
	return nil
}
