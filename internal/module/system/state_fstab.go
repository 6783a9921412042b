package system

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/system"
)

// matching says which entry of fstab a state is about.
type matching struct {
	MatchOn []string `arg:"match_on" default:"auto" doc:"The fields that identify the entry: device, name, fstype, opts, dump or pass_num. auto is name for a file system without a device of its own, and otherwise device."`
	fstabArgs
}

func fieldsOf(m system.Mount) map[string]string {
	return map[string]string{"device": m.Device, "name": filepath.Clean(m.Path), "fstype": m.Type, "opts": m.Options, "dump": m.Dump, "pass_num": m.Pass}
}

func (a *matching) matcher(wanted system.Mount) (func(system.Mount) bool, error) {
	names, sought := a.MatchOn, fieldsOf(wanted)
	if slices.Equal(names, []string{"auto"}) {
		names = []string{"device"}
		hasOwnDevice := strings.HasPrefix(wanted.Device, "/") || strings.Contains(wanted.Device, "=")
		if wanted.Type != "swap" && (!hasOwnDevice || isRemote(wanted) || wanted.Type == "none" || wanted.Type == "btrfs") {
			names = []string{"name"}
		}
	}
	for _, name := range names {
		if _, isField := sought[name]; !isField {
			return nil, fmt.Errorf("Unrecognized keys in match_on: %q", name)
		}
	}
	return func(m system.Mount) bool {
		fields := fieldsOf(m)
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return fields[name] != sought[name] })
	}, nil
}

type entryArgs struct {
	Device  string `arg:"name,required" doc:"The device."`
	Path    string `arg:"fs_file,required" doc:"The mount point."`
	MountBy string `arg:"mount_by" choices:"device,label,uuid,partlabel,partuuid" doc:"How the entry names the device."`
}

func (a *entryArgs) spec(ctx context.Context, call *module.Call) (string, error) {
	device, tag := system.DevicePath(a.Device), strings.ToUpper(a.MountBy)
	switch a.MountBy {
	case "":
		return a.Device, nil
	case "device":
		return device, nil
	}
	output, err := call.Host().Output(ctx, "blkid", "-s", tag, "-o", "value", "--", device)
	if name := strings.TrimSpace(output); name != "" {
		return tag + "=" + name, err
	}
	return "", errors.Join(fmt.Errorf("Device %s cannot be converted to %s", a.Device, a.MountBy), err)
}

type fstabPresentArgs struct {
	entryArgs
	Type      string   `arg:"fs_vfstype,required" doc:"The type of file system."`
	Options   []string `arg:"fs_mntops" default:"defaults" doc:"The mount options."`
	Dump      string   `arg:"fs_freq" default:"0" doc:"The fifth field."`
	Pass      string   `arg:"fs_passno" default:"0" doc:"The sixth field."`
	Mount     bool     `arg:"mount" default:"true" doc:"Mount a new entry now."`
	NotChange bool     `arg:"not_change" doc:"Keep an entry that differs."`
	matching
}

func fstabPresent(ctx context.Context, call *module.Call, a *fstabPresentArgs) (*module.StateResult, error) {
	device, err := a.spec(ctx, call)
	if err != nil {
		return nil, err
	}
	wanted := system.Mount{Device: device, Path: a.Path, Type: a.Type, Options: strings.Join(a.Options, ","), Dump: a.Dump, Pass: a.Pass}
	matches, err := a.matcher(wanted)
	if err != nil {
		return nil, err
	}
	saved, err := system.ReadMounts(a.Config)
	if err != nil {
		return nil, err
	}
	var changes resource.Changes
	if !a.NotChange || !slices.ContainsFunc(saved, matches) {
		changes, err = system.EnsureEntry(ctx, call.Host(), a.Config, matches, &wanted)
	}
	switch {
	case len(changes) == 0:
		return module.Unchanged("%s entry was already in %s.", a.Path, a.Config), err
	case call.Check && changes[0].Old == nil:
		return module.WouldChange("%s entry will be written in %s.", a.Path, a.Config), nil
	case call.Check:
		return module.WouldChange("%s entry will be updated in %s.", a.Path, a.Config), nil
	case changes[0].Old != nil:
		return &module.StateResult{Changes: value.DictOf("persist", "change"), Comment: a.Path + " entry updated in " + a.Config + "."}, nil
	}
	if _, isMounted := system.MountAt(call.Host(), a.Path); a.Mount && !isMounted && a.Type != "swap" {
		err = mountNow(ctx, call, wanted)
	}
	return &module.StateResult{Changes: value.DictOf("persist", "new"), Comment: a.Path + " entry added in " + a.Config + "."}, err
}

type fstabAbsentArgs struct {
	entryArgs
	fstabArgs
}

func fstabAbsent(ctx context.Context, call *module.Call, a *fstabAbsentArgs) (*module.StateResult, error) {
	device, err := a.spec(ctx, call)
	if err != nil {
		return nil, err
	}
	matches := func(m system.Mount) bool {
		return m.Device == device && filepath.Clean(m.Path) == filepath.Clean(a.Path)
	}
	changes, err := system.EnsureEntry(ctx, call.Host(), a.Config, matches, nil)
	switch {
	case len(changes) == 0:
		return module.Unchanged("%s entry is already missing in %s.", a.Path, a.Config), err
	case call.Check:
		return module.WouldChange("%s entry will be removed from %s.", a.Path, a.Config), nil
	}
	return &module.StateResult{Changes: value.DictOf("persist", "removed"), Comment: a.Path + " entry removed from " + a.Config + "."}, nil
}
