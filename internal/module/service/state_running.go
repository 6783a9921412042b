package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/service"
	"example.com/drover/internal/sys/delay"
)

type activityArgs struct {
	saltControlArgs
	signatureArgs
	Enable    *bool   `arg:"enable" doc:"Whether it should start at boot."`
	InitDelay float64 `arg:"init_delay" doc:"The seconds to wait after starting or stopping it."`
}

// find returns the service, or else the state's whole result.
func (a *activityArgs) find(ctx context.Context, call *module.Call, verb service.Verb) (service.Service, *module.StateResult, error) {
	if call.Given("enabled") {
		return nil, nil, fmt.Errorf(`Service %s uses non-existent option "enabled".  Perhaps "enable" option was intended?`, a.Name)
	}
	if service.IsDormant(call.Host()) {
		return nil, module.Unchanged("Running in OFFLINE mode. Nothing to do"), nil
	}
	s, err := a.open(ctx, call.Host(), a.Signature, service.Goal{Run: verb, Enabled: a.Enable})
	if err != nil {
		return nil, nil, err
	}
	switch isThere, err := s.Exists(ctx); {
	case err != nil:
		return nil, nil, err
	case isThere:
		return s, nil, nil
	case call.Check:
		return nil, notYet(a.Name, wordings[verb].participle), nil
	case verb == service.Stop:
		return nil, module.Unchanged(notAvailable, a.Name), nil
	}
	return nil, nil, fmt.Errorf(notAvailable, a.Name)
}

// wordings are how Salt's comments speak of each verb.
var wordings = map[service.Verb]struct{ participle, pending, done, failed string }{
	service.Start:       {"started", "Service %s is set to start", "Started service %s", "Service %s failed to start"},
	service.Stop:        {"stopped", "Service %s is set to be killed", "Service %s was killed", "Service %s failed to die"},
	service.Restart:     {participle: "restarted"},
	service.Reload:      {participle: "reloaded"},
	service.ForceReload: {participle: "forcefully reloaded"},
}

func condition(isUp bool) string {
	if isUp {
		return "running"
	}
	return "dead"
}

func running(ctx context.Context, call *module.Call, args *activityArgs) (*module.StateResult, error) {
	removed, err := args.unmask(ctx, call.Host())
	if err != nil {
		return nil, err
	}
	result, err := args.ensure(ctx, call, service.Start)
	switch {
	case err != nil || !args.Unmask:
	case len(removed) == 0:
		result.Comment += fmt.Sprintf("\nService %s was already unmasked", args.Name)
	case call.Check:
		result.Comment += fmt.Sprintf("\nService %s would be unmasked", args.Name)
	default:
		result.Comment += fmt.Sprintf("\nService %s was unmasked", args.Name)
	}
	return result, err
}

func dead(ctx context.Context, call *module.Call, args *activityArgs) (*module.StateResult, error) {
	return args.ensure(ctx, call, service.Stop)
}

// ensure starts or stops the service, and then enables or disables it.
func (a *activityArgs) ensure(ctx context.Context, call *module.Call, verb service.Verb) (*module.StateResult, error) {
	s, result, err := a.find(ctx, call, verb)
	if s == nil {
		return result, err
	}
	activity, err := s.Activity(ctx)
	switch {
	case err != nil:
		return nil, err
	case verb == service.Start && activity == service.Running, verb == service.Stop && activity == service.Stopped:
		return a.leave(ctx, call, s, verb == service.Start)
	case call.Check:
		return &module.StateResult{Verdict: module.Pending, Comment: fmt.Sprintf(wordings[verb].pending, a.Name)}, nil
	}
	result, isUp, err := a.toggle(ctx, call, s, verb)
	if err == nil && a.Enable != nil {
		var boot *module.StateResult
		boot, err = setBoot(ctx, call, s, *a.Enable, condition(isUp))
		if err == nil {
			result.Changes, result.Comment = cmp.Or(boot.Changes, result.Changes), boot.Comment
		}
	}
	if err == nil && verb == service.Start && a.InitDelay > 0 {
		result.Comment += fmt.Sprintf("\nDelayed return for %v seconds", a.InitDelay)
	}
	return result, err
}

// leave is for a service that need not be started or stopped.
func (a *activityArgs) leave(ctx context.Context, call *module.Call, s service.Service, isUp bool) (*module.StateResult, error) {
	if a.Enable != nil {
		if enabled, err := isEnabled(ctx, s); err != nil || enabled != *a.Enable {
			return setBoot(ctx, call, s, *a.Enable, asDesired)
		}
	}
	return module.Unchanged("The service %s is already %s", a.Name, condition(isUp)), nil
}

// toggle starts or stops the service, and checks that it stays so.
func (a *activityArgs) toggle(ctx context.Context, call *module.Call, s service.Service, verb service.Verb) (*module.StateResult, bool, error) {
	if err := a.do(ctx, s, verb); err != nil {
		return nil, false, err
	}
	wanted := verb == service.Start
	if !a.NoBlock { // a job that is only queued has no outcome yet
		if isUp, err := ask(ctx, call.Host(), a.Name, a.Signature, isRunning); err != nil || isUp != wanted {
			return &module.StateResult{Verdict: module.Failed, Comment: fmt.Sprintf(wordings[verb].failed, a.Name)}, isUp, err
		}
	}
	return &module.StateResult{Changes: value.DictOf(a.Name, wanted), Comment: fmt.Sprintf(wordings[verb].done, a.Name)}, wanted, nil
}

func (a *activityArgs) do(ctx context.Context, s service.Service, verb service.Verb) error {
	if err := s.Do(ctx, verb); err != nil {
		return err
	}
	return delay.Sleep(ctx, time.Duration(a.InitDelay*float64(time.Second)))
}

type watchArgs struct {
	activityArgs
	Function    string `arg:"sfun" doc:"The watcher's function: running or dead."`
	Reload      bool   `arg:"reload" doc:"Reload the service, rather than restart it."`
	Force       bool   `arg:"force" doc:"With reload, restart a service that cannot be reloaded."`
	FullRestart bool   `arg:"full_restart" doc:"The same as a restart, under systemd, OpenRC and System V's init."`
}

// verb returns what a change calls for, or "".
func (a *watchArgs) verb(isUp bool) service.Verb {
	switch {
	case a.Function == "dead" && !isUp:
		return ""
	case a.Function == "dead":
		return service.Stop
	case !isUp:
		return service.Start
	case a.Reload && a.Force:
		return service.ForceReload
	case a.Reload:
		return service.Reload
	}
	return service.Restart
}

func modWatch(ctx context.Context, call *module.Call, args *watchArgs) (*module.StateResult, error) {
	if args.Function != "running" && args.Function != "dead" {
		return nil, fmt.Errorf("Unable to trigger watch for service.%s", args.Function)
	}
	if service.IsDormant(call.Host()) {
		return module.Unchanged("Running in OFFLINE mode. Nothing to do"), nil
	}
	s, err := args.open(ctx, call.Host(), args.Signature, service.Goal{Run: service.Restart})
	if err != nil {
		return nil, err
	}
	isUp, err := isRunning(ctx, s)
	verb := args.verb(isUp)
	switch {
	case err != nil:
		return nil, err
	case verb == "":
		return module.Unchanged("Service is already stopped"), nil
	case call.Check:
		return &module.StateResult{Verdict: module.Pending, Comment: "Service is set to be " + wordings[verb].participle}, nil
	case verb == service.Start:
		// It may be starting with the old configuration, or its script may not know that it runs.
		_ = s.Do(ctx, service.Stop)
	}
	if err := args.do(ctx, s, verb); err != nil {
		return nil, err
	}
	return &module.StateResult{Changes: value.DictOf(args.Name, true), Comment: "Service " + wordings[verb].participle}, nil
}
