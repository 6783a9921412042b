// Package beacons holds Salt's beacons.* functions. The agent's daemon runs the beacons.
package beacons

import (
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/saltutil/entrylist"
)

// Owner is a module.Agent that may have beacons.
type Owner interface {
	// Beacons is nil outside the daemon.
	Beacons() *entrylist.Roster
	BeaconKinds() []string
}

// Modules returns the beacons.* functions.
func Modules() []*module.Module {
	return module.ForAgent(module.InDaemon, []*module.Module{
		entrylist.Private(function("beacons.list", "List the beacons that are configured.", list)),
		function("beacons.list_available", "List the kinds of beacon.", available),
		function("beacons.add name beacon_data", "Add a beacon.", add),
		function("beacons.modify name beacon_data", "Replace the settings of a beacon.", modify),
		function("beacons.delete name", "Remove a beacon.", remove),
		function("beacons.reset", "Remove every beacon but the pillar's.", reset),
		function("beacons.save", "Keep the changes that were made with persist=False.", save),
		function("beacons.enable_beacon name", "Enable a beacon.", switchOne(true, "Enabled")),
		function("beacons.disable_beacon name", "Disable a beacon.", switchOne(false, "Disabled")),
		function("beacons.enable", "Let the beacons that are enabled run.", switchAll(true, "Enabled")),
		function("beacons.disable", "Let no beacon run.", switchAll(false, "Disabled")),
	})
}

func function[A any](signature, summary string, run func(*entrylist.Roster, *module.Call, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(_ context.Context, call *module.Call, args *A) (any, error) {
		if owner, isOwner := call.OwnAgent().(Owner); isOwner && owner.Beacons() != nil {
			return run(owner.Beacons(), call, args)
		}
		return nil, entrylist.ErrNoDaemon
	})
}

type listArgs struct {
	entrylist.ListArgs
	Pillar bool `arg:"include_pillar" default:"true" doc:"List the pillar's beacons."`
	Others bool `arg:"include_opts" default:"true" doc:"List the others."`
}

func list(r *entrylist.Roster, _ *module.Call, args *listArgs) (any, error) {
	entries, enabled := r.Entries()
	all := value.NewDict(len(entries))
	for _, entry := range entries {
		if isPillar := entry.Origin == entrylist.Pillar; isPillar && !args.Pillar || !isPillar && !args.Others {
			continue
		}
		settings := entrylist.Settings(entry.Config)
		shown := value.NewList()
		if !entry.Enabled || settings.Has("enabled") {
			settings.Set("enabled", entry.Enabled)
		}
		for key, v := range settings.All() {
			shown.Append(value.DictOf(key, v))
		}
		all.Set(entry.Name, shown)
	}
	if !enabled {
		all.Set("enabled", false)
	}
	return r.Listing(all, args.ListArgs)
}

func available(r *entrylist.Roster, call *module.Call, args *entrylist.ListArgs) (any, error) {
	return r.Listing(value.Strings(call.OwnAgent().(Owner).BeaconKinds()), *args)
}

type beaconArgs struct {
	entrylist.NameArgs
	Settings any `arg:"beacon_data,required" doc:"The beacon's settings, as in the configuration."`
}

func add(r *entrylist.Roster, call *module.Call, args *beaconArgs) (any, error) {
	mode := args.Mode(call)
	return mode.Answer(true, r.Add(args.Name, args.Settings, mode), "Added beacon: "+args.Name+".", nil)
}

func modify(r *entrylist.Roster, call *module.Call, args *beaconArgs) (any, error) {
	mode := args.Mode(call)
	old, _ := r.Find(args.Name) // Replace refuses one that is missing
	return mode.Answer(!value.Equal(old.Config, args.Settings), r.Replace(args.Name, args.Settings, mode), "Modified beacon: "+args.Name+".", nil)
}

func remove(r *entrylist.Roster, call *module.Call, args *entrylist.NameArgs) (any, error) {
	mode := args.Mode(call)
	return mode.Answer(true, r.Delete(args.Name, mode), "Deleted beacon: "+args.Name+".", nil)
}

func reset(r *entrylist.Roster, call *module.Call, args *entrylist.ChangeArgs) (any, error) {
	mode := args.Mode(call)
	names, err := r.Clear(mode)
	return mode.Answer(len(names) > 0, err, "Beacon configuration reset.", nil)
}

func save(r *entrylist.Roster, call *module.Call, _ *struct{}) (any, error) {
	return entrylist.Mode{Dry: call.Check}.Answer(true, r.Save(call.Check), "Beacons saved to "+r.Path+".", nil)
}

func switchOne(on bool, verb string) func(*entrylist.Roster, *module.Call, *entrylist.NameArgs) (any, error) {
	return func(r *entrylist.Roster, call *module.Call, args *entrylist.NameArgs) (any, error) {
		mode := args.Mode(call)
		changed, err := r.Switch(args.Name, on, mode)
		return mode.Answer(changed, err, verb+" beacon "+args.Name+" on minion.", nil)
	}
}

func switchAll(on bool, verb string) func(*entrylist.Roster, *module.Call, *entrylist.ChangeArgs) (any, error) {
	return func(r *entrylist.Roster, call *module.Call, args *entrylist.ChangeArgs) (any, error) {
		mode := args.Mode(call)
		changed, err := r.SwitchAll(on, mode)
		return mode.Answer(changed, err, verb+" beacons on minion.", nil)
	}
}
