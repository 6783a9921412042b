// Package service starts, stops and enables services, under systemd, OpenRC or System V's init scripts.
package service

import (
	"context"
	"fmt"
	"os"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// The properties of a service. Their values are booleans.
const (
	// RunningProperty is true both before and after a restart or reload.
	RunningProperty resource.Property = "running"
	EnabledProperty resource.Property = "enabled"
	MaskedProperty  resource.Property = "masked"
)

// Service is one service, under any manager.
type Service interface {
	Name() string
	Exists(context.Context) (bool, error)
	Activity(context.Context) (Activity, error)
	Boot(context.Context) (Boot, error)
	Masked(context.Context) (bool, error)
	// Do acts even in a dry run.
	Do(context.Context, Verb) error
}

// Activity says whether a service runs.
type Activity int

// The activities.
const (
	Stopped Activity = iota
	Starting
	Running
	Stopping
	// Unknown means that no manager is running, as when an image is built.
	Unknown
)

// Boot says whether a service starts at boot.
type Boot int

// The answers.
const (
	Disabled Boot = iota
	Enabled
	// Unlinked means that systemd calls it enabled, but it has no permanent link of its own. It is
	// enabled only at runtime, or is an alias.
	Unlinked
)

// Verb is something that a manager can do to a service.
type Verb string

// The verbs, as systemctl spells them.
const (
	Start   Verb = "start"
	Stop    Verb = "stop"
	Restart Verb = "restart"
	Reload  Verb = "reload"
	// ForceReload reloads a service that can be, and restarts any other.
	ForceReload Verb = "force-reload"
	Enable      Verb = "enable"
	Disable     Verb = "disable"
	Mask        Verb = "mask"
	Unmask      Verb = "unmask"
)

// Goal is what is wanted of a service. What is nil or empty is left as it is.
type Goal struct {
	// Run is Start, Stop, Restart, Reload or ForceReload. The last three start a service that is stopped.
	Run             Verb
	Enabled, Masked *bool
}

// RunsSystemd reports whether systemd manages the host.
func RunsSystemd(h resource.Host) bool {
	_, err := os.Stat(h.Root + "/run/systemd/system")
	return err == nil && h.Has("systemctl")
}

// HasOpenRC reports whether OpenRC is installed.
func HasOpenRC(h resource.Host) bool { return h.Has("rc-service") && h.Has("rc-update") }

// Find returns a service under the host's own manager. It need not exist.
func Find(h resource.Host, name string, options UnitOptions) (Service, error) {
	if RunsSystemd(h) {
		return NewUnit(h, name, options), nil
	}
	return NewScript(h, name, ScriptOptions{OpenRC: HasOpenRC(h)})
}

// Ensure brings a service to a goal.
func Ensure(ctx context.Context, h resource.Host, s Service, goal Goal) (resource.Changes, error) {
	e := &ensuring{host: h, service: s, goal: goal}
	for _, step := range []func(context.Context) error{e.mask, e.enable, e.run} {
		if err := step(ctx); err != nil {
			return e.changes, err
		}
	}
	return e.changes, nil
}

type ensuring struct {
	host    resource.Host
	service Service
	goal    Goal
	changes resource.Changes
}

func (e *ensuring) do(ctx context.Context, verb Verb, property resource.Property, old, wanted bool) error {
	change := resource.Change{Subject: e.service.Name(), Property: property, Old: old, New: wanted}
	return e.changes.Apply(e.host, change, func() error { return e.service.Do(ctx, verb) })
}

func (e *ensuring) mask(ctx context.Context) error {
	if e.goal.Masked == nil {
		return nil
	}
	masked, err := e.service.Masked(ctx)
	switch {
	case err != nil || masked == *e.goal.Masked:
		return err
	case masked:
		return e.do(ctx, Unmask, MaskedProperty, true, false)
	}
	return e.do(ctx, Mask, MaskedProperty, false, true)
}

func (e *ensuring) enable(ctx context.Context) error {
	if e.goal.Enabled == nil {
		return nil
	}
	if err := CheckExists(ctx, e.service); err != nil {
		return err
	}
	boot, err := e.service.Boot(ctx)
	switch enabled := boot == Enabled; {
	case err != nil || enabled == *e.goal.Enabled:
		return err
	case enabled:
		return e.do(ctx, Disable, EnabledProperty, true, false)
	}
	return e.do(ctx, Enable, EnabledProperty, false, true)
}

func (e *ensuring) run(ctx context.Context) error {
	if e.goal.Run == "" {
		return nil
	}
	activity, err := e.service.Activity(ctx)
	if err != nil {
		return err
	}
	if activity == Unknown {
		e.host.Warn("Target is a chroot or systemd is offline. This can lead to false positives or prevent the init system tools from working.")
		return nil
	}
	if err := CheckExists(ctx, e.service); err != nil {
		return err
	}
	isUp := activity == Running || activity == Starting
	switch {
	case e.goal.Run == Stop && activity == Stopped, e.goal.Run == Start && isUp:
		return nil
	case e.goal.Run == Stop:
		return e.do(ctx, Stop, RunningProperty, true, false)
	case isUp:
		return e.do(ctx, e.goal.Run, RunningProperty, true, true)
	}
	return e.do(ctx, Start, RunningProperty, false, true)
}

// CheckExists returns an error for a service that does not exist. Playbooks match on its wording.
func CheckExists(ctx context.Context, s Service) error {
	exists, err := s.Exists(ctx)
	if err == nil && !exists {
		return fmt.Errorf("Could not find the requested service %s: host", s.Name())
	}
	return err
}

func unableTo(verb Verb, name string, output process.Output) error {
	return fmt.Errorf("Unable to %s service %s: %s", verb, name, output.Stdout+output.Stderr)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
