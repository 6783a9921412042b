package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/resource"
	"golang.org/x/sys/unix"
)

const (
	labelAttribute = "security.selinux"
	// policyDefault, as a part of a context, asks for the policy's choice.
	policyDefault = "_default"
	maxLabel      = 4096
)

var selinuxEnabled = sync.OnceValue(func() bool {
	return Peek("/sys/fs/selinux/enforce", true) != nil && Peek("/etc/selinux/config", true) != nil
})

// Label returns a file's SELinux context, or "" where SELinux is off.
func Label(path string, follow bool) string {
	if !selinuxEnabled() {
		return ""
	}
	if follow {
		path = RealPath(path)
	}
	buffer := make([]byte, maxLabel)
	n, err := unix.Lgetxattr(path, labelAttribute, buffer)
	if err != nil {
		return ""
	}
	return strings.TrimRight(string(buffer[:n]), "\x00")
}

// LabelParts splits a context into user, role, type and any level.
func LabelParts(label string) []string { return strings.SplitN(label, ":", 4) }

func (s *Settings) labelParts() [4]string {
	return [4]string{s.SEUser, s.SERole, s.SEType, s.SELevel}
}

// mergeLabel lays the wanted parts over a context.
func mergeLabel(label string, wanted [4]string, byPolicy func() string) string {
	parts := LabelParts(label)
	var defaults []string
	if slices.Contains(wanted[:], policyDefault) {
		defaults = LabelParts(byPolicy())
	}
	for i := range parts {
		if wanted[i] == policyDefault && len(defaults) == len(parts) {
			parts[i] = defaults[i]
		} else if wanted[i] != "" && wanted[i] != policyDefault {
			parts[i] = wanted[i]
		}
	}
	return strings.Join(parts, ":")
}

// policyLabel returns the context that the policy gives to path, or "".
func (s *Settings) policyLabel(ctx context.Context, path string) string {
	output, err := s.host.Run(ctx, "matchpathcon", "-n", "--", RealPath(path))
	if label := strings.TrimSpace(output.Stdout); err == nil && strings.Contains(label, ":") {
		return label
	}
	return ""
}

func (s *Settings) applyLabel(ctx context.Context, path string, follow bool, changes *resource.Changes) error {
	if s.labelParts() == [4]string{} {
		return nil
	}
	now := Label(path, follow)
	if now == "" {
		return nil
	}
	want := mergeLabel(now, s.labelParts(), func() string { return s.policyLabel(ctx, path) })
	if want == now {
		return nil
	}
	err := changes.Apply(s.host, resource.Change{Subject: path, Property: LabelProperty, Old: now, New: want}, func() error {
		return at(path, follow, func(p place) error { return unix.Lsetxattr(p.pinnedPath(), labelAttribute, []byte(want+"\x00"), 0) })
	})
	if err == nil || errors.Is(err, unix.EOPNOTSUPP) { // NFS, FAT and the like take one label from their mount
		return nil
	}
	return labelFailure(path, want, err)
}

// labelDraft labels a draft of target: as that is now, or if it is new, as the
// policy says.
func (s *Settings) labelDraft(ctx context.Context, fd int, target string, replacing bool) error {
	if !selinuxEnabled() {
		return nil
	}
	byPolicy := sync.OnceValue(func() string { return s.policyLabel(ctx, target) })
	now := Label(fmt.Sprintf("/proc/self/fd/%d", fd), true)
	want := now
	if !replacing && byPolicy() != "" {
		want = byPolicy()
	}
	want = mergeLabel(want, s.labelParts(), byPolicy)
	if now == "" || want == now {
		return nil
	}
	if err := unix.Fsetxattr(fd, labelAttribute, []byte(want+"\x00"), 0); err != nil && !errors.Is(err, unix.EOPNOTSUPP) {
		return labelFailure(target, want, err)
	}
	return nil
}

func labelFailure(path, label string, err error) error {
	return fmt.Errorf("invalid selinux context %s: %w", label, Failure("label", path, err))
}

// pinnedPath names p by way of its open folder, for calls that take only a path.
func (p place) pinnedPath() string { return fmt.Sprintf("/proc/self/fd/%d/%s", p.folder, p.name) }
