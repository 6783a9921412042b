package pillar

import (
	"context"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Inventory is a source of variables, which become part of a host's pillar.
type Inventory interface {
	// WrittenVariables returns a host's variables, not evaluated. A host that is not listed has none.
	WrittenVariables(host string) (*value.Dict, error)
	// Placement returns the variables that say where a listed host stands, which its templates may use.
	Placement(host string) *value.Dict
}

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
	if c.Inventory == nil {
		return value.NewDict(0), nil
	}
	written, err := c.Inventory.WrittenVariables(c.id)
	if err != nil {
		return nil, err
	}
	// ansible_* go before anything is evaluated, so that no other variable can quote a password.
	raw := value.NewDict(written.Len())
	for name, v := range written.Fields() {
		if !isConnectionVariable(name) && name != "inventory_file" && name != "inventory_dir" {
			raw.Set(name, v)
		}
	}
	if !value.HasDeferred(raw) {
		return raw, nil
	}
	visible := raw.Clone()
	visible.Update(c.Inventory.Placement(c.id))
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
