package service

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/service"
)

type maskArgs struct {
	saltArgs
	Runtime bool `arg:"runtime" doc:"Mean the mask that lasts until the next boot."`
}

// systemdFunctions are those of Salt's functions that only systemd has.
func systemdFunctions(root string) []*module.Module {
	masker := func(masked bool) func(context.Context, *module.Call, *maskArgs) (any, error) {
		return func(ctx context.Context, call *module.Call, args *maskArgs) (any, error) {
			changes, err := setMask(ctx, call.HostAt(root), args.Name, args.Runtime, masked)
			return module.Changed(len(changes) > 0, err == nil), err
		}
	}
	return []*module.Module{
		module.Function("service.mask name runtime", "Keep a service from being started.", masker(true)),
		module.Function("service.unmask name runtime", "Let a service be started again.", masker(false)),
		module.Function("service.masked name runtime", "Say whether a service is masked.",
			func(_ context.Context, call *module.Call, args *maskArgs) (any, error) {
				return service.NewUnit(call.HostAt(root), args.Name, service.UnitOptions{Runtime: args.Runtime}).HasMask(), nil
			}),
		module.Function("service.systemctl_reload", "Have systemd read its unit files again.",
			func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
				return call.Change(true, func() error {
					return service.TellSystemd(ctx, call.HostAt(root), service.UnitOptions{}, "daemon-reload")
				})
			}),
		module.Function("service.get_running", "List the units that are running.",
			func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
				return service.RunningUnits(ctx, call.HostAt(root))
			}),
		module.Function("service.offline", "Say whether systemd is installed but does not run.",
			func(_ context.Context, call *module.Call, _ *struct{}) (any, error) {
				return service.IsDormant(call.HostAt(root)), nil
			}),
		module.Function("service.show name", "Return a unit's properties.",
			func(ctx context.Context, call *module.Call, args *saltArgs) (any, error) {
				return show(ctx, call.HostAt(root), args.Name)
			}),
	}
}

func setMask(ctx context.Context, h resource.Host, name string, runtime, masked bool) (resource.Changes, error) {
	if !h.Has("systemctl") {
		return nil, errors.New("Service masking not available on this minion: only systemd has masks")
	}
	if err := checkName(name); err != nil {
		return nil, err
	}
	return service.NewUnit(h, name, service.UnitOptions{Runtime: runtime}).SetMask(ctx, masked)
}

func show(ctx context.Context, h resource.Host, name string) (*value.Dict, error) {
	properties, err := service.NewUnit(h, name, service.UnitOptions{}).Inspect(ctx, service.Goal{})
	if properties.Len() == 0 {
		return nil, cmp.Or(err, errors.New("systemd does not answer: is it running?"))
	}
	shown := properties.Clone()
	for key := range properties.Fields() {
		switch text := properties.Text(key); {
		case strings.HasPrefix(text, "{"):
			shown.Set(key, parseRecord(text))
		case key == "Before" || key == "After" || key == "Wants":
			shown.Set(key, value.Strings(strings.Fields(text)))
		}
	}
	return shown, nil
}

// parseRecord reads a property such as "{ path=/bin/true ; pid=0 }".
func parseRecord(text string) *value.Dict {
	record := value.NewDict(0)
	for field := range strings.SplitSeq(strings.Trim(text, "{}"), " ; ") {
		key, content, _ := strings.Cut(field, "=")
		record.Set(strings.TrimSpace(key), strings.TrimSpace(content))
	}
	return record
}
