package system

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// EntryProperty is a Mount in fstab. Its subject is the mount point.
const EntryProperty resource.Property = "entry"

// Mount is a line of fstab, or of the kernel's list.
type Mount struct{ Device, Path, Type, Options, Dump, Pass string }

// escapes are the characters that fstab and the kernel's list of mounts spell in octal.
var escapes = []string{`\`, `\134`, " ", `\040`, "\t", `\011`, "\n", `\012`, "&", `\046`}

// Escape spells a field for fstab.
func Escape(field string) string { return strings.NewReplacer(escapes...).Replace(field) }

// Unescape undoes Escape.
func Unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	reversed := slices.Clone(escapes)
	slices.Reverse(reversed)
	return strings.NewReplacer(reversed...).Replace(field)
}

func parseMount(line string) (Mount, bool) {
	code, _, _ := strings.Cut(line, " #")
	fields := strings.Fields(code)
	if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
		return Mount{}, false
	}
	fields = append(fields, []string{"", "", "auto", "defaults", "0", "0"}[min(len(fields), 6):]...)
	return Mount{Unescape(fields[0]), Unescape(fields[1]), fields[2], Unescape(fields[3]), fields[4], fields[5]}, true
}

// ReadMounts reads a file in fstab's format. A missing one is empty.
func ReadMounts(path string) (mounts []Mount, err error) {
	text, _, err := managed.ReadText(path)
	for _, line := range managed.Lines(text) {
		if mount, ok := parseMount(line); ok {
			mounts = append(mounts, mount)
		}
	}
	return mounts, err
}

// ActiveMounts reads the kernel's list of mounts. Unlike a stat of the mount point, that cannot hang
// on a dead file server.
func ActiveMounts(h resource.Host) []Mount {
	mounts, _ := ReadMounts(h.Root + "/proc/self/mounts") // without /proc, none is known
	return mounts
}

// MountAt returns the uppermost mount on a path.
func MountAt(h resource.Host, path string) (Mount, bool) {
	mounts := ActiveMounts(h)
	for _, resolve := range []func(string) string{filepath.Clean, managed.RealPath} {
		resolved := resolve(path)
		for _, mount := range slices.Backward(mounts) {
			if mount.Path == resolved {
				return mount, true
			}
		}
	}
	return Mount{}, false
}

// DevicePath returns the file that a device such as UUID=... or /dev/disk/... stands for.
func DevicePath(device string) string {
	if tag, name, found := strings.Cut(device, "="); found && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		device = "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(name, `"`)
	}
	if !filepath.IsAbs(device) {
		return device
	}
	return managed.RealPath(device)
}

// IsSwapping reports whether a device or file is in use as swap.
func IsSwapping(h resource.Host, device string) bool {
	areas, _ := ReadMounts(h.Root + "/proc/swaps") // a kernel without swap has no such file
	return slices.ContainsFunc(areas, func(area Mount) bool { return area.Device == DevicePath(device) })
}

// EnsureEntry replaces the first entry of fstab that matches with wanted, or adds it. If wanted is
// nil, it removes all that match. Other lines stay as they are.
func EnsureEntry(ctx context.Context, h resource.Host, fstab string, matches func(Mount) bool, wanted *Mount) (resource.Changes, error) {
	text, _, err := managed.ReadText(fstab)
	if err != nil {
		return nil, err
	}
	var changes resource.Changes
	lines := managed.Lines(text)
	isMatch := func(line string) bool {
		old, ok := parseMount(line)
		return ok && matches(old)
	}
	at := slices.IndexFunc(lines, isMatch)
	switch {
	case wanted == nil && at < 0:
		return nil, nil
	case wanted == nil:
		old, _ := parseMount(lines[at])
		changes = append(changes, resource.Change{Subject: old.Path, Property: EntryProperty, Old: old})
		lines = slices.DeleteFunc(lines, isMatch)
	case slices.ContainsFunc(lines, wanted.isOn):
		return nil, nil
	case at < 0:
		changes = append(changes, resource.Change{Subject: wanted.Path, Property: EntryProperty, New: *wanted})
		lines = append(lines, wanted.line())
	default:
		old, _ := parseMount(lines[at])
		changes = append(changes, resource.Change{Subject: wanted.Path, Property: EntryProperty, Old: old, New: *wanted})
		lines[at] = wanted.line()
	}
	if err := managed.WriteText(ctx, h, fstab, managed.JoinLines(lines)); err != nil {
		return nil, err
	}
	return changes, nil
}

// isOn reports whether a line says the same, with its options in any order.
func (m Mount) isOn(line string) bool {
	other, ok := parseMount(line)
	for _, mount := range []*Mount{&m, &other} {
		mount.Path = filepath.Clean(mount.Path)
		mount.Options = strings.Join(slices.Sorted(strings.SplitSeq(mount.Options, ",")), ",")
	}
	return ok && m == other
}

func (m Mount) line() string {
	return Escape(m.Device) + "\t\t" + Escape(m.Path) + "\t" + Escape(m.Type) + "\t" + Escape(m.Options) + "\t" + Escape(m.Dump) + " " + Escape(m.Pass)
}
