package saltcall

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/output"
)

// unsupportedOutputters are those of Salt's that Drover lacks. They are refused, since a script could not parse a substitute.
var unsupportedOutputters = []string{
	"dson", "newline_values_only", "no_out", "no_return", "overstatestage", "pony", "pprint", "profile", "progress", "table", "virt_query",
}

// Output writes to standard output, or to --out-file. It bypasses the console,
// which would escape the outputters' colour codes.
type Output struct {
	program *Program
	// Outputter is empty unless one was asked for. Fallback is then the function's own, if it has one.
	Outputter, Fallback string
	options             output.Options
	path                string
	appends             bool
	noColor, forceColor bool

	file *os.File
	// err is the first failure. The job is still followed to its end.
	err error
}

func (s *Output) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Outputter, "out", "", "the `outputter`: "+strings.Join(output.Names(), ", "))
	flags.Func("out-indent", "indent by this `many` spaces; below 0, write one line", func(text string) error {
		indent, err := strconv.Atoi(text)
		s.options.Indent = &indent
		if err != nil {
			return errors.New("it must be a whole number")
		}
		return nil
	})
	flags.StringVar(&s.path, "out-file", "", "write the results to this `file`")
	flags.BoolVar(&s.appends, "out-file-append", false, "add to that file")
	for _, suffix := range []string{"", "-indent", "-file", "-file-append"} {
		AlsoNamed(cmd, "out"+suffix, "output"+suffix)
	}
	flags.BoolVar(&s.noColor, "no-color", false, "use no colour")
	flags.BoolVar(&s.forceColor, "force-color", false, "use colour, even without a terminal")
	AlsoNamed(cmd, "no-color", "no-colour")
	AlsoNamed(cmd, "force-color", "force-colour")
	s.registerStateFlags(cmd)
}

// open finds what is wrong with the flags before any work is done.
func (s *Output) open() (err error) {
	if slices.Contains(unsupportedOutputters, s.Outputter) {
		return cmdline.Usagef("--out=%s is not supported: use one of %s", s.Outputter, strings.Join(output.Names(), ", "))
	} else if s.Outputter != "" && !slices.Contains(output.Names(), s.Outputter) {
		s.program.Log("error", "Invalid outputter "+s.Outputter+" specified, fall back to nested")
		s.Outputter = "nested"
	}
	if _, err := output.Format(s.Outputter, nil, s.options); err != nil {
		return cmdline.UsageError{Cause: err}
	}
	s.options.Color = s.forceColor || !s.noColor && s.path == "" && s.program.Terminal.Colored(s.program.Terminal.Out)
	if s.path == "" {
		return nil
	}
	mode := os.O_TRUNC
	if s.appends {
		mode = os.O_APPEND
	}
	s.file, err = os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return fmt.Errorf("--out-file: %w", err)
	}
	return nil
}

func (s *Output) close() error {
	if s.file != nil {
		return cmp.Or(s.err, s.file.Close())
	}
	return s.err
}

// Say writes a line that is not a result, and so never goes to --out-file.
func (s *Output) Say(format string, args ...any) {
	s.write(s.program.Terminal.Out, printable.Text(fmt.Sprintf(format, args...))+"\n")
}

// Show writes a result.
func (s *Output) Show(data any) { s.ShowAs(cmp.Or(s.Outputter, s.Fallback), data) }

func (s *Output) ShowAs(outputter string, data any) {
	text, err := output.Format(outputter, data, s.options)
	s.err = cmp.Or(s.err, err)
	s.writeResult(text)
}

func (s *Output) writeResult(text string) {
	if s.file != nil {
		s.write(s.file, text)
	} else {
		s.write(s.program.Terminal.Out, text)
	}
}

func (s *Output) write(w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	s.err = cmp.Or(s.err, err)
}

// ShowDocs writes what sys.doc returns.
func (s *Output) ShowDocs(docs *value.Dict) {
	if s.Outputter != "" {
		s.Show(docs)
		return
	}
	names := docs.Keys()
	slices.SortFunc(names, value.CompareKeys)
	for _, name := range names {
		text, _ := docs.Lookup(name)
		s.Show(value.DictOf(name, strings.TrimSpace(value.Str(text))+"\n\n"))
	}
}
