package saltutil

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

type environArgs struct {
	Name        string `arg:"name,required" doc:"The variable."`
	Value       any    `arg:"value,required" doc:"Its value, or a dict of variables in place of name."`
	FalseUnsets bool   `arg:"false_unsets" doc:"Let False unset a variable, rather than empty it."`
	ClearAll    bool   `arg:"clear_all" doc:"Unset all others."`
}

func setEnvironment(_ context.Context, call *module.Call, args *environArgs) (*module.StateResult, error) {
	wanted, isDict := args.Value.(*value.Dict)
	if !isDict {
		wanted = value.DictOf(args.Name, args.Value)
	}
	changes := value.NewDict(wanted.Len())
	for _, entry := range call.Env {
		if name, _, _ := strings.Cut(entry, "="); args.ClearAll && !wanted.Has(name) {
			changes.Set(name, nil)
		}
	}
	for name, v := range wanted.Fields() {
		old, isSet := call.Env.Lookup(name)
		text, isText := v.(string)
		switch {
		case !isText && v != false:
			return nil, fmt.Errorf("Failed to set environ variables: the value of %s must be text or False: put quotes around it", name)
		case !isText && args.FalseUnsets:
			if isSet {
				changes.Set(name, nil)
			}
		case !isSet || old != text:
			changes.Set(name, text)
		}
	}
	if changes.Len() == 0 {
		return module.Unchanged("Environ values were already set with the correct values"), nil
	}
	if call.Check { // as in Salt, this does not count as pending: nothing on the host would change
		return &module.StateResult{Changes: changes, Comment: "Environ values will be changed"}, nil
	}
	env := slices.DeleteFunc(append(process.Environment{}, call.Env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return changes.Has(name)
	})
	for name, text := range changes.Fields() {
		if text != nil {
			env = append(env, name+"="+value.Str(text))
		}
	}
	call.State.SetEnvironment(env)
	return &module.StateResult{Changes: changes, Comment: "Environ values were set"}, nil
}
