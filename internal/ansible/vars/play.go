package vars

import (
	"slices"
	"sync"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

// Play is what a running play adds to its hosts' variables. It is safe for
// concurrent use.
type Play struct {
	*playbook.Play
	// Prompted are the answers to vars_prompt. Set it before any task runs.
	Prompted *value.Dict

	mu       sync.RWMutex
	roles    []*playbook.Role
	defaults *value.Dict // of all public roles, as one, since a play may have hundreds
	roleVars *value.Dict
	magic    *value.Dict // replaced, never changed
	hosts    func() *value.Dict
	files    []layer // of vars_files, once it is known that no host can change them
}

// NewPlay returns the variables of a play that has no hosts yet.
func (s *Store) NewPlay(play *playbook.Play) *Play {
	p := &Play{Play: play, magic: value.DictOf("ansible_play_name", "")}
	s.AddRoles(p, play.Roles)
	return p
}

// SetName sets ansible_play_name.
func (p *Play) SetName(name string) { p.setMagic("ansible_play_name", name) }

// SetHosts sets the lists of all the play's hosts, of those still in it, and of
// those still in the current batch. They change with every host that drops out
// and are seldom read, so list is called only when one is.
func (p *Play) SetHosts(list func() (all, active, batch []string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts = sync.OnceValue(func() *value.Dict {
		all, active, batch := list()
		inBatch := value.Strings(batch)
		return value.DictOf("ansible_play_hosts_all", all, "ansible_play_hosts", active, "ansible_play_batch", inBatch, "play_hosts", inBatch)
	})
}

func (p *Play) hostLists() *value.Dict {
	if p == nil {
		return nil
	}
	p.mu.RLock()
	lists := p.hosts
	p.mu.RUnlock()
	if lists == nil {
		return nil
	}
	return lists()
}

func (p *Play) setMagic(pairs ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.magic = p.magic.Clone()
	p.magic.Update(value.DictOf(pairs...))
}

// AddRoles shows the rest of a play the variables of those roles that are public.
func (s *Store) AddRoles(p *Play, roles []*playbook.Role) {
	p.mu.Lock()
	before := len(p.roles)
	for _, role := range roles {
		if role.Public {
			p.roles = append(p.roles, role)
		}
	}
	if before == len(p.roles) && p.defaults != nil {
		p.mu.Unlock()
		return
	}
	p.defaults = p.defaults.Clone()
	p.roleVars = p.roleVars.Clone()
	for _, public := range p.roles[before:] {
		for _, role := range append(public.AllDependencies(), public) {
			s.WarnOfReserved(slices.Concat(role.Defaults, role.Vars)...)
			for _, defaults := range role.Defaults {
				update(p.defaults, defaults, s.merging())
			}
			for _, variables := range role.Vars {
				update(p.roleVars, variables, s.merging())
			}
		}
	}
	var direct, dependencies []string
	for _, role := range p.roles {
		direct = append(direct, role.FullName())
		for _, dependency := range role.AllDependencies() {
			dependencies = append(dependencies, dependency.FullName())
		}
	}
	p.mu.Unlock()
	dependencies = slices.Compact(slices.Sorted(slices.Values(dependencies)))
	p.setMagic("ansible_play_role_names", direct, "role_names", direct, "ansible_dependent_role_names", dependencies,
		"ansible_role_names", slices.Compact(slices.Sorted(slices.Values(slices.Concat(direct, dependencies)))))
}

// parts returns the roles' files that were joined to make variables, or else
// variables itself.
func (p *Play) parts(variables *value.Dict) []*value.Dict {
	if p == nil {
		return []*value.Dict{variables}
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	if variables != p.defaults && variables != p.roleVars {
		return []*value.Dict{variables}
	}
	var parts []*value.Dict
	for _, public := range p.roles {
		for _, role := range append(public.AllDependencies(), public) {
			if variables == p.defaults {
				parts = append(parts, role.Defaults...)
			} else {
				parts = append(parts, role.Vars...)
			}
		}
	}
	return parts
}
