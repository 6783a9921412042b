package system

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/system"
)

// tolerance says what does not call for mounting again.
type tolerance struct {
	DeviceNames      []string    `arg:"device_name_regex" doc:"Names or patterns of devices that count as the same."`
	HiddenOptions    []string    `arg:"hidden_opts" doc:"Options that are not compared."`
	InvisibleOptions []string    `arg:"extra_mount_invisible_options" doc:"The same as hidden_opts."`
	InvisibleKeys    []string    `arg:"extra_mount_invisible_keys" doc:"Options whose values are not compared."`
	IgnoredKeys      *value.Dict `arg:"extra_mount_ignore_fs_keys" doc:"The same, by type of file system."`
	Translations     *value.Dict `arg:"extra_mount_translate_options" doc:"How the kernel spells an option."`
}

func isBlockDevice(device string) bool {
	status := managed.Peek(system.DevicePath(device), true)
	return status != nil && status.Type == unix.S_IFBLK
}

// isRemote is true of the file systems that take new options only with a fresh mount.
func isRemote(m system.Mount) bool {
	return strings.HasPrefix(m.Type, "nfs") || strings.HasPrefix(m.Type, "fuse") || m.Type == "cifs" || m.Type == "glusterfs"
}

// isOtherDevice is true only where that is certain: the kernel has its own names for bind mounts, loop files and much else.
func (t *tolerance) isOtherDevice(wanted, active system.Mount) bool {
	for _, name := range t.DeviceNames {
		if pattern, err := regexp.Compile("^(?:" + name + ")"); name == active.Device || err == nil && pattern.MatchString(active.Device) {
			return false
		}
	}
	if strings.HasPrefix(wanted.Type, "nfs") || wanted.Type == "cifs" {
		return filepath.Clean(wanted.Device) != filepath.Clean(active.Device)
	}
	if !isBlockDevice(wanted.Device) || !isBlockDevice(active.Device) || active.Type == "btrfs" { // btrfs shows any one of its devices
		return false
	}
	return managed.Peek(system.DevicePath(wanted.Device), true).Rdev != managed.Peek(active.Device, true).Rdev
}

// missingOptions returns the wanted options that are not in force. The kernel does not show
// every option, so one that it may hide counts only while it is new to the entry in fstab.
func (t *tolerance) missingOptions(wanted, active system.Mount, saved []system.Mount) (missing []string) {
	shown := strings.Split(active.Options, ",")
	at := slices.IndexFunc(saved, func(m system.Mount) bool { return filepath.Clean(m.Path) == wanted.Path })
	for option := range strings.SplitSeq(wanted.Options, ",") {
		key, text, hasValue := strings.Cut(option, "=")
		if slices.Contains(shown, cmp.Or(t.Translations.Text(option), option)) || t.ignores(wanted.Type, option, key) {
			continue
		}
		same := slices.IndexFunc(shown, func(other string) bool { return strings.HasPrefix(other, key+"=") })
		var isMissing bool
		switch {
		case slices.Contains(strings.Fields("ro rw nosuid nodev noexec noatime nodiratime sync dirsync"), option):
			isMissing = true
		case slices.Contains(strings.Fields("suid dev exec"), option):
			isMissing = slices.Contains(shown, "no"+option)
		case hasValue && same >= 0 && key == "size" && !strings.HasSuffix(text, "%"):
			isMissing = pages(text) != pages(strings.TrimPrefix(shown[same], "size="))
		case at >= 0:
			isMissing = !slices.Contains(strings.Split(saved[at].Options, ","), option)
		}
		if isMissing {
			missing = append(missing, option)
		}
	}
	return missing
}

func (t *tolerance) ignores(fsType, option, key string) bool {
	const forMountItself = "defaults auto noauto nofail _netdev user users nouser owner group bind rbind loop comment"
	return slices.Contains(slices.Concat(strings.Fields(forMountItself), t.InvisibleKeys), key) || strings.HasPrefix(strings.ToLower(key), "x-") ||
		slices.Contains(slices.Concat(t.HiddenOptions, t.InvisibleOptions), option) ||
		slices.Contains(value.AsList(t.IgnoredKeys.Get(fsType)), any(key))
}

// pages reads a size such as 10m, and rounds it up as tmpfs does.
func pages(size string) int64 {
	digits := strings.TrimRight(strings.ToLower(size), "kmgt")
	count, _ := strconv.ParseInt(digits, 10, 64) // mount refuses any other size
	if len(digits) < len(size) {
		count <<= 10 * (1 + strings.Index("kmgt", strings.ToLower(size[len(size)-1:])))
	}
	page := int64(os.Getpagesize())
	return (count + page - 1) / page
}
