// Package command holds the modules that run a command line: Ansible's command
// and shell, and Salt's cmd functions.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return append(saltFunctions(),
		module.Define(module.Spec{
			Name: "command", FreeForm: true, Summary: "Run a program, without a shell.",
			Effect: module.RunsCommand, Batchable: true, MindsProcesses: module.Always,
		}, runCommand),
		module.Define(module.Spec{
			Name: "shell", FreeForm: true, UsesShell: true, Summary: "Run a command line through a shell.",
			Effect: module.RunsCommand, Batchable: true, MindsProcesses: module.Always,
		}, runShell),
	)
}

type commonArgs struct {
	FreeForm        *string `arg:"_raw_params" doc:"The command line."`
	Cmd             *string `arg:"cmd" doc:"The command line, as a named argument."`
	Chdir           string  `arg:"chdir,path" doc:"The folder to run in."`
	Creates         string  `arg:"creates,path" doc:"Do nothing if a file matches this glob."`
	Removes         string  `arg:"removes,path" doc:"Do nothing unless a file matches this glob."`
	Executable      string  `arg:"executable" doc:"The shell to use; the command module has none."`
	Stdin           string  `arg:"stdin" doc:"Text for the command's standard input."`
	StdinAddNewline bool    `arg:"stdin_add_newline" default:"true" doc:"End stdin with a newline."`
	StripEmptyEnds  bool    `arg:"strip_empty_ends" default:"true" doc:"Drop the line ends that close stdout and stderr."`
	Warn            *bool   `arg:"warn" doc:"Has no effect; accepted because older roles set it."`
}

type commandArgs struct {
	commonArgs
	Argv       []string `arg:"argv" doc:"The program and its arguments, as a list."`
	ExpandVars bool     `arg:"expand_argument_vars" default:"true" doc:"Expand $NAME and ~ in each argument."`
}

type result struct {
	module.Result
	Msg    string  `json:"msg"`
	Cmd    any     `json:"cmd"`
	RC     *int    `json:"rc"`
	Stdout string  `json:"stdout"`
	Stderr string  `json:"stderr"`
	Start  *string `json:"start"`
	End    *string `json:"end"`
	Delta  *string `json:"delta"`
}

func runCommand(ctx context.Context, call *module.Call, args *commandArgs) (*result, error) {
	line, err := args.line(args.Argv != nil)
	if err != nil {
		return nil, err
	}
	if args.Executable != "" {
		call.Warn("executable=%s is no longer supported by the command module, and is not used: use the shell module", args.Executable)
	}
	written := args.Argv
	if written == nil {
		if written, err = words.Split(line); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	argv := make([]string, len(written))
	for i, word := range written {
		argv[i] = word
		if args.ExpandVars {
			argv[i] = call.ExpandPath(word)
		}
	}
	return args.run(ctx, call, argv, written)
}

func runShell(ctx context.Context, call *module.Call, args *commonArgs) (*result, error) {
	line, err := args.line(false)
	if err != nil {
		return nil, err
	}
	return args.run(ctx, call, []string{cmp.Or(args.Executable, "/bin/sh"), "-c", line}, line)
}

func (a *commonArgs) line(hasArgv bool) (string, error) {
	line := cmp.Or(a.FreeForm, a.Cmd)
	switch {
	case a.FreeForm != nil && a.Cmd != nil, line != nil && hasArgv:
		return "", errors.New("parameters are mutually exclusive: _raw_params|cmd|argv")
	case hasArgv:
		return "", nil
	case line == nil || strings.TrimSpace(*line) == "":
		return "", errors.New("no command given: one of the following is required: _raw_params, cmd, argv")
	}
	return *line, nil
}

// run runs argv; shown is the command as the result reports it.
func (a *commonArgs) run(ctx context.Context, call *module.Call, argv []string, shown any) (*result, error) {
	r := &result{Cmd: shown}
	if a.Warn != nil {
		call.Warn("the warn option no longer exists and has no effect: remove it")
	}
	if a.Chdir != "" {
		if _, err := os.Stat(a.Chdir + "/."); err != nil {
			return r, fmt.Errorf("Unable to change directory before execution: %s: %w", a.Chdir, errors.Unwrap(err))
		}
	}
	if a.shouldSkip(r, call.Check) {
		r.RC = new(0)
		return r, nil
	}

	command := process.Command{Argv: argv, Dir: a.Chdir, Env: call.Env, Stdout: call.Streams.Stdout, Stderr: call.Streams.Stderr}
	if a.Stdin != "" && a.StdinAddNewline {
		command.Stdin = strings.NewReader(a.Stdin + "\n")
	} else if a.Stdin != "" {
		command.Stdin = strings.NewReader(a.Stdin)
	}
	start := time.Now()
	output, err := process.Run(ctx, command)
	if notStarted, ok := errors.AsType[*fs.PathError](err); ok {
		errno, _ := errors.AsType[syscall.Errno](err)
		r.Cmd = words.Join(argv)
		r.RC = new(int(errno))
		return r, fmt.Errorf("Error executing command: %s: %s", notStarted.Path, capitalised(notStarted.Err.Error()))
	}
	r.record(output, start.In(call.Env.Zone()), a.StripEmptyEnds)
	if err == nil && output.ExitCode != 0 {
		err = errors.New("non-zero return code")
	}
	return r, err
}

// shouldSkip reports whether creates, removes or check mode keeps the command from running. If so, it
// puts the reason in r.
func (a *commonArgs) shouldSkip(r *result, check bool) bool {
	verb := "Did"
	if check {
		verb = "Would"
	}
	switch {
	case a.Creates != "" && anyMatch(a.Chdir, a.Creates):
		r.Msg = fmt.Sprintf("%s not run command since '%s' exists", verb, a.Creates)
		r.Stdout = fmt.Sprintf("skipped, since %s exists", a.Creates)
	case a.Removes != "" && !anyMatch(a.Chdir, a.Removes):
		r.Msg = fmt.Sprintf("%s not run command since '%s' does not exist", verb, a.Removes)
		r.Stdout = fmt.Sprintf("skipped, since %s does not exist", a.Removes)
	case check:
		r.Msg = "Command would have run if not in check mode"
		r.Changed = a.Creates != "" || a.Removes != ""
		r.Skipped = !r.Changed
	default:
		return false
	}
	return true
}

func (r *result) record(output process.Output, start time.Time, stripEnds bool) {
	const layout = "2006-01-02 15:04:05.000000"
	end := time.Now().In(start.Location())
	took := max(end.Sub(start), 0) // the command may have set the clock
	r.Changed, r.RC = true, &output.ExitCode
	r.Start, r.End = new(start.Format(layout)), new(end.Format(layout))
	r.Delta = new(fmt.Sprintf("%d:%s", int(took.Hours()), time.Time{}.Add(took).Format("04:05.000000")))
	r.Stdout, r.Stderr = output.Stdout, output.Stderr
	if stripEnds {
		r.Stdout = strings.TrimRight(r.Stdout, "\r\n")
		r.Stderr = strings.TrimRight(r.Stderr, "\r\n")
	}
}

// capitalised spells an errno as the C library does, which is what roles look for.
func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// anyMatch reports whether a shell glob, relative to dir, matches a file.
func anyMatch(dir, pattern string) bool {
	pattern = strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(pattern)
	if !filepath.IsAbs(pattern) && dir != "" {
		pattern = strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(dir) + "/" + pattern
	}
	matches, err := filepath.Glob(cmp.Or(strings.TrimRight(pattern, "/"), "/"))
	if err != nil { // an unclosed bracket is an ordinary character
		_, err := os.Lstat(pattern)
		return err == nil
	}
	for _, match := range matches {
		hidden := strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
		if _, err := os.Stat(match + "/"); !hidden && (err == nil || !strings.HasSuffix(pattern, "/")) {
			return true
		}
	}
	return false
}
