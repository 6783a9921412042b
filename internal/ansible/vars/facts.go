package vars

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// AddFacts records what a host says of itself.
func (s *Store) AddFacts(host string, facts *value.Dict) {
	state := s.state(host)
	state.mu.Lock()
	defer state.mu.Unlock()
	state.addFacts(facts, s.merging())
	s.warnOf(s.cache().write(host, state.facts))
}

// ClearFacts forgets a host's facts, in the cache too.
func (s *Store) ClearFacts(host string) {
	state := s.state(host)
	state.mu.Lock()
	defer state.mu.Unlock()
	state.facts = nil
	state.namespaced = namespace(value.NewDict(0))
	state.factsVersion.Add(1)
	s.warnOf(s.cache().remove(host))
}

// Gathered reports whether a host has facts from setup, either from this run or from the cache.
func (s *Store) Gathered(host string) bool {
	state := s.state(host)
	state.mu.RLock()
	defer state.mu.RUnlock()
	return state.facts.Has("module_setup")
}

func (h *hostState) addFacts(facts *value.Dict, merging bool) {
	if facts.Len() == 0 {
		return
	}
	injected, namespaced := FactVariables(facts)
	h.facts = h.facts.Clone()
	update(h.facts, injected, merging)
	all := h.namespaced.Dict("ansible_facts").Clone()
	update(all, namespaced, merging)
	h.namespaced = namespace(all)
	h.factsVersion.Add(1)
}

func namespace(facts *value.Dict) *value.Dict { return value.DictOf("ansible_facts", facts) }

// FactVariables returns facts as top-level variables, and as entries of ansible_facts. It drops
// connection variables, so that a host cannot change how it is reached.
func FactVariables(facts *value.Dict) (injected, namespaced *value.Dict) {
	injected = value.NewDict(facts.Len())
	namespaced = value.NewDict(facts.Len())
	for name, v := range facts.Fields() {
		if controlsConnection(name) {
			continue
		}
		if !describesHost(name) {
			injected.Set(name, v)
		}
		if name != "ansible_local" {
			name = strings.TrimPrefix(name, "ansible_")
		}
		namespaced.Set(name, v)
	}
	return injected, namespaced
}

func controlsConnection(fact string) bool {
	name, ok := strings.CutPrefix(fact, "ansible_")
	if !ok || strings.HasPrefix(name, "ssh_host_key_") && name != "ssh_host_key_checking" {
		return false
	}
	family, _, _ := strings.Cut(name, "_")
	return strings.HasSuffix(name, "_interpreter") ||
		slices.Contains([]string{"ssh", "paramiko", "become", "sudo", "su", "doas", "shell", "remote", "drover"}, family) ||
		slices.Contains([]string{
			"host", "port", "user", "password", "connection", "timeout", "executable", "private_key", "private_key_file",
			"host_key_checking", "async_dir", "facts", "facts_modules", "search_path", "managed",
		}, name)
}

func describesHost(name string) bool {
	return name == "inventory_hostname" || name == "inventory_hostname_short" || name == "group_names"
}
