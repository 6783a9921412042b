package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

const zoneFolder = "/usr/share/zoneinfo/"

type timezoneArgs struct {
	Name    string `arg:"name" doc:"The zone, such as Europe/Oslo."`
	HWClock string `arg:"hwclock" alias:"rtc" choices:"local,UTC" doc:"Which time the hardware clock keeps."`
}

type timezoneResult struct {
	module.Result
	Diff module.Diff `json:"diff"`
}

// clock is one run of timezone.
type clock struct {
	resource.Host
	systemd bool
	done    []string
}

func runTimezone(ctx context.Context, h resource.Host, args *timezoneArgs) (*timezoneResult, error) {
	if args.Name == "" && args.HWClock == "" {
		return nil, errors.New("one of the following is required: hwclock, name")
	}
	if args.Name != "" && (!filepath.IsLocal(args.Name) || !managed.Peek(h.Root+zoneFolder+args.Name, true).IsRegular()) {
		return nil, fmt.Errorf("Error message:\ngiven timezone %q is not available", args.Name)
	}
	c := &clock{Host: h, systemd: bootedWithSystemd(h) && h.Has("timedatectl")}
	before, after := value.NewDict(2), value.NewDict(2)
	result := &timezoneResult{Diff: module.Diff{Before: before, After: after}}
	for _, s := range []struct {
		name, now, wanted string
		set               func(context.Context, string) error
	}{{"name", c.zone(), args.Name, c.setZone}, {"hwclock", c.hardware(), args.HWClock, c.setHardware}} {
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
	result.Msg = strings.Join(c.done, "\n")
	return result, nil
}

// zone reads the link, as systemd does, which spares starting timedated.
func (c *clock) zone() string {
	target, err := os.Readlink(c.Root + "/etc/localtime")
	if managed.IsMissing(err) {
		return "UTC"
	}
	if _, name, found := strings.Cut(target, "zoneinfo/"); found {
		return name
	}
	return "n/a"
}

func (c *clock) hardware() string {
	if text, _, _ := managed.ReadText(c.Root + "/etc/adjtime"); strings.Contains(text, "LOCAL") {
		return "local"
	}
	return "UTC"
}

func (c *clock) execute(ctx context.Context, program string, args ...string) error {
	path, err := c.FindTool(program)
	if err == nil {
		c.done = append(c.done, "executed `"+path+" "+strings.Join(args, " ")+"`")
		_, err = c.Output(ctx, append([]string{program}, args...)...)
	}
	return err
}

func (c *clock) setZone(ctx context.Context, name string) error {
	if c.systemd {
		return c.execute(ctx, "timedatectl", "set-timezone", name)
	}
	for _, file := range []settingFile{{path: "/etc/timezone"}, {"/etc/sysconfig/clock", "ZONE=", `"`}} {
		if managed.Peek(c.Root+file.path, true) != nil {
			if err := file.write(ctx, c.Host, name); err != nil {
				return err
			}
		}
	}
	c.done = append(c.done, "linked /etc/localtime to "+zoneFolder+name)
	return managed.Symlink(zoneFolder+name, c.Root+"/etc/localtime")
}

func (c *clock) setHardware(ctx context.Context, kind string) error {
	if c.systemd {
		return c.execute(ctx, "timedatectl", "set-local-rtc", map[string]string{"local": "yes", "UTC": "no"}[kind])
	}
	return c.execute(ctx, "hwclock", "--systohc", map[string]string{"local": "--localtime", "UTC": "--utc"}[kind])
}
