package pillar

import (
	"context"
	"strings"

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

// inventoryScope fails on the variables that pillar withholds, so that `default` does not take them for undefined.
type inventoryScope struct{ dictVariables }

func (s inventoryScope) Lookup(name string) (any, bool, error) {
	if isWithheld(name) || name == "hostvars" {
		return nil, false, explained("pillar cannot use %s", name)
	}
	return s.dictVariables.Lookup(name)
}

func isWithheld(name string) bool {
	return isConnectionVariable(name) || name == "inventory_file" || name == "inventory_dir"
}

// inventoryVariables returns what the inventory says of the host. A variable that needs more than the
// others to evaluate, such as a lookup or a fact, is an error: without it, its readers would use their defaults.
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
		if !isWithheld(name) {
			raw.Set(name, v)
		}
	}
	if !value.HasDeferred(raw) {
		return raw, nil
	}
	visible := raw.Clone()
	visible.Update(c.Inventory.Placement(c.id))
	scope := ansibleJinja().NewScope(c.ctx, inventoryScope{dictVariables{visible}})
	evaluated := value.NewDict(raw.Len())
	var unknown []string
	for name := range raw.Fields() {
		v, _, err := scope.Variable(name)
		if err == nil {
			v, err = jinja.Final(v)
		}
		if err != nil || value.HasDeferred(v) {
			unknown = append(unknown, name) // the error may quote a secret
		}
		evaluated.Set(name, v)
	}
	if err := context.Cause(c.ctx); err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return nil, explained("the inventory's variables %s cannot be evaluated: pillar has no vault, lookups, facts or ansible_* variables. "+
			"Give them plain values, or keep them out of the server's `inventory`, as in group_vars beside the playbooks", strings.Join(unknown, ", "))
	}
	return evaluated, nil
}
