package taskexec

import (
	"errors"
	"slices"

	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// argumentLayer is one source of a task's arguments.
type argumentLayer struct {
	written   *value.Dict // nil if one template gives the whole layer
	evaluated *value.Dict
}

// arguments evaluates the task's arguments over its `args` and module_defaults.
func (c *call) arguments(name string) (*value.Dict, error) {
	own, err := c.Task.Args(name)
	if err != nil {
		return nil, err
	}
	var layers []argumentLayer
	for _, source := range append(c.defaults(name), c.Task.ExtraArgs, own) {
		evaluated, err := c.evaluate(source)
		if err != nil {
			return nil, err
		}
		written, _ := source.(*value.Dict)
		layers = append(layers, argumentLayer{written, evaluated})
	}
	args := mergeLayers(layers)
	// `module: "{{ a_dict }}"` gives the arguments themselves. They yield only to those that the task spells out.
	if whole := args.Dict(module.RawParams); whole != nil && (c.found.Builtin == nil || !c.found.Builtin.FreeForm) {
		place := len(layers) - 1
		if _, isSpeltOut := c.Task.ExtraArgs.(*value.Dict); isSpeltOut {
			place--
		}
		args = mergeLayers(slices.Insert(layers, place, argumentLayer{evaluated: whole}))
		args.Delete(module.RawParams)
		if err := c.checkVerbatim(args); err != nil {
			return nil, err
		}
	}
	c.trackSecrets(args)
	return args, c.settings.Err
}

// mergeLayers lets each layer override those before it.
func mergeLayers(layers []argumentLayer) *value.Dict {
	args := value.NewDict(layers[len(layers)-1].evaluated.Len())
	for _, layer := range layers {
		// An argument that came to `omit` takes its default away too.
		for key := range layer.written.Fields() {
			if !layer.evaluated.Has(key) {
				args.Delete(key)
			}
		}
		args.Update(layer.evaluated)
	}
	return args
}

func (c *call) trackSecrets(args *value.Dict) {
	c.runner.Secrets.AddPasswords(c.scope)
	if c.found.Builtin == nil {
		return
	}
	for name, v := range args.Fields() {
		c.runner.Secrets.AddVariable(name, v) // as set_fact and add_host are given
		if param := c.found.Builtin.Param(name); param != nil && param.Secret && v != nil {
			c.runner.Secrets.Add(value.Str(v))
		}
	}
}

func (c *call) evaluate(source any) (*value.Dict, error) {
	written, isDict := source.(*value.Dict)
	if source == nil || isDict && !value.HasDeferred(written) {
		return written, nil
	}
	verbatim := value.NewDict(0)
	if isDict && c.found.Action != nil && len(c.found.Action.Verbatim) > 0 {
		written = written.Clone()
		for _, name := range c.found.Action.Verbatim {
			if v, found := written.Delete(name); found {
				verbatim.Set(name, v)
			}
		}
		source = written
	}
	resolved, err := c.settings.Eval.Resolve(source)
	if err != nil {
		return nil, err
	}
	evaluated, ok := resolved.(*value.Dict)
	if !ok && resolved != templating.Omit && resolved != nil {
		return nil, c.Task.At.Errorf("args must be a dictionary, and is a %s", value.TypeName(resolved))
	}
	if !isDict {
		return evaluated, c.checkVerbatim(evaluated)
	}
	verbatim.Update(evaluated)
	return verbatim, nil
}

// checkVerbatim refuses a verbatim argument that came from a host by way of a variable.
// An action may evaluate such an argument, so it must be text that the operator wrote.
func (c *call) checkVerbatim(args *value.Dict) error {
	if c.found.Action == nil {
		return nil
	}
	for _, name := range c.found.Action.Verbatim {
		written, _ := c.Task.Args(c.found.Action.Name) // arguments has checked it
		if written.Has(name) || name == "argument_spec" {
			continue
		}
		if slices.ContainsFunc(value.AsList(args.Get(name)), c.isForeign) {
			return errors.New(name + " must be written in the task, since it is evaluated: it cannot come from a host")
		}
	}
	return nil
}

// isForeign reports whether v has text that the operator did not write. A boolean has been evaluated already.
func (c *call) isForeign(v any) bool {
	_, isBool := v.(bool)
	return !isBool && slices.ContainsFunc(Flatten(v), func(text string) bool { return !c.runner.Files.Authored(text) })
}

// dropUnknownArgs drops the arguments that a module does not know, where Ansible's would not look at them.
func (c *call) dropUnknownArgs() {
	m := c.found.Builtin
	if m == nil || !m.IgnoresUnknown {
		return
	}
	for _, key := range c.request.Args.Keys() {
		if name := value.Str(key); m.Param(name) == nil && name != module.RawParams {
			c.runner.Warn(c.Task.At.Errorf("%s has no option %s, so it has no effect, as in Ansible", m.Name, name).Error())
			c.request.Args.Delete(key)
		}
	}
}

// noteInvocation keeps a module's arguments in its result where Ansible does: at -vvv,
// and for the items of a loop.
func (c *call) noteInvocation(result *value.Dict) {
	isVerbose := c.runner.Config.Verbosity >= invocationVerbosity
	switch {
	case result == nil:
	case !isVerbose && c.Task.Loop == nil:
		result.Delete("invocation")
	case c.found.Builtin == nil || c.Play == nil && !isVerbose: // a Python module repeats them itself
	case c.found.Action != nil && (c.found.Action.Local || c.found.Builtin.FreeForm):
	case isVerbose || c.Task.Register != "":
		result.Set("invocation", value.DictOf("module_args", c.found.Builtin.Invocation(c.request.Args)))
	}
}

// invocationVerbosity is the number of -v at which a result shows its module's arguments.
const invocationVerbosity = 3
