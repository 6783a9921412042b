package pillar

import (
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
	"example.com/drover/internal/sys/process"
)

// computing are the functions of a host that read nothing of the machine but its clock, and decode nothing.
var computing = strings.Fields(`defaults.deepcopy defaults.merge defaults.update file.basename file.dirname file.join
	hashutil.base64_b64encode hashutil.digest hashutil.hmac_compute hashutil.md5_digest hashutil.sha256_digest hashutil.sha512_digest
	network.calc_net network.convert_cidr network.ip_in_subnet network.is_loopback network.is_private network.reverse_ip
	random.get_str random.hash random.rand_int slsutil.boolstr slsutil.merge slsutil.merge_all slsutil.update status.time`)

// functions is `salt`. Those it has only read and compute. registry may be nil.
type functions struct{ registry *module.Registry }

// member returns a function that fails when it is called, if there is none of that name.
func (f functions) member(name string) any {
	function, found, err := f.Lookup(name)
	if !found {
		_, short, _ := strings.Cut(name, ".")
		return jinja.NewFunction(short, "*args, **kwargs", func(*jinja.Call) (any, error) { return nil, err })
	}
	return function
}

func (f functions) Names() []string {
	names := []string{"grains.filter_by", "grains.get", "pillar.get"}
	if f.registry != nil {
		names = slices.Concat(names, computing, slices.Sorted(maps.Keys(module.LogLevels)))
	}
	return names
}

func (f functions) Lookup(name string) (any, bool, error) {
	level, logs := module.LogLevels[name]
	switch {
	case name == "grains.get":
		return grainsGet, true, nil
	case name == "grains.filter_by":
		return grainsFilterBy, true, nil
	case name == "pillar.get":
		return pillarGet, true, nil
	case !strings.Contains(name, "."):
		return &sls.Family{Name: name, Member: f.member}, true, nil
	case f.registry != nil && slices.Contains(computing, name):
		return jinja.NewFunction(name, "*args, **kwargs", func(c *jinja.Call) (any, error) {
			call := &module.Call{Modules: f.registry, Env: process.Inherit(nil)}
			return call.Value(c.Context(), name, c.Rest, c.Keywords)
		}), true, nil
	case f.registry != nil && logs:
		return jinja.NewFunction(name, "message", func(c *jinja.Call) (any, error) {
			if host := renderingOf(c.Context()).host; host.Log != nil && !host.isRehearsal {
				host.Log.Log(c.Context(), level, c.Text(0), "pillar_for", host.id)
			}
			return true, nil
		}), true, nil
	}
	return nil, false, explained("salt[%s] cannot be called from a pillar file, which runs on the server; there are %s",
		value.Repr(name), strings.Join(f.Names(), ", "))
}

// Results are copied, because a template may change what a function returns.
var (
	grainsGet = jinja.NewFunction("grains.get", "key, default='', delimiter=':', ordered=True", func(c *jinja.Call) (any, error) {
		if v, found := renderingOf(c.Context()).grain(c.Text(0), c.Text(2)); found {
			return value.DeepCopy(v), nil
		}
		return value.DeepCopy(c.Args[1]), nil
	})
	pillarGet = jinja.NewFunction("pillar.get", "key, default='', merge=False, delimiter=':'", func(c *jinja.Call) (any, error) {
		v, found := nested.Descend(renderingOf(c.Context()).pillarSoFar(), strings.Split(c.Text(0), c.Text(3)))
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
	grain, found := renderingOf(c.Context()).grain(c.Text(1), ":")
	chosen := nested.Choose(table, grain, found, c.Args[3], c.Args[4])
	if c.Bool(2) {
		chosen = value.Merged(chosen, c.Args[2])
	}
	return value.DeepCopy(chosen), nil
}
