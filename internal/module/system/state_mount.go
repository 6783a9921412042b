package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/system"
)

func mountStates() []*module.Module {
	return []*module.Module{
		module.State("mount.mounted", "Have a file system mounted, and in fstab.", mounted).Lacking("user"),
		module.State("mount.unmounted", "Have nothing mounted on a path.", unmounted).Lacking("user"),
		module.State("mount.swap", "Have a swap area in use, and in fstab.", swapOn),
		module.State("mount.fstab_present", "Have an entry in fstab.", fstabPresent),
		module.State("mount.fstab_absent", "Remove an entry from fstab.", fstabAbsent),
		module.State("mount.mod_watch", "Remount the file system of a state that watches a change.", remountOnWatch),
	}
}

type mountedArgs struct {
	Name    string   `arg:"name,required" doc:"The mount point."`
	Device  string   `arg:"device,required" doc:"What to mount."`
	Type    string   `arg:"fstype,required" doc:"The type of file system."`
	Options []string `arg:"opts" default:"defaults" doc:"The mount options."`
	Dump    string   `arg:"dump" default:"0" doc:"The fifth field of fstab."`
	Pass    string   `arg:"pass_num" default:"0" doc:"The sixth field of fstab."`
	MkMnt   bool     `arg:"mkmnt" doc:"Create the mount point."`
	Persist bool     `arg:"persist" default:"true" doc:"Keep it in fstab."`
	Mount   bool     `arg:"mount" default:"true" doc:"Mount it now."`
	matching
	tolerance
}

func (a *mountedArgs) entry() system.Mount {
	options := cmp.Or(strings.Join(module.SplitNames(a.Options...), ","), "defaults")
	return system.Mount{Device: a.Device, Path: filepath.Clean(a.Name), Type: a.Type, Options: options, Dump: a.Dump, Pass: a.Pass}
}

func mounted(ctx context.Context, call *module.Call, a *mountedArgs) (*module.StateResult, error) {
	wanted, result := a.entry(), &module.StateResult{Changes: value.NewDict(2)}
	if err := resource.CheckNames(a.Name, a.Device); err != nil {
		return nil, err
	}
	matches, err := a.matcher(wanted)
	if err != nil {
		return nil, err
	}
	if active, isMounted := system.MountAt(call.Host(), wanted.Path); isMounted {
		err = a.correct(ctx, call, active, result)
	} else {
		err = a.mountAnew(ctx, call, result)
	}
	// An entry that does not mount could stop the next boot.
	if err != nil || !a.Persist {
		return result, err
	}
	return result, persist(ctx, call, a.Config, matches, wanted, result)
}

func runMountTool(ctx context.Context, call *module.Call, argv ...string) error {
	_, err := call.Host().Output(ctx, argv...)
	return err
}

func mountNow(ctx context.Context, call *module.Call, m system.Mount) error {
	return runMountTool(ctx, call, "mount", "-o", m.Options, "-t", m.Type, m.Device, m.Path)
}

func (a *mountedArgs) mountAnew(ctx context.Context, call *module.Call, result *module.StateResult) error {
	wanted, exists := a.entry(), managed.Peek(a.Name, true) != nil
	switch {
	case !a.Mount && exists:
		result.Comment = a.Name + " not mounted"
		return nil
	case !a.Mount && !a.MkMnt:
		result.Comment = a.Name + " not present and not mounted"
		return nil
	case call.Check:
		result.Verdict, result.Comment = module.Pending, a.Name+" "+a.foretell(exists)
		return nil
	case !exists && !a.MkMnt:
		return errors.New("Mount directory is not present")
	}
	if _, err := managed.MakeFolders(wanted.Path); !exists && err != nil {
		return err
	}
	if !a.Mount {
		result.Comment = a.Name + " was created, not mounted"
		return nil
	}
	if err := mountNow(ctx, call, wanted); err != nil {
		return err
	}
	result.Changes.Set("mount", true)
	result.Comment = "Target was successfully mounted"
	return nil
}

func (a *mountedArgs) foretell(exists bool) string {
	switch {
	case exists:
		return "would be mounted"
	case !a.MkMnt:
		return "does not exist and would not be created"
	case !a.Mount:
		return "would be created, but not mounted"
	}
	return "would be created and mounted"
}

// correct mounts again what has another device or other options.
func (a *mountedArgs) correct(ctx context.Context, call *module.Call, active system.Mount, result *module.StateResult) error {
	wanted := a.entry()
	result.Comment = "Target was already mounted"
	saved, err := system.ReadMounts(a.Config)
	if err != nil || !a.Mount {
		return err
	}
	missing := a.missingOptions(wanted, active, saved)
	reason := "options (" + strings.Join(missing, ",") + ") changed"
	isOther := a.isOtherDevice(wanted, active)
	if isOther {
		reason = fmt.Sprintf("devices don't match. Wanted: %s, current: %s", wanted.Device, active.Device)
	} else if len(missing) == 0 {
		return nil
	}
	if call.Check {
		result.Verdict, result.Comment = module.Pending, "Remount would be forced because "+reason
		return nil
	}
	if !isOther && !isRemote(wanted) {
		if err := runMountTool(ctx, call, "mount", "-o", "remount,"+wanted.Options, "-t", wanted.Type, wanted.Device, wanted.Path); err != nil {
			return err
		}
		result.Changes.Set("umount", "Forced remount because "+reason)
		return nil
	}
	if err := runMountTool(ctx, call, "umount", wanted.Path); err != nil {
		return err
	}
	result.Changes.Set("umount", "Forced unmount because "+reason)
	return a.mountAnew(ctx, call, result)
}

// persist brings fstab up to date, and adds that to a result.
func persist(
	ctx context.Context, call *module.Call, fstab string, matches func(system.Mount) bool, wanted system.Mount, result *module.StateResult,
) error {
	changes, err := system.EnsureEntry(ctx, call.Host(), fstab, matches, &wanted)
	switch {
	case err != nil:
	case len(changes) == 0:
		result.Comment += ". Entry already exists in the fstab."
	case call.Check && result.Verdict == module.Pending:
	case call.Check:
		result.Verdict = module.Pending
		result.Comment += ". It needs to be written to the fstab in order to be made persistent."
	case changes[0].Old == nil:
		result.Changes.Set("persist", "new")
		result.Comment += ". Added new entry to the fstab."
	default:
		result.Changes.Set("persist", "update")
		result.Comment += ". Updated the entry in the fstab."
	}
	return err
}

type unmountedArgs struct {
	Name    string `arg:"name,required" doc:"The mount point."`
	Device  string `arg:"device" doc:"Only this device."`
	Persist bool   `arg:"persist" doc:"Remove it from fstab too."`
	fstabArgs
}

func unmounted(ctx context.Context, call *module.Call, a *unmountedArgs) (*module.StateResult, error) {
	isOurs := func(m system.Mount) bool {
		return a.Device == "" || system.DevicePath(m.Device) == system.DevicePath(a.Device)
	}
	result := &module.StateResult{Changes: value.NewDict(2), Comment: "Target was already unmounted"}
	if active, isMounted := system.MountAt(call.Host(), a.Name); isMounted && (isOurs(active) || !isBlockDevice(a.Device)) {
		if call.Check {
			return module.WouldChange("Mount point %s is mounted but should not be", a.Name), nil
		}
		if err := runMountTool(ctx, call, "umount", active.Path); err != nil {
			return nil, err
		}
		result.Changes.Set("umount", true)
		result.Comment = "Target was successfully unmounted"
	}
	if !a.Persist {
		return result, nil
	}
	matches := func(m system.Mount) bool { return filepath.Clean(m.Path) == filepath.Clean(a.Name) && isOurs(m) }
	changes, err := system.EnsureEntry(ctx, call.Host(), a.Config, matches, nil)
	switch {
	case len(changes) == 0:
		result.Comment += ". fstab entry not found"
	case call.Check:
		return module.WouldChange("Mount point %s is unmounted but needs to be purged from %s to be made persistent", a.Name, a.Config), nil
	default:
		result.Changes.Set("persist", "purged")
		result.Comment += ". Removed target from fstab"
	}
	return result, err
}

type swapArgs struct {
	Name    string `arg:"name,required" doc:"The device or file."`
	Persist bool   `arg:"persist" default:"true" doc:"Keep it in fstab."`
	fstabArgs
}

func swapOn(ctx context.Context, call *module.Call, a *swapArgs) (*module.StateResult, error) {
	result := &module.StateResult{Changes: value.NewDict(2), Comment: "Swap " + a.Name + " already active"}
	if !system.IsSwapping(call.Host(), a.Name) {
		if call.Check {
			return module.WouldChange("Swap %s is set to be activated", a.Name), nil
		}
		if err := runMountTool(ctx, call, "swapon", "--", a.Name); err != nil {
			return nil, fmt.Errorf("Swap %s failed to activate: %w", a.Name, err)
		}
		result.Changes.Set("swap", "activated")
		result.Comment = "Swap " + a.Name + " activated"
	}
	saved, err := system.ReadMounts(a.Config)
	matches := func(m system.Mount) bool { return system.DevicePath(m.Device) == system.DevicePath(a.Name) }
	if err != nil || !a.Persist || slices.ContainsFunc(saved, matches) {
		return result, err
	}
	entry := system.Mount{Device: a.Name, Path: "none", Type: "swap", Options: "defaults", Dump: "0", Pass: "0"}
	return result, persist(ctx, call, a.Config, matches, entry, result)
}

type mountWatchArgs struct {
	Name     string   `arg:"name,required" doc:"The mount point."`
	Options  []string `arg:"opts" doc:"The mount options."`
	Function string   `arg:"sfun,required" doc:"The watcher's function."`
}

func remountOnWatch(ctx context.Context, call *module.Call, a *mountWatchArgs) (*module.StateResult, error) {
	switch {
	case a.Function != "mounted":
		return module.Unchanged("Watch not supported in %s at this time", a.Function), nil
	case call.Check:
		return module.WouldChange("%s would be remounted", a.Name), nil
	}
	options := strings.Join(append([]string{"remount"}, a.Options...), ",")
	return module.Unchanged("%s remounted", a.Name), runMountTool(ctx, call, "mount", "-o", options, "--target", a.Name)
}
