package slsutil

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// environFunctions returns the environ.* functions. None sets a variable, because all calls share the
// process's environment. Their results are private, because it may hold secrets.
func environFunctions() []*module.Module {
	return []*module.Module{
		private(module.Function("environ.get key default", "Return a variable of the environment.", getVariable)),
		private(module.Function("environ.item keys default", "Return some variables of the environment, by name.", someVariables)),
		private(module.Function("environ.items", "Return the environment.", allVariables)),
		private(module.Function("environ.has_value key value", "Return whether a variable is set, or has some value.", hasVariable)),
	}
}

func (f fallback) variable(call *module.Call, name string) any {
	if text, isSet := call.Env.Lookup(name); isSet {
		return text
	}
	return f.value(call)
}

type variableArgs struct {
	Name string `arg:"key,required" doc:"The variable."`
	fallback
}

func getVariable(_ context.Context, call *module.Call, args *variableArgs) (any, error) {
	return args.variable(call, args.Name), nil
}

type variablesArgs struct {
	Names []string `arg:"keys,required" doc:"The variables."`
	fallback
}

func someVariables(_ context.Context, call *module.Call, args *variablesArgs) (any, error) {
	found := value.NewDict(len(args.Names))
	for _, name := range args.Names {
		found.Set(name, args.variable(call, name))
	}
	return found, nil
}

func allVariables(_ context.Context, call *module.Call, _ *struct{}) (any, error) {
	all := value.NewDict(len(call.Env))
	for _, entry := range call.Env {
		name, text, _ := strings.Cut(entry, "=")
		all.Set(name, text)
	}
	return all, nil
}

type hasVariableArgs struct {
	Name  string  `arg:"key,required" doc:"The variable."`
	Value *string `arg:"value" doc:"The value that it must have."`
}

func hasVariable(_ context.Context, call *module.Call, args *hasVariableArgs) (any, error) {
	text, isSet := call.Env.Lookup(args.Name)
	return isSet && (args.Value == nil || *args.Value == text), nil
}
