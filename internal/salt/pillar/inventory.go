package pillar

import (
	"context"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// dictVariables gives a template the entries of a dict.
type dictVariables struct{ entries *value.Dict }

func (d dictVariables) Lookup(name string) (any, bool, error) {
	v, found := d.entries.Field(name)
	return v, found, nil
}

func (d dictVariables) Names() (names []string) {
	for name := range d.entries.Fields() {
		names = append(names, name)
	}
	return names
}

// inventoryVariables returns what the inventory says of the host. A variable that
// needs more than the others to evaluate, such as a lookup or a fact, is left out.
func (c *compilation) inventoryVariables() (*value.Dict, error) {
	raw, err := c.rawVariables()
	if err != nil || !value.HasDeferred(raw) {
		return raw, err
	}
	visible := raw.Clone()
	visible.Set("inventory_hostname", c.id)
	visible.Set("group_names", value.Strings(c.Inventory.GroupNames(c.Inventory.Host(c.id))))
	visible.Set("groups", c.Inventory.GroupsValue())
	scope := ansibleJinja().NewScope(c.ctx, dictVariables{visible})
	evaluated := value.NewDict(raw.Len())
	for name := range raw.Fields() {
		v, _, err := scope.Variable(name)
		if err == nil {
			v, err = jinja.Final(v)
		}
		if err == nil && !value.HasDeferred(v) {
			evaluated.Set(name, v)
		}
	}
	return evaluated, context.Cause(c.ctx)
}

// rawVariables drops ansible_* before anything is evaluated, so that no other
// variable can quote a password.
func (c *compilation) rawVariables() (*value.Dict, error) {
	raw := value.NewDict(0)
	if c.Inventory == nil {
		return raw, nil
	}
	host := c.Inventory.Host(c.id)
	if host == nil || host.Implicit() || host.Name != c.id {
		return raw, nil
	}
	layers, err := c.Inventory.Layers(host, nil)
	if err != nil {
		return nil, err
	}
	merges := c.Inventory.Config().HashBehaviour == "merge"
	for _, layer := range layers {
		for name, v := range layer.Vars.Fields() {
			if isConnectionVariable(name) || name == "inventory_file" || name == "inventory_dir" {
				continue
			}
			if merges {
				v = value.Merged(raw.Get(name), v)
			}
			raw.Set(name, v)
		}
	}
	return raw, nil
}
