package vars

import (
	"net/netip"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

// magicNames lists the names that magic works out, besides those in Store.Run and Play.magic.
func magicNames() []string {
	return []string{
		"inventory_hostname", "inventory_hostname_short", "group_names", "groups", "playbook_dir", "hostvars",
		"role_name", "role_path", "ansible_role_name", "ansible_collection_name", "ansible_parent_role_names", "ansible_parent_role_paths",
		"ansible_search_path", "ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts",
	}
}

// magic returns a variable that Drover sets. No source can override one, except as overridesHost says.
func (s *Scope) magic(name string) (any, bool) {
	switch name {
	case "groups":
		return s.store.Inventory.GroupsValue(), true
	case "playbook_dir":
		return s.BaseDir(), true
	case "ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts":
		return s.play.hostLists().Field(name)
	case "hostvars":
		return hostVars{s}, s.frame != nil
	case "ansible_search_path":
		return value.Strings(s.SearchPath()), s.frame != nil
	case "inventory_hostname", "inventory_hostname_short", "group_names":
		if s.overridesHost(name) {
			return nil, false
		}
		return s.hostMagic(name), s.host != nil
	}
	if !strings.HasPrefix(name, "ansible_") && !strings.HasPrefix(name, "role_") {
		return nil, false
	}
	if v, found := s.store.Run.Field(name); found {
		return v, true
	}
	if v, found := s.playMagic().Field(name); found {
		return v, true
	}
	if s.frame != nil && s.frame.Role != nil {
		return roleMagic(s.frame.Role, name)
	}
	return nil, false
}

// SearchPath returns the folders in which the task's relative paths are looked for.
func (s *Scope) SearchPath() []string {
	if s.frame == nil {
		return []string{s.BaseDir()}
	}
	return s.frame.SearchPath(s.BaseDir())
}

func (s *Scope) playMagic() *value.Dict {
	if s.play == nil {
		return nil
	}
	s.play.mu.RLock()
	defer s.play.mu.RUnlock()
	return s.play.magic
}

// overridesHost reports whether the operator has replaced one of the variables that
// describe a host. As in Ansible, groups and inventory sources cannot; nor can a fact.
func (s *Scope) overridesHost(name string) bool {
	if s.setAboveFacts(name) {
		return true
	}
	return slices.ContainsFunc(s.low[:s.aboveFacts], func(l layer) bool {
		return strings.HasPrefix(l.source, "host_vars/") && l.vars.Has(name)
	})
}

func (s *Scope) hostMagic(name string) any {
	switch {
	case s.host == nil:
		return nil
	case name == "group_names":
		return value.Strings(s.store.Inventory.GroupNames(s.host))
	case name == "inventory_hostname_short":
		if _, err := netip.ParseAddr(s.host.Name); err != nil {
			short, _, _ := strings.Cut(s.host.Name, ".")
			return short
		}
	}
	return s.host.Name
}

func roleMagic(role *playbook.Role, name string) (any, bool) {
	switch name {
	case "role_name":
		return role.Name, true
	case "ansible_role_name":
		return role.FullName(), true
	case "role_path":
		return role.Path, true
	case "ansible_collection_name":
		if role.Collection == "" {
			return nil, true
		}
		return role.Collection, true
	case "ansible_parent_role_names", "ansible_parent_role_paths":
		parents := value.NewList()
		for ; role.Parent != nil; role = role.Parent {
			if role.Included && name == "ansible_parent_role_names" {
				parents.Append(role.Parent.FullName())
			} else if role.Included {
				parents.Append(role.Parent.Path)
			}
		}
		return parents, len(parents.Items) > 0
	}
	return nil, false
}

// fallback gives a task the connection variables that no source sets, from
// their other spelling, the keyword, or the configuration.
func (s *Scope) fallback(name string) (any, bool) {
	short, ok := strings.CutPrefix(name, "ansible_")
	if !ok || s.frame == nil || s.host == nil {
		return nil, false
	}
	var keyword *playbook.Setting
	var configured any
	short = strings.TrimPrefix(short, "ssh_")
	switch short {
	case "host":
		configured = s.host.Name
	case "connection":
		keyword, configured = s.frame.Connection, s.store.Config.Transport
	case "user":
		keyword, configured = s.frame.RemoteUser, s.store.Config.RemoteUser
	case "port":
		keyword, configured = s.frame.Port, int64(s.store.Config.RemotePort)
	case "private_key_file":
		configured = s.store.Config.PrivateKeyFile
	default:
		return nil, false
	}
	for _, spelling := range []string{"ansible_" + short, "ansible_ssh_" + short} {
		if v, found := s.defined(spelling); found {
			return v, true
		}
	}
	// `remote_user: "{{ ansible_user | default('x') }}"` must not lead back to itself.
	if keyword != nil && !strings.Contains(value.Str(keyword.Value), name) {
		return keyword.Value, true
	}
	return configured, value.Truthy(configured)
}
