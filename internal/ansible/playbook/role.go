package playbook

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// Role is one use of a role.
type Role struct {
	Name, Collection, Path string
	// Parent is the role that depends on this one, or that included it.
	Parent       *Role
	Dependencies []*Role
	// Included is set if a task brought the role in.
	Included bool
	// Public is set if the rest of the play sees its defaults and vars.
	Public bool
	// Identity is the same for uses that count as duplicates of each other.
	Identity        string
	AllowDuplicates bool

	// Defaults and Vars are from the role's files. EntryVars and Params are from
	// its entry in `roles` or `dependencies`: under `vars`, and beside it.
	Defaults, Vars    []*value.Dict
	EntryVars, Params *value.Dict
}

// FullName returns the name with its collection.
func (r *Role) FullName() string {
	if r.Collection == "" {
		return r.Name
	}
	return r.Collection + "." + r.Name
}

// Chain returns the role's parents, outermost first, and then the role.
func (r *Role) Chain() []*Role {
	var chain []*Role
	for ; r != nil; r = r.Parent {
		chain = append(chain, r)
	}
	slices.Reverse(chain)
	return chain
}

// AllDependencies returns the roles that run before r, in that order.
func (r *Role) AllDependencies() []*Role {
	var all []*Role
	for _, dependency := range r.Dependencies {
		all = append(append(all, dependency.AllDependencies()...), dependency)
	}
	return all
}
