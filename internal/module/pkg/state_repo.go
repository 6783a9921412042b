package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type repoStateArgs struct {
	Name string `arg:"name,required" doc:"A line for apt's sources, or the id of one of dnf's repositories."`
	repoArgs
}

// globalArguments are for the state system, with or without _in, _any or _all. They must not be written to a .repo file.
var globalArguments = strings.Fields(`require watch prereq prerequired onchanges onfail onfail_stop listen use names fun state sfun order
	check_cmd cmd_opts_exclude failhard onlyif unless creates retry parallel reload_modules reload_grains reload_pillar
	runas runas_password fire_event saltenv umask aggregate strict_config`)

func isGlobalArgument(name string) bool {
	for _, suffix := range []string{"_in", "_any", "_all"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return strings.HasPrefix(name, "__") || slices.Contains(globalArguments, name)
}

const dryRepoNote = " This may cause pkg states to behave differently than stated if this action is repeated without test=True, " +
	"due to the differences in the configured repositories."

func repoManaged(ctx context.Context, call *module.Call, args *repoStateArgs) (*module.StateResult, error) {
	if call.Given("repo") {
		return nil, errors.New("'repo' is not a supported argument for this state. The 'name' argument is probably what was intended.")
	}
	settings := value.NewDict(0)
	for name, v := range args.Settings.Fields() {
		if !isGlobalArgument(name) {
			settings.Set(name, v)
		}
	}
	args.Settings, args.HumanName = settings, cmp.Or(args.HumanName, args.Name)
	if args.enabled() == nil && !strings.HasPrefix(args.Name, "#") {
		args.Enabled = new(true)
	}
	repos, err := args.open(call, "")
	if err != nil {
		return nil, err
	}
	changes, err := repos.ensure(ctx, args.Name)
	switch {
	case err != nil:
		return afterRepoChange(call, changes, "", ""), fmt.Errorf("Failed to configure repo '%s': %w", args.Name, err)
	case changes.Len() == 0:
		return module.Unchanged("Package repo '%s' already configured", args.Name), nil
	}
	done, pending := fmt.Sprintf("Configured package repo '%s'", args.Name), fmt.Sprintf("Package repo '%s' would be configured.", args.Name)
	return afterRepoChange(call, changes, done, pending), nil
}

// afterRepoChange has the next state that installs anything fetch the lists of packages first.
func afterRepoChange(call *module.Call, changes *value.Dict, done, pending string) *module.StateResult {
	if !call.Check {
		call.State.Memory.Delete(refreshedKey{})
	}
	return call.Changes(changes, done, pending+dryRepoNote)
}

func repoAbsent(ctx context.Context, call *module.Call, args *repoStateArgs) (*module.StateResult, error) {
	repos, err := args.open(call, "")
	if err != nil {
		return nil, err
	}
	changes, err := repos.remove(ctx, args.Name)
	if changes.Len() == 0 {
		return module.Unchanged("Package repo %s is absent", args.Name), err
	}
	name := changes.Text("repo")
	done := "Removed repo " + name
	if changes.Has("keyid") {
		done += ", and keyid " + value.Str(changes.Get("keyid"))
	}
	if call.Check {
		changes = nil
	}
	return afterRepoChange(call, changes, done, fmt.Sprintf("Package repo '%s' will be removed.", name)), err
}
