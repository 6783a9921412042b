package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/system"
	"example.com/drover/internal/protocol/wire"
)

// skipMarker is printed, followed by "creates" or "removes", when that option skips a script.
const skipMarker = "drover-skipped-by-"

const scriptPath = `"$` + wire.ShellFileVariable + `"`

// findInterpreter is shell code that sets $drover_interpreter from a script's #! line. It is needed
// when the script's folder is mounted noexec.
const findInterpreter = `drover_interpreter=; [ -x ` + scriptPath + ` ] || { read -r drover_interpreter <` + scriptPath + `; ` +
	`case $drover_interpreter in '#!'*) drover_interpreter=${drover_interpreter#??} ;; ` +
	`?ELF*) drover_interpreter= ;; *) drover_interpreter=/bin/sh ;; esac; }; `

// shellActions returns the actions that depend on a host's shell or interpreters.
func shellActions() []*Action {
	return []*Action{
		define(module.Spec{
			Name: "raw", IgnoresUnknown: true, FreeForm: true, NoCheckMode: true, Summary: "Give a command line straight to the login shell; needs no helper.",
			Effect: module.RunsCommand,
		}, Action{}, raw),
		define(module.Spec{
			Name: "script", FreeForm: true, Summary: "Send a script to the host and run it; needs no helper.",
			Effect: module.RunsCommand,
		}, Action{}, script),
		{Module: system.SetupModule(), Run: runSetup, Async: true},
	}
}

type rawArgs struct {
	FreeForm   string `arg:"_raw_params,required" doc:"The command line."`
	Executable string `arg:"executable" doc:"A shell to run it with."`
	Creates    string `arg:"creates" doc:"Has no effect, as in Ansible, and warns."`
	Removes    string `arg:"removes" doc:"Has no effect, as in Ansible, and warns."`
	Chdir      string `arg:"chdir" doc:"Has no effect, as in Ansible, and warns."`
}

func raw(ctx context.Context, r *Request, args *rawArgs) (any, error) {
	if r.Call.Check {
		return module.Result{Skipped: true}, nil
	}
	if len(r.Call.Env) > 0 {
		r.Warn("the raw module does not use the environment keyword")
	}
	if args.Creates+args.Removes+args.Chdir != "" {
		r.Warn("the raw module does not use creates, removes or chdir: put the test, or the cd, in the command")
	}
	command := args.FreeForm
	if args.Executable != "" {
		command = args.Executable + " -c " + words.Quote(command)
	}
	r.Call.Env = nil
	return r.sendShell(ctx, command)
}

func (r *Request) sendShell(ctx context.Context, command string, offers ...Offer) (*value.Dict, error) {
	call := r.Call
	call.Shell = &wire.Shell{Command: command}
	result, err := r.send(ctx, &call, offers)
	if err == nil && value.Truthy(result.Get("rc")) && !result.Has("failed") {
		err = errors.New("non-zero return code")
	}
	return result, err
}

type scriptArgs struct {
	FreeForm   string `arg:"_raw_params" doc:"The script's path on the controller, and its arguments."`
	Cmd        string `arg:"cmd" doc:"The same, as a named argument."`
	Chdir      string `arg:"chdir" doc:"The folder to run in."`
	Creates    string `arg:"creates" doc:"Do nothing if this path exists."`
	Removes    string `arg:"removes" doc:"Do nothing unless this path exists."`
	Executable string `arg:"executable" doc:"The program to run the script with."`
	Decrypt    bool   `arg:"decrypt" default:"true" doc:"Decrypt a vaulted script."`
}

func script(ctx context.Context, r *Request, args *scriptArgs) (any, error) {
	argv, err := words.Split(cmp.Or(args.FreeForm, args.Cmd))
	if err != nil || len(argv) == 0 {
		return nil, cmp.Or(err, errors.New("no script given: one of the following is required: _raw_params, cmd"))
	}
	path, err := loader.Find(r.SearchPath, "files", argv[0])
	if err != nil {
		return nil, err
	}
	decrypter := r.Files
	if !args.Decrypt {
		decrypter = nil
	}
	offer, err := r.Sources.Offer(filepath.Base(path), path, decrypter)
	if err != nil {
		return nil, err
	}
	var result *value.Dict
	switch guards := args.guards(); {
	case !r.Call.Check:
		result, err = r.sendShell(ctx, guards+args.commandLine(argv[0]), offer)
		if value.Truthy(result.Get("rc")) && args.Executable == "" {
			if cause := textfile.CheckShebang(path); cause != nil {
				r.Warn(cause.Error())
			}
		}
	case guards == "":
		return module.Result{Skipped: true, Msg: "Check mode is not supported for this task."}, nil
	default:
		result, err = r.sendShell(ctx, words.ShellCommand("/bin/sh", guards))
	}
	switch stdout := strings.TrimSpace(result.Text("stdout")); {
	case err != nil:
	case strings.HasSuffix(stdout, skipMarker+"creates"):
		return module.Result{Skipped: true, Msg: args.Creates + " exists, matching creates option"}, nil
	case strings.HasSuffix(stdout, skipMarker+"removes"):
		return module.Result{Skipped: true, Msg: args.Removes + " does not exist, matching removes option"}, nil
	case r.Call.Check:
		return module.Result{Changed: true}, nil
	}
	return result, err
}

func (a *scriptArgs) guards() string {
	var guards strings.Builder
	if a.Creates != "" {
		fmt.Fprintf(&guards, "if [ -e %s ]; then echo %screates; exit; fi; ", quotePath(a.Creates), skipMarker)
	}
	if a.Removes != "" {
		fmt.Fprintf(&guards, "[ -e %s ] || { echo %sremoves; exit; }; ", quotePath(a.Removes), skipMarker)
	}
	return guards.String()
}

// commandLine returns the command that runs the script. Its arguments are passed as written, for the
// host's shell to split.
func (a *scriptArgs) commandLine(scriptName string) string {
	line := strings.TrimSpace(cmp.Or(a.FreeForm, a.Cmd))
	end := 1
	for ; end < len(line); end++ {
		first, err := words.Split(line[:end])
		if err == nil && len(first) == 1 && first[0] == scriptName && strings.ContainsRune(" \t\n", rune(line[end])) {
			break
		}
	}
	line = cmp.Or(a.Executable, "$drover_interpreter") + " " + scriptPath + " " + strings.TrimSpace(line[end:])
	if a.Chdir != "" {
		line = "cd -- " + quotePath(a.Chdir) + " && " + line
	}
	return findInterpreter + line
}

// quotePath quotes all but a leading ~/.
func quotePath(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		return "~/" + words.Quote(strings.TrimSuffix(rest, "/"))
	}
	return words.Quote(path)
}
