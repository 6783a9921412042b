package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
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
}

type lineArgs struct {
	Cmd         string `arg:"cmd,required" doc:"The command line."`
	PythonShell bool   `arg:"python_shell" default:"true" doc:"Run it through the shell; if false, it is only split into words. From a template or a state, the default is false."`
	Saltenv     string `arg:"saltenv" doc:"Has no effect: it is for templates."`
}

type saltArgs struct {
	lineArgs
	supervision
	Background bool `arg:"bg" doc:"Start the command and do not wait for it."`
}

// finished is the value of cmd.run_all.
type finished struct {
	PID     int    `json:"pid"`
	Retcode int    `json:"retcode"`
	Stdout  string `json:"stdout"`
	Stderr  string `json:"stderr"`
}

func whole(f finished) any  { return f }
func stdout(f finished) any { return f.Stdout }

func saltFunctions() []*module.Module {
	const order = " cmd cwd stdin runas group shell python_shell env clean_env"
	line := func(merge bool, pick func(finished) any) func(context.Context, *module.Call, *saltArgs) (*module.Return, error) {
		return func(ctx context.Context, call *module.Call, args *saltArgs) (*module.Return, error) {
			args.RedirectStderr = args.RedirectStderr || merge
			args.chooseShell(call)
			return args.runLine(ctx, call, pick)
		}
	}
	return []*module.Module{
		running("cmd.run"+order, "Run a command line and return its output, both streams together.", line(true, stdout)),
		running("cmd.shell cmd cwd stdin runas group shell env clean_env", "Run a command line as cmd.run does, and always through a shell.", runThroughShell),
		running("cmd.run_all"+order, "Run a command line and return its pid, exit code, stdout and stderr.", line(false, whole)),
		running("cmd.run_stdout"+order, "Run a command line and return its stdout.", line(false, stdout)),
		running("cmd.run_stderr"+order, "Run a command line and return its stderr.", line(false, func(f finished) any { return f.Stderr })),
		running("cmd.retcode"+order, "Run a command line and return its exit code.", line(false, func(f finished) any { return f.Retcode })),
		running("cmd.run_bg cmd cwd runas group shell python_shell env clean_env", "Start a command line and return its pid.", runInBackground),
		running("cmd.script source args cwd stdin runas group shell", "Run a script and return its pid, exit code, stdout and stderr.", script(whole)),
		running("cmd.script_retcode source args cwd stdin runas group shell", "Run a script and return its exit code.",
			script(func(f finished) any { return f.Retcode })),
		running("cmd.exec_code lang code cwd args", "Run code in an interpreter and return its stdout.", execCode(stdout)),
		running("cmd.exec_code_all lang code cwd args", "Run code in an interpreter and return its pid, exit code, stdout and stderr.", execCode(whole)),
		module.Function("cmd.which cmd", "Return the path of a program, or None.",
			func(_ context.Context, call *module.Call, args *programArgs) (any, error) {
				return which(call, args.Name), nil
			}),
		module.Function("cmd.has_exec cmd", "Return whether a program is installed.",
			func(_ context.Context, call *module.Call, args *programArgs) (any, error) {
				return which(call, args.Name) != nil, nil
			}),
		module.Function("cmd.which_bin cmds", "Return the path of the first program that is installed, or None.",
			func(_ context.Context, call *module.Call, args *programsArgs) (any, error) {
				return which(call, args.Names...), nil
			}),
	}
}

// running is module.Function for what a dry run must skip.
func running[A any](signature, summary string, run func(context.Context, *module.Call, *A) (*module.Return, error)) *module.Module {
	spec := module.FunctionSpec(signature, summary)
	spec.NoCheckMode = true
	spec.MindsProcesses = module.Always
	return module.Define(spec, run)
}

// chooseShell follows Salt, which uses a shell by default only for what the operator has typed.
func (a *lineArgs) chooseShell(call *module.Call) {
	if call.Invoked && !call.Given("python_shell") {
		a.PythonShell = false
	}
}

func runThroughShell(ctx context.Context, call *module.Call, args *saltArgs) (*module.Return, error) {
	args.RedirectStderr = true
	return args.runLine(ctx, call, stdout)
}

func (a *lineArgs) argv(shell string) ([]string, error) {
	if a.PythonShell {
		return []string{shell, "-c", a.Cmd}, nil
	}
	return words.Split(a.Cmd)
}

func (a *saltArgs) runLine(ctx context.Context, call *module.Call, pick func(finished) any) (*module.Return, error) {
	if a.Background {
		if a.Stdin != "" || a.Timeout != 0 {
			return nil, errors.New("bg cannot be used with stdin or timeout")
		}
		pid, err := a.detach(ctx, call, &a.lineArgs)
		return module.Changed(err == nil, pick(finished{PID: pid})), err
	}
	argv, err := a.argv(a.shell(call))
	if err != nil {
		return nil, err
	}
	return a.run(ctx, call, a.Cmd, argv, pick)
}

type backgroundArgs struct {
	lineArgs
	launch
}

func runInBackground(ctx context.Context, call *module.Call, args *backgroundArgs) (*module.Return, error) {
	args.chooseShell(call)
	pid, err := args.detach(ctx, call, &args.lineArgs)
	if err != nil {
		return nil, err
	}
	return module.Changed(true, value.DictOf("pid", pid)), nil
}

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
	timedOut := fmt.Errorf("%s : Timed out after %g seconds", title, s.Timeout)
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
	f.Retcode, f.Stdout, f.Stderr = output.ExitCode, s.tidy(output.Stdout), s.tidy(output.Stderr)
	switch {
	case errors.Is(err, timedOut):
		f.Retcode, f.Stdout = 1, strings.TrimSuffix(timedOut.Error()+"\n"+f.Stdout, "\n")
	case err != nil:
		f.Retcode = 1
	case slices.Contains(successes, f.Retcode):
		f.Retcode = 0
	case f.Retcode != 0 && !s.IgnoreRetcode:
		err = module.ErrExitCode
	}
	return &module.Return{Result: module.Result{Changed: true}, Value: pick(f), Retcode: f.Retcode}, err
}

func (s *supervision) connect(call *module.Call, command *process.Command) {
	command.MergeStderr = s.RedirectStderr
	if !s.HideOutput {
		command.Stdout, command.Stderr = call.Streams.Stdout, call.Streams.Stderr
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

type programArgs struct {
	Name string `arg:"cmd,required" doc:"The program's name."`
}

type programsArgs struct {
	Names []string `arg:"cmds,required" doc:"The programs' names, in order of preference."`
}

func which(call *module.Call, names ...string) any {
	for _, name := range names {
		path, _ := call.FindTool(name) // an empty path fails the next test
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return nil
}
