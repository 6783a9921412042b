package vars

import (
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// hostVars is the variable hostvars.
type hostVars struct{ from *Scope }

// hostVarsEntry is one host's entry in hostvars. Every host may read every other's, so it is cached
// until its key changes.
type hostVarsEntry struct {
	key       entryKey
	variables value.Mapping
}

type entryKey struct {
	run                            <-chan struct{} // stands for the context that the entry holds
	baseDir                        string
	inventoryVersion, factsVersion int64
}

// InventoryChanged must follow each change to the inventory's hosts, groups or variables.
func (s *Store) InventoryChanged() { s.inventoryVersion.Add(1) }

func (h hostVars) Lookup(name string) (any, bool, error) {
	store := h.from.store
	host := store.Inventory.Host(name)
	if host == nil {
		return nil, false, nil
	}
	variables, err := h.entry(host)
	return variables, err == nil, err
}

func (h hostVars) entry(host *inventory.Host) (value.Mapping, error) {
	store := h.from.store
	state := store.state(host.Name)
	key := entryKey{h.from.ctx.Done(), h.from.baseDir, store.inventoryVersion.Load(), state.factsVersion.Load()}
	if known := state.entry.Load(); known != nil && known.key == key {
		return known.variables, nil
	}
	scope, err := store.scopeIn(jinja.OnLooking(h.from.ctx, nil), h.from.baseDir, nil, nil, host) // other hosts will use it too
	if err != nil {
		return nil, err
	}
	made := &hostVarsEntry{key, scope.Evaluator().Lazy()}
	state.entry.Store(made)
	return made.variables, nil
}

func (h hostVars) Names() []string {
	hosts := h.from.store.Inventory.Hosts()
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// ofDelegate returns what a delegated task has from its delegate:
// ansible_delegated_vars, and the connection variables that its own host lacks.
func (s *Scope) ofDelegate(name string) (any, bool, error) {
	if !strings.HasPrefix(name, "ansible_") {
		return nil, false, nil
	}
	other, err := s.For(s.delegate)
	if err != nil {
		return nil, false, err
	}
	if name == "ansible_delegated_vars" {
		variables := other.With(value.DictOf("inventory_hostname", s.host.Name)).Evaluator().Lazy()
		return delegatedVars{s.delegateName, variables}, true, nil
	}
	if _, found := other.fallback(name); !found {
		return nil, false, nil
	}
	return other.Evaluator().Var(name) // a template in it is about the delegate
}

// delegatedVars is the variable ansible_delegated_vars.
type delegatedVars struct {
	name      string
	variables value.Mapping
}

func (d delegatedVars) Lookup(name string) (any, bool, error) {
	return d.variables, name == d.name, nil
}

func (d delegatedVars) Names() []string { return []string{d.name} }
