package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// States returns Salt's cmd states.
func States() []*module.Module {
	return []*module.Module{
		module.State("cmd.run", "Run a command line through the shell.", runState),
		module.State("cmd.wait", "Run a command line if a watched state has changed.", idle[runStateArgs]),
		module.State("cmd.watch", "Another name for cmd.wait.", idle[runStateArgs]),
		module.State("cmd.script", "Fetch a script and run it.", scriptState),
		module.State("cmd.wait_script", "Run a script if a watched state has changed.", idle[scriptStateArgs]),
		module.State("cmd.mod_watch", "Run the command or script of a state that watches a change.", onWatch),
	}
}

func idle[A any](context.Context, *module.Call, *A) (*module.StateResult, error) {
	return &module.StateResult{}, nil
}

type watchArgs struct {
	Function string      `arg:"sfun,required" doc:"The watcher's function."`
	Others   *value.Dict `arg:"*" doc:"The watcher's arguments."`
}

func onWatch(ctx context.Context, call *module.Call, args *watchArgs) (*module.StateResult, error) {
	state := module.State("cmd.run", "", runState)
	if strings.HasSuffix(args.Function, "script") {
		state = module.State("cmd.script", "", scriptState)
	}
	return state.RunState(ctx, call.Fork(), args.Others), nil
}

// judging is how a state reads what its command did.
type judging struct {
	Name          string `arg:"name,required" doc:"The command line, or the script and its arguments."`
	Stateful      any    `arg:"stateful" doc:"The command's output says whether it changed anything. As [{test_name: COMMAND}], it names a command for dry runs."`
	IgnoreTimeout bool   `arg:"ignore_timeout" doc:"Succeed even if the command is ended by timeout."`
}

type runStateArgs struct {
	judging
	Background bool     `arg:"bg" doc:"Start the command and do not wait for it."`
	Root       string   `arg:"root" doc:"A folder to run in with chroot. It has /dev, /proc and /sys meanwhile."`
	Binds      []string `arg:"binds" doc:"Further folders of the host's to show inside root."`
	templateOptions
	supervision
}

func runState(ctx context.Context, call *module.Call, args *runStateArgs) (*module.StateResult, error) {
	if strings.TrimSpace(args.Name) == "" && !call.Check {
		return nil, errors.New("the command is empty: give one as name")
	}
	return args.judge(call, &args.launch, `Command "%s"`, args.Background, func(name string) (*module.Return, error) {
		line := lineArgs{Cmd: name, PythonShell: true, templateOptions: args.templateOptions}
		title, argv, err := line.prepare(ctx, call, &args.launch)
		if err != nil {
			return nil, err
		}
		if args.Root != "" {
			argv = args.confine(argv)
			args.Runas, args.Group = "", ""
		}
		return args.start(ctx, call, args.Background, title, argv, whole)
	})
}

// confine returns a command that runs argv inside Root. Its mounts are in a namespace of their own, so none can be left behind.
func (a *runStateArgs) confine(argv []string) []string {
	const mountAll = `while [ "$1" != -- ]; do mkdir -p "$0/$1" && mount --rbind "$1" "$0/$1" || exit; shift; done; shift; exec chroot "$@"`
	confined := append([]string{"unshare", "--mount", "/bin/sh", "-c", mountAll, a.Root, "/dev", "/proc", "/sys"}, a.Binds...)
	confined = append(confined, "--")
	if a.Runas+a.Group != "" {
		confined = append(confined, "--userspec="+strings.TrimSuffix(a.Runas+":"+a.Group, ":"))
	}
	return append(append(confined, "--", a.Root), argv...)
}

type scriptStateArgs struct {
	judging
	Source   string      `arg:"source" doc:"The script's address; by default the first word of name."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables for the template, which context overrides."`
	scriptOptions
}

func scriptState(ctx context.Context, call *module.Call, args *scriptStateArgs) (*module.StateResult, error) {
	result, err := args.judge(call, &args.launch, "Command '%s'", args.Background, func(name string) (*module.Return, error) {
		address, arguments, _ := strings.Cut(name, " ")
		script := scriptArgs{Source: cmp.Or(args.Source, address), PythonShell: true, scriptOptions: args.scriptOptions}
		script.Args = cmp.Or(args.Args, arguments)
		script.Context = args.Defaults.Clone()
		script.Context.Update(args.Context)
		return script.runScript(ctx, call, whole)
	})
	if errors.Is(err, fs.ErrNotExist) {
		result = &module.StateResult{Changes: value.From(finished{Retcode: 1}).(*value.Dict)}
		result.Changes.Set("cache_error", true)
	}
	return result, err
}

// testName returns the command that stands in for the state's own in a dry run, if there is one.
func (j *judging) testName() string {
	for _, item := range value.AsList(j.Stateful) {
		if options, isDict := item.(*value.Dict); isDict && options.Get("test_name") != nil {
			return value.Str(options.Get("test_name"))
		}
	}
	return ""
}

// judge calls run if it may, and makes a state's result of that. Comments begin with the format subject.
func (j *judging) judge(
	call *module.Call, l *launch, subject string, background bool, run func(name string) (*module.Return, error),
) (*module.StateResult, error) {
	if _, isText := l.Env.(string); isText {
		return nil, errors.New("Invalidly-formatted 'env' parameter. It must be a dict, or a list of dicts.")
	}
	name := j.Name
	if call.Check {
		name = j.testName()
	}
	if call.Check && name == "" {
		return &module.StateResult{Verdict: module.Pending, Comment: fmt.Sprintf(subject+" would have been executed", j.Name)}, nil
	}
	if _, err := os.Stat(l.Cwd); l.Cwd != "" && errors.Is(err, fs.ErrNotExist) && !strings.Contains(l.Cwd, "{") {
		return nil, fmt.Errorf(`Desired working directory "%s" is not available`, l.Cwd)
	}
	call.Streams.Stdout, call.Streams.Stderr = nil, nil // the output belongs in the result
	returned, err := run(name)
	if returned == nil || err != nil && !errors.Is(err, module.ErrExitCode) {
		return nil, err
	}
	ran := returned.Value.(finished)
	if j.IgnoreTimeout && errors.As(err, new(timeoutError)) {
		ran.Retcode = 0
	}
	result := &module.StateResult{Changes: value.From(ran).(*value.Dict), Comment: fmt.Sprintf(subject+" run", name)}
	if background {
		result.Changes.Set("retcode", nil)
	}
	if ran.Retcode != 0 {
		result.Verdict = module.Failed
	}
	if value.Truthy(j.Stateful) {
		if err := readReport(result, ran); err != nil {
			return result, err
		}
	}
	if call.Check && result.Verdict == module.Succeeded && result.Changes.Len() > 0 {
		result.Verdict = module.Pending
	}
	return result, nil
}
