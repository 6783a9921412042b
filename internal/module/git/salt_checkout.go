package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
)

type checkoutArgs struct {
	Cwd     string `arg:"cwd,required" doc:"The repository."`
	Rev     string `arg:"rev" doc:"A branch, tag or commit. Required, unless opts has -b or -B."`
	Force   bool   `arg:"force" doc:"Discard local changes."`
	Opts    string `arg:"opts" doc:"Further options for git checkout."`
	GitOpts string `arg:"git_opts" doc:"Options for Git itself, such as -c NAME=VALUE."`
	asUser
}

func (a *checkoutArgs) command() (resource.Argv, error) {
	gitOptions, err := words.Split(a.GitOpts)
	if err != nil {
		return nil, fmt.Errorf("git_opts: %w", err)
	}
	options, err := words.Split(a.Opts)
	if err != nil {
		return nil, fmt.Errorf("opts: %w", err)
	}
	createsBranch := slices.Contains(options, "-b") || slices.Contains(options, "-B")
	if a.Rev == "" && !createsBranch {
		return nil, errors.New("rev is required, unless opts has -b or -B")
	}
	argv := resource.Argv(append(gitOptions, "checkout"))
	argv.Flag(a.Force, "--force")
	argv = append(argv, options...)
	argv.Flag(a.Rev != "", a.Rev)
	return argv, resource.CheckNames(a.Rev)
}

func checkOut(ctx context.Context, call *module.Call, a *checkoutArgs) (any, error) {
	argv, err := a.command()
	if err != nil {
		return nil, err
	}
	runner, err := a.runner(call, a.Cwd)
	if err != nil {
		return nil, err
	}
	output, err := runner.Run(ctx, argv...)
	err = cmp.Or(err, resource.Failure(append([]string{"git"}, argv...), output))
	if err != nil {
		return nil, err
	}
	// Git says where it has switched to on standard error, and then how the branch stands on standard output.
	return strings.TrimSpace(strings.TrimSpace(output.Stderr) + "\n" + output.Stdout), nil
}
