package system

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource/system"

	"example.com/drover/internal/resource/file/managed"
)

// mountedSource returns what is mounted on the path.
func (m *mounter) mountedSource() (source string, mounted bool) {
	active, mounted := system.MountAt(m.host, m.Path)
	return active.Device, mounted
}

// isOurs reports whether a line's fields are for this mount. Swap areas share a mount point, so they go by source.
func (m *mounter) isOurs(fields []string) bool {
	if len(fields) < 4 || strings.HasPrefix(fields[0], "#") || filepath.Clean(system.Unescape(fields[1])) != filepath.Clean(m.Path) {
		return false
	}
	return fields[2] != "swap" || m.Src == "" || system.Unescape(fields[0]) == m.Src
}

func (m *mounter) editFstab(ctx context.Context, before string) (edited bool, err error) {
	wanted := []string{m.Src, m.Path, m.FSType, m.Opts, m.Dump, m.Passno}
	var escaped, lines []string
	for _, field := range wanted {
		escaped = append(escaped, system.Escape(field))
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
			if !slices.EqualFunc(fields, wanted, func(have, want string) bool { return have == want || system.Unescape(have) == want }) {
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
		m.result.BackupFile, err = managed.Backup(m.Fstab, m.host.Env.Zone())
		if err != nil {
			return false, err
		}
	}
	m.result.Changed = true
	return true, managed.WriteText(ctx, m.host, m.Fstab, managed.JoinLines(lines))
}
