package system

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// escapes are the characters that fstab and the kernel's list of mounts spell in octal.
var escapes = []string{`\`, `\134`, " ", `\040`, "\t", `\011`, "\n", `\012`, "&", `\046`}

func unescape(field string) string {
	reversed := slices.Clone(escapes)
	slices.Reverse(reversed)
	return strings.NewReplacer(reversed...).Replace(field)
}

// mountedSource returns what is mounted on the path. It reads the kernel's list, which a dead server cannot hang.
func (m *mounter) mountedSource() (source string, mounted bool) {
	text, _, _ := managed.ReadText(m.host.Root + "/proc/self/mounts")
	for _, resolve := range []func(string) string{filepath.Clean, managed.RealPath} {
		path := resolve(m.Path)
		for _, line := range slices.Backward(managed.Lines(text)) {
			if fields := strings.Fields(line); len(fields) > 1 && unescape(fields[1]) == path {
				return unescape(fields[0]), true
			}
		}
	}
	return "", false
}

// isOurs reports whether a line's fields are for this mount. Swap areas share a mount point, so they go by source.
func (m *mounter) isOurs(fields []string) bool {
	if len(fields) < 4 || strings.HasPrefix(fields[0], "#") || filepath.Clean(unescape(fields[1])) != filepath.Clean(m.Path) {
		return false
	}
	return fields[2] != "swap" || m.Src == "" || unescape(fields[0]) == m.Src
}

func (m *mounter) editFstab(ctx context.Context, before string) (edited bool, err error) {
	wanted := []string{m.Src, m.Path, m.FSType, m.Opts, m.Dump, m.Passno}
	var escaped, lines []string
	for _, field := range wanted {
		escaped = append(escaped, strings.NewReplacer(escapes...).Replace(field))
	}
	keep, found := m.State == "present" || m.State == "mounted", false
	for _, line := range managed.Lines(before) {
		code, _, _ := strings.Cut(line, " #")
		fields := strings.Fields(code)
		if m.isOurs(fields) {
			found = true
			if !keep {
				continue
			}
			fields = append(fields, "0", "0")[:len(wanted)]
			fields[1] = m.Path
			if !slices.EqualFunc(fields, wanted, func(have, want string) bool { return have == want || unescape(have) == want }) {
				line = strings.Join(escaped, " ")
			}
		}
		lines = append(lines, line)
	}
	if keep && !found {
		lines = append(lines, strings.Join(escaped, " "))
	}
	if slices.Equal(lines, managed.Lines(before)) {
		return false, nil
	}
	if m.Backup && !m.host.Check {
		if m.result.BackupFile, err = managed.Backup(m.Fstab, m.host.Env.Zone()); err != nil {
			return false, err
		}
	}
	m.result.Changed = true
	return true, managed.WriteText(ctx, m.host, m.Fstab, managed.JoinLines(lines))
}
