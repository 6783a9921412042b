package service

import (
	"context"
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/service"
)

// States returns Salt's service states.
func States() []*module.Module {
	return []*module.Module{
		module.State("service.running", "Have a service run. When a watched state changes, restart or reload it.", running).Lacking("beacon"),
		module.State("service.dead", "Have a service stopped.", dead).Lacking("beacon"),
		module.State("service.enabled", "Have a service start at boot.", atBoot(true)).Lacking("root"),
		module.State("service.disabled", "Keep a service from starting at boot.", atBoot(false)).Lacking("root"),
		module.State("service.masked", "Keep a service from being started.", masked),
		module.State("service.unmasked", "Let a service be started.", unmasked),
		module.State("service.mod_watch", "Restart, reload or stop a service, since a watched state has changed.", modWatch),
	}
}

const (
	notAvailable = "The named service %s is not available"
	asDesired    = "in the desired state"
)

// notYet is the dry run's result for a service that an earlier state may bring.
func notYet(name, participle string) *module.StateResult {
	comment := fmt.Sprintf("Service %s not present; if created in this state run, it would have been %s", name, participle)
	return &module.StateResult{Verdict: module.Pending, Comment: comment}
}

func atBoot(enabled bool) func(context.Context, *module.Call, *saltControlArgs) (*module.StateResult, error) {
	return func(ctx context.Context, call *module.Call, args *saltControlArgs) (*module.StateResult, error) {
		if enabled {
			if _, err := args.unmask(ctx, call.Host()); err != nil {
				return nil, err
			}
		}
		s, err := args.open(ctx, call.Host(), "", service.Goal{Enabled: &enabled})
		if err != nil {
			return nil, err
		}
		switch isThere, err := s.Exists(ctx); {
		case err != nil:
			return nil, err
		case isThere:
			return setBoot(ctx, call, s, enabled, asDesired)
		case !enabled:
			return module.Unchanged(notAvailable, args.Name), nil
		case call.Check:
			return notYet(args.Name, "enabled"), nil
		}
		return nil, fmt.Errorf(notAvailable, args.Name)
	}
}

// setBoot enables or disables a service. Its comment ends with the condition that the service is in.
func setBoot(ctx context.Context, call *module.Call, s service.Service, enabled bool, condition string) (*module.StateResult, error) {
	verb, name := service.Disable, s.Name()
	if enabled {
		verb = service.Enable
	}
	switch current, err := isEnabled(ctx, s); {
	case err != nil:
		return nil, err
	case current == enabled:
		return module.Unchanged("Service %s is already %sd, and is %s", name, verb, condition), nil
	case call.Check:
		return &module.StateResult{Verdict: module.Pending, Comment: fmt.Sprintf("Service %s set to be %sd", name, verb)}, nil
	}
	if err := s.Do(ctx, verb); err != nil {
		return nil, err
	}
	result := &module.StateResult{Comment: fmt.Sprintf("Service %s has been %sd, and is %s", name, verb, condition)}
	// A static unit stays as it is, and must not set off its watchers on every run.
	current, err := ask(ctx, call.Host(), name, "", isEnabled)
	if err == nil && current == enabled {
		result.Changes = value.DictOf(name, true)
	}
	return result, err
}

// qualified puts the kind of mask before a word.
func (a *maskArgs) qualified(word string) string {
	if a.Runtime {
		return "runtime " + word
	}
	return word
}

func masked(ctx context.Context, call *module.Call, args *maskArgs) (*module.StateResult, error) {
	return args.ensure(ctx, call, true, "masked", "is")
}

func unmasked(ctx context.Context, call *module.Call, args *maskArgs) (*module.StateResult, error) {
	return args.ensure(ctx, call, false, "unmasked", "was")
}

func (a *maskArgs) ensure(ctx context.Context, call *module.Call, wanted bool, word, tense string) (*module.StateResult, error) {
	changes, err := setMask(ctx, call.Host(), a.Name, a.Runtime, wanted)
	word = a.qualified(word)
	if len(changes) == 0 {
		return module.Unchanged("Service %s %s already %s", a.Name, tense, word), err
	}
	change := value.DictOf(a.qualified("masked"), value.DictOf("old", !wanted, "new", wanted))
	return call.Changes(change, fmt.Sprintf("Service %s was %s", a.Name, word), fmt.Sprintf("Service %s would be %s", a.Name, word)), nil
}
