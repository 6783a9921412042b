package saltutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func moduleStates() []*module.Module {
	idle := func(context.Context, *module.Call, *moduleArgs) (*module.StateResult, error) {
		return &module.StateResult{}, nil
	}
	return []*module.Module{
		module.State("module.run", "Call functions.", runFunctions).Lacking("returner"),
		module.State("module.wait", "Call functions if a watched state has changed.", idle).Lacking("returner"),
		module.State("module.watch", "Another name for module.wait.", idle).Lacking("returner"),
		module.State("module.mod_watch", "Call the functions of a state that watches a change.", runFunctions),
	}
}

type moduleArgs struct {
	Name   string      `arg:"name,required" doc:"The function, in the old style."`
	Others *value.Dict `arg:"*" doc:"Functions, each with a list of its arguments; or in the old style, the arguments of name."`
}

func runFunctions(ctx context.Context, call *module.Call, args *moduleArgs) (*module.StateResult, error) {
	call.Streams.Stdout, call.Streams.Stderr = nil, nil // the output belongs in the result
	var keys []string
	for key := range args.Others.Fields() {
		if strings.Contains(key, ".") {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return args.runNamed(ctx, call)
	}
	return args.runListed(ctx, call, keys)
}

// startNoProgram are the families of functions to which runas means nothing, since in Salt it applies only to programs.
var startNoProgram = strings.Fields("config cp environ event file grains log pillar saltutil schedule test")

// invoke returns a function's value. That stands beside an error wherever Salt would return it rather than raise.
func (a *moduleArgs) invoke(ctx context.Context, call *module.Call, name string, positional []any, named *value.Dict) (any, error) {
	family, _, _ := strings.Cut(name, ".")
	if value.Truthy(a.Others.Get("runas")) && !call.Modules.Find(name).Declares("runas") && !slices.Contains(startNoProgram, family) {
		return nil, fmt.Errorf("Drover's %s cannot run as another user: remove runas, or use cmd.run", name)
	}
	for _, global := range []string{"runas", "umask"} {
		if a.Others.Get(global) != nil && !named.Has(global) && call.Modules.Find(name).Declares(global) {
			named.Set(global, a.Others.Get(global))
		}
	}
	returned, err := call.Invoke(ctx, name, positional, named)
	if returned == nil {
		return nil, err
	}
	if errors.Is(err, module.ErrExitCode) {
		err = nil
	}
	return value.From(returned.Value), err
}

// isFailure reports whether a function's value says that it failed.
func isFailure(v any) bool {
	if fields, isDict := v.(*value.Dict); isDict {
		return value.Truthy(fields.Get("retcode"))
	}
	return v == false
}

// holdsFailure looks for `result: False` at any depth, unless a result at the top settles it.
func holdsFailure(v any) bool {
	fields, isDict := v.(*value.Dict)
	if !isDict {
		return false
	}
	if succeeded, isBool := fields.Get("result").(bool); isBool {
		return !succeeded
	}
	return slices.ContainsFunc(fields.Values(), holdsFailure)
}

// runNamed is the old style: one function, whose arguments are among the state's own.
func (a *moduleArgs) runNamed(ctx context.Context, call *module.Call) (*module.StateResult, error) {
	function, subject := call.Modules.Find(a.Name), "Module function "+a.Name
	if !function.IsFunction() {
		return nil, errors.New(subject + " is not available")
	}
	if call.Check {
		return &module.StateResult{Verdict: module.Pending, Comment: subject + " is set to execute"}, nil
	}
	named, err := a.argumentsOf(function)
	if err != nil {
		return nil, err
	}
	v, err := a.invoke(ctx, call, a.Name, nil, named)
	if err != nil && v == nil {
		return nil, fmt.Errorf("%s threw an exception. Exception: %w", subject, err)
	}
	result := &module.StateResult{Changes: value.DictOf("ret", v), Comment: subject + " executed"}
	if isFailure(v) || holdsFailure(v) {
		result.Verdict = module.Failed
	}
	return result, err
}

// argumentsOf picks out what a function takes. A name that means something to any state has m_ before it.
func (a *moduleArgs) argumentsOf(function *module.Module) (*value.Dict, error) {
	named := a.Others.Dict("kwargs").Clone()
	var missing []string
	for _, p := range function.Params() {
		key := p.Name
		switch p.Name {
		case "name", "names", "fun", "state", "saltenv":
			key = "m_" + p.Name
		case module.RestParam:
			key = "args"
		}
		if v := cmp.Or(a.Others.Get(key), a.Others.Get(p.Name)); v != nil {
			named.Set(p.Name, v)
		} else if p.Required && !named.Has(p.Name) {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		return nil, errors.New("The following arguments are missing: " + strings.Join(missing, " "))
	}
	return named, nil
}

// runListed is the new style. A key is a function's name, and perhaps a colon and a label, so that it can be called twice.
func (a *moduleArgs) runListed(ctx context.Context, call *module.Call, keys []string) (*module.StateResult, error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i], _, _ = strings.Cut(key, ":")
		if !call.Modules.Find(names[i]).IsFunction() {
			return nil, fmt.Errorf("Unavailable function: %s.", names[i])
		}
	}
	if call.Check {
		return &module.StateResult{Verdict: module.Pending, Comment: "Function " + strings.Join(names, ", ") + " to be executed."}, nil
	}
	result := &module.StateResult{Changes: value.NewDict(len(keys))}
	var failures, successes []string
	for i, key := range keys {
		positional, named := splitArguments(a.Others.Get(key))
		v, err := a.invoke(ctx, call, names[i], positional, named)
		switch {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", key, err))
		case v == false:
			failures = append(failures, fmt.Sprintf("'%s': False", key))
		case isFailure(v):
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", key, commentOf(v, value.Repr(v))))
		default:
			successes = append(successes, key+": "+commentOf(v, "Success"))
			result.Changes.Set(key, v)
		}
	}
	result.Comment = strings.Join(append(failures, successes...), ", ")
	if len(failures) > 0 {
		result.Verdict = module.Failed
	}
	return result, nil
}

// splitArguments reads a list in which a dict holds arguments by name.
func splitArguments(listed any) (positional []any, named *value.Dict) {
	named = value.NewDict(0)
	if listed == nil {
		return nil, named
	}
	for _, item := range value.AsList(listed) {
		if byName, isDict := item.(*value.Dict); isDict {
			named.Update(byName)
		} else {
			positional = append(positional, item)
		}
	}
	return positional, named
}

func commentOf(v any, fallback string) string {
	if fields, isDict := v.(*value.Dict); isDict {
		return cmp.Or(fields.Text("comment"), fallback)
	}
	return value.Str(v)
}
