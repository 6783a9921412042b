package system

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/system"
)

func saltFunctions() []*module.Module {
	ask := func(name, summary string, answer func(call *module.Call) (any, error)) *module.Module {
		return module.Function(name, summary, func(_ context.Context, call *module.Call, _ *struct{}) (any, error) { return answer(call) })
	}
	askOf := func(signature, summary string, answer func(call *module.Call, name string) any) *module.Module {
		return module.Function(signature, summary, func(_ context.Context, call *module.Call, a *nameArgs) (any, error) {
			return answer(call, a.Name), nil
		})
	}
	return append(tableFunctions(),
		ask("timezone.get_zone", "Name the time zone.", func(call *module.Call) (any, error) { return system.NewClock(call.Host()).Zone(), nil }),
		ask("timezone.get_zonecode", "Return the time zone's abbreviation.", func(call *module.Call) (any, error) {
			return time.Now().In(call.Env.Zone()).Format("MST"), nil
		}),
		ask("timezone.get_offset", "Return the offset from UTC, such as +0100.", func(call *module.Call) (any, error) {
			return time.Now().In(call.Env.Zone()).Format("-0700"), nil
		}),
		ask("timezone.get_hwclock", "Return UTC or localtime.", func(call *module.Call) (any, error) {
			return strings.Replace(system.NewClock(call.Host()).Hardware(), "local", "localtime", 1), nil
		}),
		ask("locale.get_locale", "Name the system's locale.", func(call *module.Call) (any, error) {
			return system.DefaultLocale(call.Host()).Read(call.Host())
		}),
		module.Function("locale.list_avail", "List the locales.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			locales, err := system.ListLocales(ctx, call.Host())
			return []string(locales), err
		}),
		module.Function("locale.avail locale", "Return whether a locale is there.",
			func(ctx context.Context, call *module.Call, a *localeNameArgs) (any, error) {
				return hasLocale(ctx, call, a.Name)
			}),
		module.Function("sysctl.get name", "Return a kernel setting.", getSysctl),
		module.Function("sysctl.assign name value", "Give the kernel a setting.",
			func(ctx context.Context, call *module.Call, a *settingArgs) (any, error) {
				changes, err := system.EnsureSysctl(ctx, call.Host(), a.Name, a.text(), "")
				return module.Changed(len(changes) > 0, value.DictOf(a.Name, a.text())), err
			}),
		module.Function("sysctl.persist name value config", "Give the kernel a setting, and keep it for the next boot.", persistSysctl),
		askOf("kmod.is_loaded name", "Return whether a kernel module is loaded.", func(call *module.Call, name string) any {
			return system.IsLoaded(call.Host(), name)
		}),
		askOf("mount.is_mounted name", "Return whether something is mounted on a path.", func(call *module.Call, name string) any {
			_, mounted := system.MountAt(call.Host(), name)
			return mounted
		}),
		module.Function("mount.active extended", "Describe what is mounted, by path.", activeMounts),
		module.Function("mount.fstab config", "Describe fstab's entries, by path.", listFstab),
	)
}

type nameArgs struct {
	Name string `arg:"name,required" alias:"mod" doc:"What it is about."`
}

type localeNameArgs struct {
	Name string `arg:"locale,required" doc:"The locale."`
}

// hasLocale takes a name, or a line of locale.gen.
func hasLocale(ctx context.Context, call *module.Call, line string) (bool, error) {
	name, _, _ := strings.Cut(line, " ")
	locales, err := system.ListLocales(ctx, call.Host())
	return locales.Has(name), err
}

func getSysctl(_ context.Context, call *module.Call, a *nameArgs) (any, error) {
	text, known := system.ReadSysctl(call.Host(), a.Name)
	if !known {
		return module.Changed(false, ""), fmt.Errorf("sysctl %s does not exist: %w", a.Name, module.ErrExitCode)
	}
	return strings.TrimSpace(text), nil
}

type settingArgs struct {
	Name  string `arg:"name,required" doc:"The setting, such as vm.swappiness."`
	Value any    `arg:"value,required" doc:"Its value."`
}

func (a *settingArgs) text() string { return strings.TrimSpace(value.Str(a.Value)) }

type savedSettingArgs struct {
	settingArgs
	Config string `arg:"config" doc:"The file; by default /etc/sysctl.d/99-salt.conf under systemd, and otherwise /etc/sysctl.conf."`
}

func (a *savedSettingArgs) ensure(ctx context.Context, call *module.Call) (changed bool, err error) {
	usual := "/etc/sysctl.conf"
	if system.BootedWithSystemd(call.Host()) {
		usual = "/etc/sysctl.d/99-salt.conf"
	}
	changes, err := system.EnsureSysctl(ctx, call.Host(), a.Name, a.text(), cmp.Or(a.Config, usual))
	return len(changes) > 0, err
}

func persistSysctl(ctx context.Context, call *module.Call, a *savedSettingArgs) (any, error) {
	changed, err := a.ensure(ctx, call)
	if err != nil {
		return nil, err
	}
	if !changed {
		return "Already set", nil
	}
	return module.Changed(true, "Updated"), nil
}

type activeArgs struct {
	Extended bool `arg:"extended" doc:"Has no effect."`
}

func activeMounts(_ context.Context, call *module.Call, _ *activeArgs) (any, error) {
	all := value.NewDict(0)
	for _, m := range system.ActiveMounts(call.Host()) {
		all.Set(m.Path, value.DictOf("device", m.Device, "alt_device", m.Device, "fstype", m.Type, "opts", optionList(m)))
	}
	return all, nil
}

func optionList(m system.Mount) *value.List { return value.Strings(strings.Split(m.Options, ",")) }

type fstabArgs struct {
	Config string `arg:"config" default:"/etc/fstab" doc:"The file, if it is not the system's."`
}

func listFstab(_ context.Context, _ *module.Call, a *fstabArgs) (any, error) {
	mounts, err := system.ReadMounts(a.Config)
	all := value.NewDict(len(mounts))
	for _, m := range mounts {
		key := m.Path
		for all.Has(key) { // swap areas share a path
			key += "_"
		}
		all.Set(key, value.DictOf("device", m.Device, "fstype", m.Type, "opts", optionList(m), "dump", m.Dump, "pass", m.Pass))
	}
	return all, err
}
