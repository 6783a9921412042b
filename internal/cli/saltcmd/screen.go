package saltcmd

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

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/output"
)

// unsupportedOutputters are those of Salt's that Drover lacks. They are refused, since a script could not parse a substitute.
var unsupportedOutputters = []string{
	"dson", "newline_values_only", "no_out", "no_return", "overstatestage", "pony", "pprint", "profile", "progress", "table", "virt_query",
}

// saltOutput writes to standard output, or to --out-file. It bypasses the console,
// which would escape the outputters' colour codes.
type saltOutput struct {
	program *saltProgram
	// outputter is empty unless one was asked for. fallback is then the function's own, if it has one.
	outputter, fallback string
	options             output.Options
	path                string
	appends             bool
	noColor, forceColor bool

	file *os.File
	// err is the first failure. The job is still followed to its end.
	err error
}

func (s *saltOutput) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.outputter, "out", "", "the `outputter`: "+strings.Join(output.Names(), ", "))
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
		alsoNamed(cmd, "out"+suffix, "output"+suffix)
	}
	flags.BoolVar(&s.noColor, "no-color", false, "use no colour")
	flags.BoolVar(&s.forceColor, "force-color", false, "use colour, even without a terminal")
	alsoNamed(cmd, "no-color", "no-colour")
	alsoNamed(cmd, "force-color", "force-colour")
	s.registerStateFlags(cmd)
}

// open finds what is wrong with the flags before any work is done.
func (s *saltOutput) open() (err error) {
	if slices.Contains(unsupportedOutputters, s.outputter) {
		return cmdline.Usagef("--out=%s is not supported: use one of %s", s.outputter, strings.Join(output.Names(), ", "))
	} else if s.outputter != "" && !slices.Contains(output.Names(), s.outputter) {
		s.program.log("error", "Invalid outputter "+s.outputter+" specified, fall back to nested")
		s.outputter = "nested"
	}
	if _, err := output.Format(s.outputter, nil, s.options); err != nil {
		return cmdline.UsageError{Cause: err}
	}
	s.options.Color = s.forceColor || !s.noColor && s.path == "" && s.program.Colored(s.program.Stdio.Out)
	if s.path == "" {
		return nil
	}
	mode := os.O_TRUNC
	if s.appends {
		mode = os.O_APPEND
	}
	s.file, err = os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|mode, app.PrivateMode)
	if err != nil {
		return fmt.Errorf("--out-file: %w", err)
	}
	return nil
}

func (s *saltOutput) close() error {
	if s.file != nil {
		return cmp.Or(s.err, s.file.Close())
	}
	return s.err
}

// say writes a line that is not a result, and so never goes to --out-file.
func (s *saltOutput) say(format string, args ...any) {
	s.write(s.program.Stdio.Out, printable.Text(fmt.Sprintf(format, args...))+"\n")
}

// show writes a result.
func (s *saltOutput) show(data any) { s.showAs(cmp.Or(s.outputter, s.fallback), data) }

func (s *saltOutput) showAs(outputter string, data any) {
	text, err := output.Format(outputter, data, s.options)
	s.err = cmp.Or(s.err, err)
	s.writeResult(text)
}

func (s *saltOutput) writeResult(text string) {
	if s.file != nil {
		s.write(s.file, text)
	} else {
		s.write(s.program.Stdio.Out, text)
	}
}

func (s *saltOutput) write(w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	s.err = cmp.Or(s.err, err)
}

// showDocs writes what sys.doc returns.
func (s *saltOutput) showDocs(docs *value.Dict) {
	if s.outputter != "" {
		s.show(docs)
		return
	}
	names := docs.Keys()
	slices.SortFunc(names, value.CompareKeys)
	for _, name := range names {
		text, _ := docs.Lookup(name)
		s.show(value.DictOf(name, strings.TrimSpace(value.Str(text))+"\n\n"))
	}
}
