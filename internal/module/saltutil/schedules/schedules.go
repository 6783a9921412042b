// Package schedules holds Salt's schedule.* functions. The agent's daemon runs the entries.
package schedules

import (
	"context"
	"errors"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/saltutil/entrylist"
)

// Owner is a module.Agent that may have a scheduler.
type Owner interface {
	// Scheduler is nil outside the daemon.
	Scheduler() Scheduler
	// ApplyInDaemon has the host's daemon apply one of this package's states.
	ApplyInDaemon(ctx context.Context, state string, args *value.Dict, check bool) (*module.StateResult, error)
}

// Scheduler runs the entries of a schedule.
type Scheduler interface {
	List() *entrylist.Roster
	// Next returns when an entry is due, or the zero time if it will not be.
	Next(name string) (time.Time, error)
	// RunNow starts an entry. With force it may be disabled. A dry run only checks that it could start.
	RunNow(name string, force, dry bool) error
}

// Modules returns the schedule.* functions.
func Modules() []*module.Module {
	return module.ForAgent(module.InDaemon|module.ForDevices, []*module.Module{
		entrylist.Private(function("schedule.list", "List the entries of the schedule.", list)),
		entrylist.Private(function("schedule.show_job name", "Return one entry of the schedule.", show)),
		entrylist.Private(function("schedule.is_enabled name", "Return an entry if it is enabled, or without a name, whether the schedule is.", isEnabled)),
		function("schedule.show_next_fire_time name", "Return when an entry is next due, by the host's clock.", nextTime),
		function("schedule.add name", "Add an entry to the schedule.", add),
		function("schedule.modify name", "Change some settings of an entry. None removes one.", modify),
		function("schedule.delete name", "Remove an entry from the schedule.", remove),
		function("schedule.purge", "Remove every entry but the pillar's.", purge),
		function("schedule.run_job name force", "Start an entry now.", runNow),
		function("schedule.save", "Keep the changes that were made with persist=False.", saveAll),
		function("schedule.enable_job name", "Enable an entry.", switchOne(true, "Enabled")),
		function("schedule.disable_job name", "Disable an entry.", switchOne(false, "Disabled")),
		function("schedule.enable", "Let the entries that are enabled run.", switchAll(true, "Enabled")),
		function("schedule.disable", "Let no entry run.", switchAll(false, "Disabled")),
	})
}

func function[A any](signature, summary string, run func(Scheduler, *module.Call, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(_ context.Context, call *module.Call, args *A) (any, error) {
		if owner, isOwner := call.OwnAgent().(Owner); isOwner && owner.Scheduler() != nil {
			return run(owner.Scheduler(), call, args)
		}
		return nil, entrylist.ErrNoDaemon
	})
}

// describe returns an entry as Salt shows it.
func describe(entry entrylist.Entry) *value.Dict {
	given := value.DictOf("maxrunning", 1, "jid_include", true)
	shown := value.NewDict(0)
	given.Update(canonical(entrylist.Settings(entry.Config)))
	given.Update(value.DictOf("name", entry.Name, "enabled", entry.Enabled))
	for _, p := range Schema().Params() {
		if given.Has(p.Name) {
			shown.Set(p.Name, given.Get(p.Name))
		}
	}
	return shown
}

// canonical spells job_args and job_kwargs as the configuration does.
func canonical(given *value.Dict) *value.Dict {
	spelt := value.NewDict(given.Len())
	keys := Schema()
	for name, v := range given.Fields() {
		if p := keys.Param(name); p != nil {
			name = p.Name
		}
		spelt.Set(name, v)
	}
	return spelt
}

type listArgs struct {
	entrylist.ListArgs
	ShowAll      bool   `arg:"show_all" doc:"Has no effect: no entry is hidden."`
	ShowDisabled bool   `arg:"show_disabled" default:"true" doc:"List disabled entries too."`
	Where        string `arg:"where" choices:"opts,pillar" doc:"List only the pillar's entries, or only the others."`
}

func list(s Scheduler, _ *module.Call, args *listArgs) (any, error) {
	entries, enabled := s.List().Entries()
	all := value.NewDict(len(entries))
	for _, entry := range entries {
		if (entry.Enabled || args.ShowDisabled) && (args.Where == "" || (args.Where == "pillar") == (entry.Origin == entrylist.Pillar)) {
			shown := describe(entry)
			all.Set(entry.Name, shown)
			if args.YAML {
				shown.Set("saved", entry.Saved)
			}
		}
	}
	if !enabled {
		all.Set("enabled", false)
	}
	return s.List().Listing(all, args.ListArgs)
}

type showArgs struct {
	Name string `arg:"name,required" doc:"The entry's name."`
}

func show(s Scheduler, _ *module.Call, args *showArgs) (any, error) {
	if entry, found := s.List().Find(args.Name); found {
		return describe(entry), nil
	}
	return nil, s.List().Missing(args.Name)
}

type isEnabledArgs struct {
	Name string `arg:"name" doc:"The entry's name."`
}

func isEnabled(s Scheduler, _ *module.Call, args *isEnabledArgs) (any, error) {
	if args.Name == "" {
		_, enabled := s.List().Entries()
		return enabled, nil
	}
	if entry, found := s.List().Find(args.Name); found && entry.Enabled {
		return describe(entry), nil
	}
	return value.NewDict(0), nil
}

func nextTime(s Scheduler, _ *module.Call, args *showArgs) (any, error) {
	due, err := s.Next(args.Name)
	if err != nil {
		return nil, err
	}
	var next any
	if !due.IsZero() {
		next = due.Round(time.Second).Format("2006-01-02T15:04:05")
	}
	return value.DictOf("next_fire_time", next, "result", true), nil
}

type entryArgs struct {
	entrylist.NameArgs
	Settings *value.Dict `arg:"*" doc:"The entry's settings: function, job_args, job_kwargs, seconds, cron and the rest."`
}

func add(s Scheduler, call *module.Call, args *entryArgs) (any, error) {
	mode := args.Mode(call)
	err := s.List().Add(args.Name, canonical(args.Settings), mode)
	return mode.Answer(true, err, "Added job: "+args.Name+" to schedule.", value.DictOf(args.Name, "added"))
}

func modify(s Scheduler, call *module.Call, args *entryArgs) (any, error) {
	mode := args.Mode(call)
	old, found := s.List().Find(args.Name)
	if !found {
		return mode.Answer(false, s.List().Missing(args.Name), "", nil)
	}
	config := canonical(entrylist.Settings(old.Config))
	config.Set("enabled", old.Enabled)
	for name, v := range canonical(args.Settings).Fields() {
		config.Set(name, v)
		if v == nil {
			config.Delete(name)
		}
	}
	enabled, err := value.ToBool(config.Get("enabled"))
	before, after := describe(old), describe(entrylist.Entry{Name: args.Name, Config: config, Enabled: enabled})
	err = errors.Join(err, Schema().CheckNames(config))
	if err != nil || value.Equal(before, after) {
		return mode.Answer(false, err, "Job "+args.Name+" in correct state", value.NewDict(0))
	}
	changes := value.DictOf(args.Name, value.DictOf("old", before, "new", after))
	return mode.Answer(true, s.List().Replace(args.Name, config, mode), "Modified job: "+args.Name+" in schedule.", changes)
}

func remove(s Scheduler, call *module.Call, args *entrylist.NameArgs) (any, error) {
	mode := args.Mode(call)
	return mode.Answer(true, s.List().Delete(args.Name, mode), "Deleted Job "+args.Name+" from schedule.", value.DictOf(args.Name, "removed"))
}

func purge(s Scheduler, call *module.Call, args *entrylist.ChangeArgs) (any, error) {
	mode := args.Mode(call)
	changes := value.NewDict(0)
	names, err := s.List().Clear(mode)
	for _, name := range names {
		changes.Set(name, "removed")
	}
	return mode.Answer(len(names) > 0, err, "Purged the schedule.", changes)
}

func saveAll(s Scheduler, call *module.Call, _ *struct{}) (any, error) {
	return entrylist.Mode{Dry: call.Check}.Answer(true, s.List().Save(call.Check), "Schedule (non-pillar items) saved.", nil)
}

type runArgs struct {
	showArgs
	Force bool `arg:"force" doc:"Start it even if it is disabled."`
}

func runNow(s Scheduler, call *module.Call, args *runArgs) (any, error) {
	err := s.RunNow(args.Name, args.Force, call.Check)
	return entrylist.Mode{Dry: call.Check}.Answer(true, err, "Scheduling Job "+args.Name+" on minion.", nil)
}

func switchOne(on bool, verb string) func(Scheduler, *module.Call, *entrylist.NameArgs) (any, error) {
	return func(s Scheduler, call *module.Call, args *entrylist.NameArgs) (any, error) {
		mode := args.Mode(call)
		changed, err := s.List().Switch(args.Name, on, mode)
		return mode.Answer(changed, err, verb+" Job "+args.Name+" in schedule.", value.DictOf(args.Name, strings.ToLower(verb)))
	}
}

func switchAll(on bool, verb string) func(Scheduler, *module.Call, *entrylist.ChangeArgs) (any, error) {
	return func(s Scheduler, call *module.Call, args *entrylist.ChangeArgs) (any, error) {
		mode := args.Mode(call)
		changed, err := s.List().SwitchAll(on, mode)
		return mode.Answer(changed, err, verb+" schedule on minion.", value.DictOf("schedule", strings.ToLower(verb)))
	}
}
