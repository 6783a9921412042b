package saltutil

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func grainStates() []*module.Module {
	return []*module.Module{
		grainState("grains.exists", "Fail unless a grain is there.", grainExists),
		grainState("grains.present", "Store a grain.", grainPresent),
		grainState("grains.absent", "Set a grain to None, or delete it.", grainAbsent),
		grainState("grains.append", "Add a value to a grain that is a list.", grainAppend),
		grainState("grains.list_present", "Have values in a grain that is a list, which is made if need be.", grainListPresent),
		grainState("grains.list_absent", "Take values out of a grain that is a list.", grainListAbsent),
	}
}

type grainStateArgs struct {
	Name        string `arg:"name,required" doc:"The grain, which may be nested."`
	Value       any    `arg:"value" doc:"The value, for the states that take one."`
	Delimiter   string `arg:"delimiter" default:":" doc:"What separates the parts of name."`
	Force       bool   `arg:"force" doc:"In present and absent, replace a list or dict, or replace a plain value with one."`
	Destructive bool   `arg:"destructive" doc:"In absent, delete the grain."`
	Convert     bool   `arg:"convert" doc:"In append, make a list of a grain that is not one."`
}

// grainEdit is one state's view of its grain.
type grainEdit struct {
	*grainStateArgs
	*draft
	call  *module.Call
	key   keyArgs
	old   any
	found bool
}

func grainState(name, summary string, edit func(*grainEdit) (*module.StateResult, error)) *module.Module {
	return module.State(name, summary, func(ctx context.Context, call *module.Call, args *grainStateArgs) (result *module.StateResult, err error) {
		_, err = rewrite(ctx, call, func(d *draft) (_ any, err error) {
			e := &grainEdit{grainStateArgs: args, draft: d, call: call, key: keyArgs{Key: args.Name}}
			e.key.Delimiter = args.Delimiter
			e.old, e.found = nested.Descend(d.now, e.key.parts())
			result, err = edit(e)
			return nil, err
		})
		if err != nil {
			return nil, err
		}
		return result, nil
	})
}

func (e *grainEdit) store(v any, remove bool) (*value.Dict, error) {
	stored, err := set(e.draft, &setArgs{delvalArgs{delkeyArgs{e.key, e.Force}, destructive{remove}}, v})
	return stored.(*value.Dict).Dict("changes"), err
}

func (e *grainEdit) items() ([]any, error) {
	items, err := (&listArgs{keyArgs: e.key}).items(e.draft, e.Convert)
	if err != nil {
		return nil, fmt.Errorf("Grain %s is not a valid list", e.Name)
	}
	return items, nil
}

func (e *grainEdit) storeItems(items []any) (*value.Dict, error) {
	return e.put(e.key.parts(), value.NewList(items...), false, false)
}

func has(items []any, sought any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return value.Equal(item, sought) })
}

func grainExists(e *grainEdit) (*module.StateResult, error) {
	if !e.found {
		return nil, errors.New("Grain does not exist")
	}
	return module.Unchanged("Grain exists"), nil
}

func grainPresent(e *grainEdit) (*module.StateResult, error) {
	switch {
	case e.found && value.Equal(e.old, e.Value):
		return module.Unchanged("Grain is already set"), nil
	case e.call.Check && e.found:
		return e.call.Changes(value.DictOf("changed", value.DictOf(e.Name, e.Value)), "", "Grain "+e.Name+" is set to be changed"), nil
	case e.call.Check:
		return e.call.Changes(value.DictOf("new", e.Name), "", "Grain "+e.Name+" is set to be added"), nil
	}
	changes, err := e.store(e.Value, false)
	return &module.StateResult{Changes: changes, Comment: "Set grain " + e.Name + " to " + value.Str(e.Value)}, err
}

func grainAbsent(e *grainEdit) (*module.StateResult, error) {
	switch {
	case !e.found:
		return module.Unchanged("Grain %s does not exist", e.Name), nil
	case e.old == nil && !e.Destructive:
		return module.Unchanged("Grain is already set"), nil
	}
	_, err := e.store(nil, e.Destructive)
	if e.Destructive {
		return e.call.Changes(value.DictOf("deleted", e.Name), "Grain "+e.Name+" was deleted", "Grain "+e.Name+" is set to be deleted"), err
	}
	subject := "Value for grain " + e.Name
	return e.call.Changes(value.DictOf("grain", e.Name, "value", nil), subject+" was set to None", subject+" is set to be deleted (None)"), err
}

func grainAppend(e *grainEdit) (*module.StateResult, error) {
	items, err := e.items()
	subject := "Value " + value.Str(e.Value)
	switch {
	case !e.found:
		return nil, fmt.Errorf("Grain %s does not exist", e.Name)
	case err != nil:
		return nil, err
	case has(items, e.Value):
		return module.Unchanged("%s is already in the list for grain %s", subject, e.Name), nil
	}
	_, err = e.storeItems(append(items, e.Value))
	return e.call.Changes(value.DictOf("added", e.Value), subject+" was added to grain "+e.Name, subject+" in grain "+e.Name+" is set to be added"), err
}

func grainListPresent(e *grainEdit) (*module.StateResult, error) {
	items, err := e.items()
	if err != nil {
		return nil, err
	}
	count, shown := len(items), value.Str(e.Value)
	for _, wanted := range value.AsList(e.Value) {
		if !has(items, wanted) {
			items = append(items, wanted)
		}
	}
	switch {
	case len(items) == count:
		return module.Unchanged("Value %s is already in grain %s", shown, e.Name), nil
	case e.call.Check && e.found:
		return e.call.Changes(value.DictOf("new", e.old), "", "Value "+shown+" is set to be appended to grain "+e.Name), nil
	case e.call.Check:
		return e.call.Changes(value.DictOf("new", ""), "", "Grain "+e.Name+" is set to be added"), nil
	}
	stored, err := e.storeItems(items)
	return &module.StateResult{Changes: value.DictOf("new", stored), Comment: "Append value " + shown + " to grain " + e.Name}, err
}

func grainListAbsent(e *grainEdit) (*module.StateResult, error) {
	if !e.found {
		return module.Unchanged("Grain %s does not exist", e.Name), nil
	}
	items, err := e.items()
	if err != nil {
		return nil, err
	}
	var deleted []any
	var comments []string
	for _, unwanted := range value.AsList(e.Value) {
		format := "Value %s is absent from grain %s"
		if has(items, unwanted) {
			deleted = append(deleted, unwanted)
			format = "Value %s was deleted from grain %s"
			if e.call.Check {
				format = "Value %s in grain %s is set to be deleted"
			}
		}
		comments = append(comments, fmt.Sprintf(format, value.Str(unwanted), e.Name))
	}
	comment := strings.Join(comments, "\n")
	if len(deleted) == 0 {
		return module.Unchanged("%s", comment), nil
	}
	_, err = e.storeItems(slices.DeleteFunc(items, func(item any) bool { return has(deleted, item) }))
	return e.call.Changes(value.DictOf("deleted", value.NewList(deleted...)), comment, comment), err
}
