package service

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
)

var unitTypes = strings.Fields("service socket device mount automount swap target path timer")

// localPath is where the administrator's own file for the unit, or its mask, would be.
func (u *Unit) localPath() string {
	name := u.name
	if !slices.Contains(unitTypes, strings.TrimPrefix(path.Ext(name), ".")) {
		name += ".service"
	}
	if u.options.Runtime {
		return u.host.Root + "/run/systemd/system/" + name
	}
	return u.host.Root + "/etc/systemd/system/" + name
}

// Sync is Inspect, but first has systemd read the unit's files again if they are newer than what it has loaded.
// A file that cannot be loaded is no error here, since its service can still be stopped.
func (u *Unit) Sync(ctx context.Context, goal Goal) error {
	properties, err := u.Inspect(ctx, goal)
	isNew := properties.Text("LoadState") == "not-found" && isRegular(u.localPath())
	if (isNew || properties.Text("NeedDaemonReload") == "yes") && !u.host.Check {
		if err := TellSystemd(ctx, u.host, UnitOptions{Scope: u.options.Scope}, "daemon-reload"); err != nil {
			return err
		}
		u.properties, u.file = nil, nil
		_, err = u.Inspect(ctx, goal)
	}
	if _, isLoadError := errors.AsType[*LoadError](err); isLoadError {
		return nil
	}
	return err
}

// HasMask reports whether the unit has the kind of mask that UnitOptions.Runtime says. It may have the other kind too.
func (u *Unit) HasMask() bool {
	target, _ := os.Readlink(u.localPath()) // what is no link is no mask
	return target == os.DevNull
}

// SetMask adds or removes the mask that HasMask looks for.
func (u *Unit) SetMask(ctx context.Context, masked bool) (changes resource.Changes, err error) {
	if u.HasMask() == masked {
		return nil, nil
	}
	verb := Unmask
	if masked {
		verb = Mask
	}
	change := resource.Change{Subject: u.name, Property: MaskedProperty, Old: !masked, New: masked}
	err = changes.Apply(u.host, change, func() error { return u.Do(ctx, verb) })
	return changes, err
}

// IsDormant reports whether systemd is installed but does not run, as when an image is built.
func IsDormant(h resource.Host) bool { return !RunsSystemd(h) && h.Has("systemctl") }
