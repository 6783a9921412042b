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
		module.State("service.enabled", "Have a service start at boot.", atBoot(true, "enabled")),
		module.State("service.disabled", "Keep a service from starting at boot.", atBoot(false, "disabled")),
	}
}

func atBoot(enabled bool, word string) func(context.Context, *module.Call, *saltArgs) (*module.StateResult, error) {
	return func(ctx context.Context, call *module.Call, args *saltArgs) (*module.StateResult, error) {
		changes, err := ensure(ctx, call.Host(), &saltControlArgs{saltArgs: *args}, service.Goal{Enabled: &enabled})
		if err != nil {
			return nil, err
		}
		if len(changes) == 0 {
			return module.Unchanged("Service %s is already %s, and is in the desired state", args.Name, word), nil
		}
		done, pending := fmt.Sprintf("Service %s has been %s", args.Name, word), fmt.Sprintf("Service %s set to be %s", args.Name, word)
		return call.Changes(value.DictOf(args.Name, true), done, pending), nil
	}
}
