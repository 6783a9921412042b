package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

type patchArgs struct {
	nameArgs
	source.Args
	templateArgs
	Template   any    `arg:"template" doc:"The engine that renders the patch: jinja."`
	Options    string `arg:"options" doc:"More options for the patch program."`
	RejectFile string `arg:"reject_file,path" doc:"Apply what can be applied, and write the other hunks to this file."`
	Strip      *int   `arg:"strip" doc:"How many folders to strip from the paths in the patch."`
}

func patchState(ctx context.Context, call *module.Call, args *patchArgs) (*module.StateResult, error) {
	if managed.Peek(args.Name, true) == nil {
		return nil, fmt.Errorf("%s does not exist", args.Name)
	}
	options, err := args.options()
	if err != nil {
		return nil, err
	}
	patch, err := args.text(ctx, call)
	if err != nil {
		return nil, err
	}
	run := func(more ...string) (*value.Dict, bool, error) {
		return runPatch(ctx, call, slices.Concat(more, options), patch)
	}
	trial, applies, err := run("--dry-run", "--forward", "--batch")
	if err != nil {
		return nil, err
	}
	if !applies {
		if _, isApplied, err := run("--dry-run", "--reverse", "--force"); isApplied || err != nil {
			return module.Unchanged("Patch was already applied"), err
		}
		if args.RejectFile == "" || call.Check {
			return nil, fmt.Errorf("Patch would not apply cleanly, no changes made. Set reject_file to apply a part and keep the rest.\n\n%s",
				strings.TrimSpace(trial.Text("stdout")+"\n"+trial.Text("stderr")))
		}
	}
	if call.Check {
		return call.Changes(trial, "", "The patch would be applied"), nil
	}
	changes, applies, err := run("--forward", "--batch", "--reject-file="+cmp.Or(args.RejectFile, "-"))
	if err == nil && !applies {
		err = errors.New("Failed to apply patch")
	}
	return &module.StateResult{Changes: changes, Comment: "Patch successfully applied"}, err
}

// options end with what is to be patched.
func (a *patchArgs) options() ([]string, error) {
	options, err := words.Split(a.Options)
	if err != nil {
		return nil, fmt.Errorf("cannot split options into words: %w", err)
	}
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if slices.Contains([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"}, name) {
			return nil, fmt.Errorf("The following CLI options are not allowed: %s", name)
		}
	}
	if a.Strip != nil {
		options = append(options, "--strip="+strconv.Itoa(*a.Strip))
	}
	if isFolder(a.Name) {
		return append(options, "--directory="+a.Name), nil
	}
	return append(options, a.Name), nil
}

func (a *patchArgs) text(ctx context.Context, call *module.Call) (string, error) {
	if !value.Truthy(a.Source) {
		return "", errors.New("give the patch as source")
	}
	from, err := source.Find(ctx, call, a.Request(""))
	if err != nil {
		return "", err
	}
	defer from.Close()
	if !value.Truthy(a.Template) {
		return from.Text(ctx)
	}
	variables, err := a.over(nil)
	if err != nil {
		return "", err
	}
	return from.Render(ctx, value.Str(a.Template), variables)
}

func runPatch(ctx context.Context, call *module.Call, options []string, patch string) (reply *value.Dict, succeeded bool, err error) {
	command, err := call.Host().Command(append([]string{"patch"}, options...)...)
	if err != nil {
		return nil, false, err
	}
	var pid int
	command.Stdin, command.Started = strings.NewReader(patch), func(started int) { pid = started }
	output, err := process.Run(ctx, command)
	reply = value.DictOf("pid", pid, "retcode", output.ExitCode, "stdout", strings.TrimSpace(output.Stdout), "stderr", strings.TrimSpace(output.Stderr))
	return reply, err == nil && output.ExitCode == 0, err
}
