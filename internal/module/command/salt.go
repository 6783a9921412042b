package command

import (
	"cmp"
	"context"
	"errors"
	"os"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
)

// templateOptions says how a command or a script is rendered before it runs.
type templateOptions struct {
	Template string `arg:"template" doc:"Render it first, with this engine: jinja."`
	Saltenv  string `arg:"saltenv" doc:"The environment of file_roots."`
}

func (t templateOptions) render(ctx context.Context, call *module.Call, template module.Template) (string, error) {
	if t.Template == "" {
		return template.Text, nil
	}
	template.Env = t.Saltenv
	if call.State != nil {
		template.Env = cmp.Or(t.Saltenv, call.State.Env)
	}
	return call.RenderText(ctx, t.Template, template)
}

type lineArgs struct {
	Cmd         any  `arg:"cmd,required,verbatim" doc:"The command line, or a list of its words."`
	PythonShell bool `arg:"python_shell" default:"true" doc:"Run it through the shell; if false, it is only split into words. From a template or a state, the default is false."`
	templateOptions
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
	const order = " cmd cwd stdin runas group shell python_shell env clean_env template"
	line := func(merge bool, pick func(finished) any) func(context.Context, *module.Call, *saltArgs) (*module.Return, error) {
		return func(ctx context.Context, call *module.Call, args *saltArgs) (*module.Return, error) {
			args.RedirectStderr = args.RedirectStderr || merge
			args.chooseShell(call)
			return args.runLine(ctx, call, pick)
		}
	}
	return []*module.Module{
		cmdFunc("cmd.run"+order, "Run a command line and return its output, both streams together.", line(true, stdout)),
		cmdFunc("cmd.shell cmd cwd stdin runas group shell env clean_env",
			"Run a command line as cmd.run does, and always through a shell.", runThroughShell),
		cmdFunc("cmd.run_all"+order, "Run a command line and return its pid, exit code, stdout and stderr.", line(false, whole)),
		cmdFunc("cmd.run_stdout"+order, "Run a command line and return its stdout.", line(false, stdout)),
		cmdFunc("cmd.run_stderr"+order, "Run a command line and return its stderr.", line(false, func(f finished) any { return f.Stderr })),
		cmdFunc("cmd.retcode"+order, "Run a command line and return its exit code.", line(false, func(f finished) any { return f.Retcode })),
		cmdFunc("cmd.run_bg cmd cwd runas group shell python_shell env clean_env", "Start a command line and return its pid.", runInBackground),
		cmdFunc("cmd.script source args cwd stdin runas group shell", "Run a script and return its pid, exit code, stdout and stderr.", script(whole)),
		cmdFunc("cmd.script_retcode source args cwd stdin runas group shell", "Run a script and return its exit code.",
			script(func(f finished) any { return f.Retcode })),
		cmdFunc("cmd.exec_code lang code cwd args", "Run code in an interpreter and return its stdout.", execCode(stdout)),
		cmdFunc("cmd.exec_code_all lang code cwd args", "Run code in an interpreter and return its pid, exit code, stdout and stderr.", execCode(whole)),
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

// cmdFunc is like module.Function, but a dry run skips the function.
func cmdFunc[A any](signature, summary string, run func(context.Context, *module.Call, *A) (*module.Return, error)) *module.Module {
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

// prepare returns the command line as messages show it, and the program to start.
func (a *lineArgs) prepare(ctx context.Context, call *module.Call, l *launch) (line string, argv []string, err error) {
	line = value.Str(a.Cmd)
	if _, isList := value.Items(a.Cmd); isList {
		argv, _ = programWords{a.Cmd}.split() // only text can fail to split
		line = words.Join(argv)
	}
	line, err = a.render(ctx, call, module.Template{Text: line})
	if err != nil {
		return "", nil, err
	}
	l.Cwd, err = a.render(ctx, call, module.Template{Text: l.Cwd})
	if err != nil {
		return "", nil, err
	}
	if a.PythonShell {
		return line, []string{l.shell(call), "-c", line}, nil
	}
	argv, err = words.Split(line)
	return line, argv, err
}

func (a *saltArgs) runLine(ctx context.Context, call *module.Call, pick func(finished) any) (*module.Return, error) {
	line, argv, err := a.prepare(ctx, call, &a.launch)
	if err != nil {
		return nil, err
	}
	return a.start(ctx, call, a.Background, line, argv, pick)
}

// start runs the command, or with background, starts it and returns its pid.
func (s *supervision) start(
	ctx context.Context, call *module.Call, background bool, title string, argv []string, pick func(finished) any,
) (*module.Return, error) {
	if !background {
		return s.run(ctx, call, title, argv, pick)
	}
	if s.Stdin != "" || s.Timeout != 0 {
		return nil, errors.New("bg cannot be used with stdin or timeout")
	}
	pid, err := s.detach(ctx, call, argv)
	return module.Changed(err == nil, pick(finished{PID: pid})), err
}

type backgroundArgs struct {
	lineArgs
	launch
}

func runInBackground(ctx context.Context, call *module.Call, args *backgroundArgs) (*module.Return, error) {
	args.chooseShell(call)
	_, argv, err := args.prepare(ctx, call, &args.launch)
	if err != nil {
		return nil, err
	}
	pid, err := args.detach(ctx, call, argv)
	if err != nil {
		return nil, err
	}
	return module.Changed(true, value.DictOf("pid", pid)), nil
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
