package system

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

const zoneFolder = "/usr/share/zoneinfo/"

// Clock is a host's time zone and hardware clock.
type Clock struct {
	resource.Host
	// Done describes each step that has been taken.
	Done    []string
	systemd bool
}

// NewClock returns a host's clock, for one call.
func NewClock(h resource.Host) *Clock {
	return &Clock{Host: h, systemd: BootedWithSystemd(h) && h.Has("timedatectl")}
}

// Knows reports whether a zone is installed.
func (c *Clock) Knows(name string) bool {
	return filepath.IsLocal(name) && managed.Peek(c.Root+zoneFolder+name, true).IsRegular()
}

// Follows reports whether /etc/localtime has a zone's rules, even under another name for that zone.
func (c *Clock) Follows(name string) bool {
	wanted, err := os.ReadFile(c.Root + zoneFolder + name)
	now, _ := os.ReadFile(c.Root + "/etc/localtime") // a missing one differs
	return err == nil && bytes.Equal(now, wanted)
}

// Zone names the time zone. It reads the link, as systemd does, which spares starting timedated.
func (c *Clock) Zone() string {
	target, err := os.Readlink(c.Root + "/etc/localtime")
	if managed.IsMissing(err) {
		return "UTC"
	}
	if _, name, found := strings.Cut(target, "zoneinfo/"); found {
		return name
	}
	return "n/a"
}

// Hardware says which time the hardware clock keeps: local or UTC.
func (c *Clock) Hardware() string {
	if text, _, _ := managed.ReadText(c.Root + "/etc/adjtime"); strings.Contains(text, "LOCAL") {
		return "local"
	}
	return "UTC"
}

func (c *Clock) execute(ctx context.Context, program string, args ...string) error {
	path, err := c.FindTool(program)
	if err == nil {
		c.Done = append(c.Done, "executed `"+path+" "+strings.Join(args, " ")+"`")
		_, err = c.Output(ctx, append([]string{program}, args...)...)
	}
	return err
}

// SetZone sets the time zone. Do not call it in a dry run.
func (c *Clock) SetZone(ctx context.Context, name string) error {
	if c.systemd {
		return c.execute(ctx, "timedatectl", "set-timezone", name)
	}
	if err := c.RecordZone(ctx, name); err != nil {
		return err
	}
	c.Done = append(c.Done, "linked /etc/localtime to "+zoneFolder+name)
	return managed.Symlink(zoneFolder+name, c.Root+"/etc/localtime")
}

// RecordZone writes the zone's name to those files for it that the host has. Java and Debian's
// scripts read them, and timedatectl does not write them. Do not call it in a dry run.
func (c *Clock) RecordZone(ctx context.Context, name string) error {
	for _, file := range []SettingFile{{Path: "/etc/timezone"}, {"/etc/sysconfig/clock", "ZONE=", `"`}} {
		if managed.Peek(c.Root+file.Path, true) != nil {
			if err := file.Write(ctx, c.Host, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetHardware sets what Hardware returns. Do not call it in a dry run.
func (c *Clock) SetHardware(ctx context.Context, kind string) error {
	if c.systemd {
		return c.execute(ctx, "timedatectl", "set-local-rtc", map[string]string{"local": "yes", "UTC": "no"}[kind])
	}
	return c.execute(ctx, "hwclock", "--systohc", map[string]string{"local": "--localtime", "UTC": "--utc"}[kind])
}
