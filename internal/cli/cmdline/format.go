package cmdline

import (
	"github.com/spf13/cobra"
)

// The values of --output, besides those that are a report.Format.
const (
	Text      = "text"
	JSONLines = "jsonl"
)

// Output say how results are written.
type Output struct {
	Format, JUnit string
	// OneLine and tree are only for ad-hoc runs.
	OneLine bool
	Tree    string
}

// FormatFlag is --output for a command that writes one document.
func FormatFlag(cmd *cobra.Command, format *string, more ...string) {
	*format = Text
	ChoiceFlag(cmd, format, "output", "how to write the result", append([]string{Text, "json", "yaml"}, more...)...)
}
