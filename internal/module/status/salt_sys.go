package status

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// catalogue describes the built-in functions, and those of the user's own that an agent has.
type catalogue struct{ registry *module.Registry }

type catalogueArgs struct {
	Patterns []string `arg:"_args" doc:"Names, families such as cmd, or globs; all if there are none."`
}

func (c catalogue) functions() []*module.Module {
	return module.ForAgent(module.AboutAgent, []*module.Module{
		module.Function("sys.list_functions _args", "List the host's functions.", c.list),
		module.Function("sys.list_modules _args", "List the families of the host's functions.", c.families),
		module.Function("sys.doc _args", "Describe the host's functions.", c.doc),
		module.Function("sys.argspec _args", "Return the parameters of the built-in functions.", c.argspec),
	})
}

func (a *catalogueArgs) wants(name string) bool {
	return len(a.Patterns) == 0 || slices.ContainsFunc(a.Patterns, func(pattern string) bool {
		return pyre.Fnmatch(pattern, name) || strings.HasPrefix(name, strings.TrimSuffix(pattern, ".")+".")
	})
}

func ownModules(call *module.Call) []string {
	if call.Agent == nil {
		return nil
	}
	return call.Agent.Modules()
}

// names applies label to every function's name, and returns the distinct results that match args, sorted.
func (c catalogue) names(call *module.Call, args *catalogueArgs, label func(string) string) []string {
	names := slices.Clone(ownModules(call))
	for _, m := range c.registry.All() {
		names = append(names, m.Name)
	}
	for i, name := range names {
		names[i] = label(name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !args.wants(name) })
}

func (c catalogue) list(_ context.Context, call *module.Call, args *catalogueArgs) (any, error) {
	return c.names(call, args, func(name string) string { return name }), nil
}

func (c catalogue) families(_ context.Context, call *module.Call, args *catalogueArgs) (any, error) {
	return c.names(call, args, func(name string) string {
		family, _, _ := strings.Cut(name, ".")
		return family
	}), nil
}

func (c catalogue) doc(_ context.Context, call *module.Call, args *catalogueArgs) (any, error) {
	docs := map[string]string{}
	for _, m := range c.registry.All() {
		if args.wants(m.Name) {
			docs[m.Name] = m.Help()
		}
	}
	for _, name := range ownModules(call) {
		if args.wants(name) {
			docs[name] = name + ": One of your own modules, synced from the server.\n"
		}
	}
	return docs, nil
}

func (c catalogue) argspec(_ context.Context, _ *module.Call, args *catalogueArgs) (any, error) {
	specs := value.NewDict(0)
	for _, m := range c.registry.All() {
		if args.wants(m.Name) {
			specs.Set(m.Name, signatureOf(m))
		}
	}
	return specs, nil
}

// signatureOf describes a function as Python's getargspec does: the defaults belong to the last
// arguments, and an empty part is None.
func signatureOf(m *module.Module) *value.Dict {
	spec := value.DictOf("args", nil, "defaults", nil, "varargs", nil, "kwargs", nil)
	names, defaults := value.NewList(), value.NewList()
	for _, p := range inCallOrder(m) {
		switch {
		case p.Name == module.RestParam:
			spec.Set("varargs", true)
		case p.Name == module.OtherParams:
			spec.Set("kwargs", true)
		case !strings.HasPrefix(p.Name, "_"):
			names.Append(p.Name)
			spec.Set("args", names)
			if !p.Required || len(defaults.Items) > 0 {
				defaults.Append(defaultOf(p))
				spec.Set("defaults", defaults)
			}
		}
	}
	return spec
}

// inCallOrder returns the positional parameters, then the others that are required, then the rest.
func inCallOrder(m *module.Module) []module.Param {
	positional := make([][]module.Param, len(m.Positional))
	var required, optional []module.Param
	for _, p := range m.Params() {
		switch i := slices.Index(m.Positional, p.Name); {
		case i >= 0:
			positional[i] = append(positional[i], p)
		case p.Required:
			required = append(required, p)
		default:
			optional = append(optional, p)
		}
	}
	return slices.Concat(append(positional, required, optional)...)
}

func defaultOf(p module.Param) any {
	switch {
	case p.Default != "":
		v, _ := module.Convert(p.Name, p.Type, p.Default) // cannot fail, or every call would
		return value.From(v)
	case p.Type == "bool":
		return false
	}
	return nil
}
