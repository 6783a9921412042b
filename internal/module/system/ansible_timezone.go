package system

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/system"
)

type timezoneArgs struct {
	Name    string `arg:"name" doc:"The zone, such as Europe/Oslo."`
	HWClock string `arg:"hwclock" alias:"rtc" choices:"local,UTC" doc:"Which time the hardware clock keeps."`
}

type timezoneResult struct {
	module.Result
	Diff module.Diff `json:"diff"`
}

func runTimezone(ctx context.Context, h resource.Host, args *timezoneArgs) (*timezoneResult, error) {
	if args.Name == "" && args.HWClock == "" {
		return nil, errors.New("one of the following is required: hwclock, name")
	}
	c := system.NewClock(h)
	if args.Name != "" && !c.Knows(args.Name) {
		return nil, fmt.Errorf("Error message:\ngiven timezone %q is not available", args.Name)
	}
	before, after := value.NewDict(2), value.NewDict(2)
	result := &timezoneResult{Diff: module.Diff{Before: before, After: after}}
	for _, s := range []struct {
		name, now, wanted string
		set               func(context.Context, string) error
	}{{"name", c.Zone(), args.Name, c.SetZone}, {"hwclock", c.Hardware(), args.HWClock, c.SetHardware}} {
		if s.wanted == "" {
			continue
		}
		before.Set(s.name, s.now)
		after.Set(s.name, s.wanted)
		result.Changed = result.Changed || s.now != s.wanted
		if s.now != s.wanted && !h.Check {
			if err := s.set(ctx, s.wanted); err != nil {
				return nil, err
			}
		}
	}
	result.Msg = strings.Join(c.Done, "\n")
	return result, nil
}
