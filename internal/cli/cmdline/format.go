package cmdline

import (
	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/report"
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

// Document returns the format for a command that writes a single value, where jsonl is the same as json.
func (o Output) Document() report.Format {
	if o.Format == JSONLines {
		return report.JSON
	}
	return report.Format(o.Format)
}

// FormatFlag is --output for a command that writes one document.
func FormatFlag(cmd *cobra.Command, format *string, more ...string) {
	*format = Text
	ChoiceFlag(cmd, format, "output", "how to write the result", append([]string{Text, string(report.JSON), string(report.YAML)}, more...)...)
}
