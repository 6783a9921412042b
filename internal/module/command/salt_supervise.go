package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

// maxTimeout, in seconds, keeps a wait within a time.Duration.
const maxTimeout = 1_000_000_000

// supervision says how a command is waited for and judged.
type supervision struct {
	launch
	Stdin           string  `arg:"stdin,secret" doc:"Text for the command's standard input, in which \\n is a line end."`
	RawNewlines     bool    `arg:"stdin_raw_newlines" doc:"Leave \\n in stdin as it is."`
	Timeout         float64 `arg:"timeout" doc:"End the command after this many seconds."`
	Rstrip          bool    `arg:"rstrip" default:"true" doc:"Drop the white space that ends the output."`
	RedirectStderr  bool    `arg:"redirect_stderr" doc:"Send stderr to stdout."`
	HideOutput      bool    `arg:"hide_output" doc:"Return no output."`
	IgnoreRetcode   bool    `arg:"ignore_retcode" doc:"Count any exit code as success."`
	SuccessRetcodes []any   `arg:"success_retcodes" doc:"Exit codes that count as 0."`
	SuccessStdout   []any   `arg:"success_stdout" doc:"Texts that, found in stdout, make any exit code count as 0."`
	SuccessStderr   []any   `arg:"success_stderr" doc:"Texts that, found in stderr, make any exit code count as 0."`
	Encoding        string  `arg:"output_encoding" doc:"The character set of the output; by default UTF-8."`
	RaiseErr        bool    `arg:"raise_err" doc:"Make an exit code other than 0 an error, which stops a template."`
}

// timeoutError is the error of a command that was ended for taking too long. As in Salt, the function
// still returns the output so far.
type timeoutError struct {
	title   string
	seconds float64
}

func (e timeoutError) Error() string {
	return fmt.Sprintf("%s : Timed out after %g seconds", e.title, e.seconds)
}
func (e timeoutError) Unwrap() error { return module.ErrExitCode }

// run runs argv to its end. title stands for it in messages.
func (s *supervision) run(ctx context.Context, call *module.Call, title string, argv []string, pick func(finished) any) (*module.Return, error) {
	if !(s.Timeout >= 0 && s.Timeout <= maxTimeout) { // NaN fails both
		return nil, fmt.Errorf("timeout must be from 0 to %d seconds, and is %v", maxTimeout, s.Timeout)
	}
	successes := make([]int, len(s.SuccessRetcodes))
	for i, v := range s.SuccessRetcodes {
		code, err := value.ToInt(v)
		if err != nil {
			return nil, fmt.Errorf("success_retcodes must be a list of integers, and holds %s", value.Repr(v))
		}
		successes[i] = int(code)
	}
	command, err := s.command(ctx, call, argv)
	if err != nil {
		return nil, err
	}
	timedOut := timeoutError{title, s.Timeout}
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(s.Timeout*float64(time.Second)), timedOut)
		defer cancel()
	}
	var f finished
	command.Started = func(pid int) { f.PID = pid }
	s.connect(call, &command)
	output, err := process.Run(ctx, command)
	if f.PID == 0 {
		return nil, fmt.Errorf("Unable to run command '%s': %w", title, err)
	}
	if err := s.decode(&output); err != nil {
		return nil, err
	}
	f.Retcode = output.ExitCode
	f.Stdout = s.tidy(output.Stdout)
	f.Stderr = s.tidy(output.Stderr)
	switch {
	case errors.Is(err, timedOut):
		f.Retcode = 1
		f.Stdout = strings.TrimSuffix(timedOut.Error()+"\n"+f.Stdout, "\n")
	case err != nil:
		f.Retcode = 1
	case slices.Contains(successes, f.Retcode), containsAny(output.Stdout, s.SuccessStdout), containsAny(output.Stderr, s.SuccessStderr):
		f.Retcode = 0
	case f.Retcode != 0 && s.RaiseErr:
		err = fmt.Errorf("Command '%s' failed with return code %d: %s", title, f.Retcode, cmp.Or(f.Stderr, f.Stdout))
	case f.Retcode != 0 && !s.IgnoreRetcode:
		err = module.ErrExitCode
	}
	return &module.Return{Result: module.Result{Changed: true}, Value: pick(f), Retcode: f.Retcode}, err
}

func containsAny(output string, texts []any) bool {
	return slices.ContainsFunc(texts, func(text any) bool { return strings.Contains(output, value.Str(text)) })
}

func (s *supervision) decode(output *process.Output) error {
	if s.Encoding == "" {
		return nil
	}
	encoding, err := charset.Find(s.Encoding)
	if err != nil {
		return fmt.Errorf("output_encoding: %w", err)
	}
	// A decoder replaces what it cannot read, and does not fail.
	output.Stdout, _ = encoding.NewDecoder().String(output.Stdout)
	output.Stderr, _ = encoding.NewDecoder().String(output.Stderr)
	return nil
}

func (s *supervision) connect(call *module.Call, command *process.Command) {
	command.MergeStderr = s.RedirectStderr
	if !s.HideOutput {
		command.Stdout = call.Streams.Stdout
		command.Stderr = call.Streams.Stderr
	}
	switch {
	case s.Stdin == "":
	case s.RawNewlines:
		command.Stdin = strings.NewReader(s.Stdin)
	default:
		command.Stdin = strings.NewReader(strings.ReplaceAll(s.Stdin, `\n`, "\n"))
	}
}

func (s *supervision) tidy(output string) string {
	if s.HideOutput {
		return ""
	}
	if s.Rstrip {
		output = strings.TrimRight(output, " \t\r\n\v\f")
	}
	return strings.ToValidUTF8(output, "\uFFFD")
}
