package app

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/sys/release"
)

// VersionLine is what `drover version` prints.
func VersionLine() string {
	return fmt.Sprintf("drover %s (%s, %s/%s)\n", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// FormatTime writes t in local time, or "-" if it is zero.
func FormatTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

// Clip shortens text to width characters.
func Clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// PastTense returns a word such as "accepted".
func PastTense(action api.KeyAction) string { return strings.TrimSuffix(string(action), "e") + "ed" }
