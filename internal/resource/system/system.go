// Package system reads and changes what concerns a host as a whole: its time zone, locales and tables of
// names, and its kernel's settings, modules and mounts.
package system

import (
	"context"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// BootedWithSystemd reports whether systemd is the running init.
func BootedWithSystemd(h resource.Host) bool {
	return managed.Peek(h.Root+"/run/systemd/system", true).IsFolder()
}

// SettingFile holds one value: alone, or after a prefix such as NAME= among other lines.
type SettingFile struct{ Path, Prefix, Quote string }

// Read returns the value, or "".
func (f SettingFile) Read(h resource.Host) (string, error) {
	text, _, err := managed.ReadText(h.Root + f.Path)
	for _, line := range managed.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), f.Prefix); ok && rest != "" && rest[0] != '#' {
			return strings.Trim(rest, `"' `), err
		}
	}
	return "", err
}

// Write replaces the value, unless this is a dry run.
func (f SettingFile) Write(ctx context.Context, h resource.Host, setting string) error {
	text, _, err := managed.ReadText(h.Root + f.Path)
	if err != nil {
		return err
	}
	var lines []string
	for _, line := range managed.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), f.Prefix) {
			lines = append(lines, line)
		}
	}
	return managed.WriteText(ctx, h, h.Root+f.Path, managed.JoinLines(append(lines, f.Prefix+f.Quote+setting+f.Quote)))
}
