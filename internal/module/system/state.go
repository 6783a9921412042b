package system

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/system"
)

// States returns Salt's states for the host as a whole.
func States() []*module.Module {
	return append(mountStates(),
		module.State("sysctl.present", "Give the kernel a setting, and keep it for the next boot.", sysctlPresent),
		module.State("timezone.system", "Set the time zone.", timezoneSystem),
		module.State("locale.present", "Generate a locale.", localePresent),
		module.State("locale.system", "Set the system's locale.", localeSystem),
		module.State("kmod.present", "Load kernel modules.", kernelModuleState(true)),
		module.State("kmod.absent", "Unload kernel modules.", kernelModuleState(false)),
		module.State("host.present", "Give a name addresses in the hosts file.", hostPresent),
		module.State("host.absent", "Take addresses from a name in the hosts file.", hostAbsent),
		module.State("host.only", "Give an address these names and no others in the hosts file.", hostOnly),
		module.State("alias.present", "Set a mail alias.", aliasPresent),
		module.State("alias.absent", "Remove a mail alias.", aliasAbsent),
	)
}

func sysctlPresent(ctx context.Context, call *module.Call, a *savedSettingArgs) (*module.StateResult, error) {
	changed, err := a.ensure(ctx, call)
	switch {
	case err != nil:
		return nil, fmt.Errorf("Failed to set %s to %s: %w", a.Name, a.text(), err)
	case !changed:
		return module.Unchanged("Sysctl value %s = %s is already set", a.Name, a.text()), nil
	case call.Check:
		return module.WouldChange("Sysctl option %s set to be changed to %s", a.Name, a.text()), nil
	}
	return &module.StateResult{Changes: value.DictOf(a.Name, a.Value), Comment: "Updated sysctl value " + a.Name + " = " + a.text()}, nil
}

type zoneArgs struct {
	Name string `arg:"name,required" doc:"The zone, such as Europe/Oslo."`
	UTC  bool   `arg:"utc" default:"true" doc:"Keep the hardware clock in UTC."`
}

func timezoneSystem(ctx context.Context, call *module.Call, a *zoneArgs) (*module.StateResult, error) {
	clock := system.NewClock(call.Host())
	if !clock.Knows(a.Name) {
		return nil, fmt.Errorf("Unable to compare desired timezone '%s' to system timezone: Can't find a local timezone %[1]q", a.Name)
	}
	hardware := "local"
	if a.UTC {
		hardware = "UTC"
	}
	result := &module.StateResult{Changes: value.NewDict(2)}
	setZone := func(ctx context.Context, name string) error {
		if err := clock.SetZone(ctx, name); err != nil {
			return err
		}
		return clock.RecordZone(ctx, name)
	}
	var held, comments []string
	for _, step := range []struct {
		key, title, verb, setting string
		wanted                    any
		holds                     bool
		set                       func(context.Context, string) error
	}{
		{"timezone", "Timezone " + a.Name + " %s", "Set timezone ", a.Name, a.Name, clock.Follows(a.Name), setZone},
		{"utc", "UTC %s to " + value.Str(a.UTC), "Set UTC to ", hardware, a.UTC, clock.Hardware() == hardware, clock.SetHardware},
	} {
		switch {
		case step.holds:
			held = append(held, fmt.Sprintf(step.title, "already set"))
		case call.Check:
			result.Verdict = module.Pending
			comments = append(comments, fmt.Sprintf(step.title, "needs to be set"))
		default:
			if err := step.set(ctx, step.setting); err != nil {
				return result, err
			}
			result.Changes.Set(step.key, step.wanted)
			comments = append(comments, step.verb+value.Str(step.wanted))
		}
	}
	if comments == nil {
		comments = held
	}
	result.Comment = strings.Join(comments, ", ")
	return result, nil
}

func localePresent(ctx context.Context, call *module.Call, a *nameArgs) (*module.StateResult, error) {
	has, err := hasLocale(ctx, call, a.Name)
	switch {
	case err != nil:
		return nil, err
	case has:
		return module.Unchanged("Locale %s is already present", a.Name), nil
	case call.Check:
		return module.WouldChange("Locale %s needs to be generated", a.Name), nil
	}
	name, charset, _ := strings.Cut(a.Name, " ")
	if err := system.GenerateLocale(ctx, call.Host(), name, strings.TrimSpace(charset)); err != nil {
		return nil, fmt.Errorf("Failed to generate locale %s: %w", a.Name, err)
	}
	return &module.StateResult{Changes: value.DictOf("locale", a.Name), Comment: "Generated locale " + a.Name}, nil
}

func localeSystem(ctx context.Context, call *module.Call, a *nameArgs) (*module.StateResult, error) {
	setting := system.DefaultLocale(call.Host())
	now, err := setting.Read(call.Host())
	switch {
	case err != nil:
		return nil, err
	case a.Name == "" || strings.ContainsAny(a.Name, "\"$`\\\r\n"): // shells read the file
		return nil, fmt.Errorf("%q is not the name of a locale", a.Name)
	case now == a.Name:
		return module.Unchanged("System locale %s already set", a.Name), nil
	case call.Check:
		return module.WouldChange("System locale %s needs to be set", a.Name), nil
	}
	if err := setting.Write(ctx, call.Host(), a.Name); err != nil {
		return nil, fmt.Errorf("Failed to set system locale: %w", err)
	}
	return &module.StateResult{Changes: value.DictOf("locale", a.Name), Comment: "Set system locale " + a.Name}, nil
}

type kmodArgs struct {
	Name    string   `arg:"name,required" doc:"The kernel module."`
	Mods    []string `arg:"mods" doc:"Several, in place of name."`
	Persist bool     `arg:"persist" doc:"Do the same at the next boot."`
	Comment bool     `arg:"comment" default:"true" doc:"In kmod.absent, comment its line out rather than remove it."`
}

func kernelModuleState(loaded bool) func(context.Context, *module.Call, *kmodArgs) (*module.StateResult, error) {
	already, verb, done := "removed", "removed", "Removed"
	if loaded {
		already, verb, done = "present", "loaded", "Loaded"
	}
	return func(ctx context.Context, call *module.Call, a *kmodArgs) (*module.StateResult, error) {
		goal := system.ModuleGoal{Loaded: loaded, Comment: a.Comment}
		if a.Persist && call.Host().Has("systemctl") {
			goal.List = "/etc/modules-load.d/salt_managed.conf"
		} else if a.Persist {
			goal.List = "/etc/modules"
		}
		if len(a.Mods) == 0 {
			a.Mods = []string{a.Name}
		}
		result := &module.StateResult{Changes: value.NewDict(len(a.Mods))}
		var comments []string
		for _, name := range a.Mods {
			goal.Name = name
			changes, err := system.EnsureModule(ctx, call.Host(), goal)
			switch {
			case err != nil:
				return result, fmt.Errorf("Kernel module %s cannot be %s: %w", name, verb, err)
			case len(changes) == 0:
				comments = append(comments, "Kernel module "+name+" is already "+already)
			case call.Check:
				result.Verdict = module.Pending
				comments = append(comments, "Kernel module "+name+" is set to be "+verb)
			default:
				result.Changes.Set(name, verb)
				comments = append(comments, done+" kernel module "+name)
			}
		}
		result.Comment = strings.Join(comments, "\n")
		return result, nil
	}
}
