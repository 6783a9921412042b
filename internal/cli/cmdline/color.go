package cmdline

import (
	"os"

	"golang.org/x/term"
)

// ShowsColor reports whether a stream is a terminal on which colour is wanted.
func ShowsColor(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}
