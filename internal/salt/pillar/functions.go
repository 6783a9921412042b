package pillar

import (
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
)

// module is salt.NAME. As a dict, its own method would hide salt.pillar.get.
type module string

func (m module) TypeName() string { return "module" }
func (m module) String() string   { return m.Repr() }
func (m module) Repr() string     { return "salt." + string(m) }
func (m module) Plain() any       { return m.Repr() }

func (m module) Attribute(name string) (any, bool) {
	function, found, err := functions{}.Lookup(string(m) + "." + name)
	if !found {
		function = jinja.NewFunction(name, "*args, **kwargs", func(*jinja.Call) (any, error) { return nil, err })
	}
	return function, true
}

// functions is `salt`. Those it has only read and compute.
type functions struct{}

func (functions) Names() []string { return []string{"grains.filter_by", "grains.get", "pillar.get"} }

func (f functions) Lookup(name string) (any, bool, error) {
	switch {
	case name == "grains.get":
		return grainsGet, true, nil
	case name == "grains.filter_by":
		return grainsFilterBy, true, nil
	case name == "pillar.get":
		return pillarGet, true, nil
	case !strings.Contains(name, "."):
		return module(name), true, nil
	}
	return nil, false, explained("salt[%s] cannot be called from a pillar file, which runs on the server; there are %s",
		value.Repr(name), strings.Join(f.Names(), ", "))
}

// Results are copied, because a template may change what a function returns.
var (
	grainsGet = jinja.NewFunction("grains.get", "key, default='', delimiter=':', ordered=True", func(c *jinja.Call) (any, error) {
		if v, found := renderingOf(c).grain(c.Text(0), c.Text(2)); found {
			return value.DeepCopy(v), nil
		}
		return value.DeepCopy(c.Args[1]), nil
	})
	pillarGet = jinja.NewFunction("pillar.get", "key, default='', merge=False, delimiter=':'", func(c *jinja.Call) (any, error) {
		v, found := nested.Descend(renderingOf(c).pillarSoFar(), strings.Split(c.Text(0), c.Text(3)))
		if !found {
			v = c.Args[1]
		} else if c.Bool(2) {
			v = nested.OverDefault(c.Args[1], v)
		}
		return value.DeepCopy(v), nil
	})
	grainsFilterBy = jinja.NewFunction("grains.filter_by", "lookup_dict, grain='os_family', merge=None, default='default', base=None", filterBy)
)

func (r *rendering) grain(name, delimiter string) (any, bool) {
	first, rest, isNested := strings.Cut(name, delimiter)
	v, found, _ := (*grains)(r).Lookup(first)
	if !found || !isNested {
		return v, found
	}
	return nested.Descend(v, strings.Split(rest, delimiter))
}

// filterBy is grains.filter_by: the entry whose key, a glob, matches the grain.
func filterBy(c *jinja.Call) (any, error) {
	table, isDict := c.Args[0].(*value.Dict)
	if !isDict {
		return nil, explained("grains.filter_by needs a dict to choose from")
	}
	grain, found := renderingOf(c).grain(c.Text(1), ":")
	chosen := nested.Choose(table, grain, found, c.Args[3], c.Args[4])
	if c.Bool(2) {
		chosen = value.Merged(chosen, c.Args[2])
	}
	return value.DeepCopy(chosen), nil
}
