package file

import (
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type backupArgs struct {
	Backup any `arg:"backup" doc:"The ending of a copy of the old content, .bak by default; or false for none."`
}

// backupOf is empty if no backup is wanted.
func (a backupArgs) backupOf(call *module.Call, path string) string {
	switch {
	case !call.Given("backup") || a.Backup == true:
		return path + ".bak"
	case !value.Truthy(a.Backup):
		return ""
	}
	return path + value.Str(a.Backup)
}

type showArgs struct {
	ShowChanges bool `arg:"show_changes" default:"true" doc:"Show how the content differs."`
}

// shown returns the diff or, without show_changes, only whether there is one.
func (a showArgs) shown(old, edited string) any {
	if !a.ShowChanges {
		return old != edited
	}
	return textDiff(old, edited)
}

// textDiff is a difference as Salt shows it, without the note that a text does not end in a newline.
func textDiff(old, edited string) string {
	return strings.ReplaceAll(difference(old, edited), "\n\\ No newline at end of file\n", "")
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

func anyDiff(old, edited string) string {
	switch {
	case old == edited || isText(old) && isText(edited):
		return textDiff(old, edited)
	case isText(old):
		return "Replace text file with binary file"
	case isText(edited):
		return "Replace binary file with text file"
	}
	return "Replace binary file"
}
