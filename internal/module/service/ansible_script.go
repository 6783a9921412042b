package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/service"
)

// script returns the named init script, with the task's arguments added to options.
func (a *scriptArgs) script(h resource.Host, name string, options service.ScriptOptions) (*service.Script, error) {
	arguments, err := words.Split(a.Arguments)
	if err != nil {
		return nil, fmt.Errorf("arguments: %w", err)
	}
	options.Arguments, options.Pattern = arguments, a.Pattern
	if a.Sleep != nil {
		options.Pause = new(time.Duration(*a.Sleep) * time.Second)
	}
	return service.NewScript(h, name, options)
}

func ensureScript(ctx context.Context, h resource.Host, script *service.Script, g goal) (changed bool, err error) {
	if g.State == "" && g.Enabled == nil {
		return false, errors.New("one of the following is required: state, enabled")
	}
	changes, err := service.Ensure(ctx, h, script, g.asGoal())
	return len(changes) > 0, err
}

type sysvinitArgs struct {
	Name string `arg:"name,required" alias:"service" doc:"The script in /etc/init.d."`
	goal
	scriptArgs
	Runlevels []string `arg:"runlevels" doc:"The runlevels to enable or disable it in, if not the script's own."`
	Daemonize bool     `arg:"daemonize" doc:"Detach the script from the session, as Drover always does."`
}

type sysvinitResult struct {
	module.Result
	Name   string                `json:"name"`
	Status map[string]stepResult `json:"status"`
}

type stepResult struct {
	Changed bool    `json:"changed"`
	RC      *int    `json:"rc"`
	Stdout  *string `json:"stdout"`
	Stderr  *string `json:"stderr"`
}

func runSysvinit(ctx context.Context, h resource.Host, args *sysvinitArgs) (*sysvinitResult, error) {
	if args.Sleep == nil {
		args.Sleep = new(1)
	}
	r := &sysvinitResult{Name: args.Name, Status: map[string]stepResult{}}
	step := func(name string, g goal) error {
		script, err := args.script(h, args.Name, service.ScriptOptions{Runlevels: args.Runlevels})
		if err != nil {
			return err
		}
		changed, err := ensureScript(ctx, h, script, g)
		if err != nil {
			return err
		}
		status := stepResult{Changed: changed}
		if last := script.Last; last != nil {
			status.RC = &last.ExitCode
			status.Stdout = &last.Stdout
			status.Stderr = &last.Stderr
		}
		r.Changed, r.Status[name] = r.Changed || changed, status
		return nil
	}
	if args.Enabled != nil || args.State == "" {
		if err := step("enabled", goal{Enabled: args.Enabled}); err != nil || args.State == "" {
			return r, err
		}
	}
	return r, step(args.State, goal{State: args.State})
}
