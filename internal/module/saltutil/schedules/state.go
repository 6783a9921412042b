package schedules

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/saltutil/entrylist"
)

// States returns Salt's schedule states.
func States() []*module.Module {
	const lacks = "returner return_config return_kwargs skip_during_range run_after_skip_range range once once_fmt when"
	present := state("schedule.present", "Have an entry in the schedule, with just these settings.", entryPresent)
	present.Lacks = slices.DeleteFunc(strings.Fields(lacks), Schema().Declares)
	return []*module.Module{
		present,
		state("schedule.absent", "Remove an entry from the schedule.", entryAbsent),
		state("schedule.enabled", "Enable an entry of the schedule.", entrySwitch(true, "Enabled")),
		state("schedule.disabled", "Disable an entry of the schedule.", entrySwitch(false, "Disabled")),
	}
}

type stateFunc func(*entrylist.Roster, *module.Call, *entryArgs) (*module.StateResult, error)

func state(name, summary string, run stateFunc) *module.Module {
	return module.State(name, summary, func(ctx context.Context, call *module.Call, args *entryArgs) (*module.StateResult, error) {
		owner, isOwner := call.OwnAgent().(Owner)
		if !isOwner {
			return nil, errors.New("the schedule belongs to the running agent: apply this state through the server or salt-call, without become")
		}
		if owner.Scheduler() == nil {
			given := args.Settings.Plus(value.DictOf("name", args.Name, "persist", args.Persist, "test", args.Test))
			return owner.ApplyInDaemon(ctx, name, given, call.Check)
		}
		result, err := run(owner.Scheduler().List(), call, args)
		if err != nil {
			return nil, err
		}
		return result, nil
	})
}

func entryPresent(list *entrylist.Roster, call *module.Call, args *entryArgs) (*module.StateResult, error) {
	config, keys := value.DictOf("enabled", true), Schema()
	for name, v := range canonical(args.Settings).Fields() {
		if keys.Declares(name) && v != nil { // the others are the state's own, such as require
			config.Set(name, v)
		}
	}
	old, found := list.Find(args.Name)
	if !found {
		result := call.Changes(value.DictOf(args.Name, "added"),
			"Adding new job "+args.Name+" to schedule", "Job: "+args.Name+" would be added to schedule.")
		return result, list.Add(args.Name, config, args.Mode(call))
	}
	before, after := describe(old), describe(entrylist.Entry{Name: args.Name, Config: config, Enabled: value.Truthy(config.Get("enabled"))})
	if value.Equal(before, after) {
		return module.Unchanged("Job %s in correct state", args.Name), nil
	}
	changes := value.DictOf(args.Name, value.DictOf("old", before, "new", after))
	result := call.Changes(changes, "Modifying job "+args.Name+" in schedule", "Job: "+args.Name+" would be modified in schedule.")
	return result, list.Replace(args.Name, config, args.Mode(call))
}

func entryAbsent(list *entrylist.Roster, call *module.Call, args *entryArgs) (*module.StateResult, error) {
	if _, found := list.Find(args.Name); !found {
		return module.Unchanged("Job %s not present in schedule", args.Name), nil
	}
	result := call.Changes(value.DictOf(args.Name, "removed"),
		"Removed job "+args.Name+" from schedule", "Job: "+args.Name+" would be deleted from schedule.")
	return result, list.Delete(args.Name, args.Mode(call))
}

func entrySwitch(on bool, verb string) stateFunc {
	word := strings.ToLower(verb)
	return func(list *entrylist.Roster, call *module.Call, args *entryArgs) (*module.StateResult, error) {
		switch entry, found := list.Find(args.Name); {
		case !found:
			return module.Unchanged("Job %s not present in schedule", args.Name), nil
		case entry.Enabled == on:
			return module.Unchanged("Job %s is already %s", args.Name, word), nil
		}
		_, err := list.Switch(args.Name, on, args.Mode(call))
		return call.Changes(value.DictOf(args.Name, word),
			verb+" job "+args.Name+" from schedule", "Job: "+args.Name+" would be "+word+" in schedule."), err
	}
}
