package inventory

import "example.com/drover/internal/lang/value"

// WrittenVariables returns the variables of a host's layers, merged but not evaluated.
// A host that is not listed under that very name has none.
func (inv *Inventory) WrittenVariables(name string) (*value.Dict, error) {
	all := value.NewDict(0)
	host := inv.Host(name)
	if host == nil || host.Implicit() || host.Name != name {
		return all, nil
	}
	layers, err := inv.Layers(host, nil)
	if err != nil {
		return nil, err
	}
	merges := inv.Config().HashBehaviour == "merge"
	for _, layer := range layers {
		for key, v := range layer.Vars.Fields() {
			if merges {
				v = value.Merged(all.Get(key), v)
			}
			all.Set(key, v)
		}
	}
	return all, nil
}

// Placement returns inventory_hostname, group_names and groups for a host that is listed.
func (inv *Inventory) Placement(name string) *value.Dict {
	groups := value.Strings(inv.GroupNames(inv.Host(name)))
	return value.DictOf("inventory_hostname", name, "group_names", groups, "groups", inv.GroupsValue())
}
