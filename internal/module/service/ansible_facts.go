package service

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/service"
)

// maxStatusCommands bounds the status commands that run at once.
const maxStatusCommands = 8

type serviceFact struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Status string `json:"status,omitempty"`
	Source string `json:"source"`
}

func runFacts(ctx context.Context, h resource.Host, _ *struct{}) (*module.Result, error) {
	var scripts, units []*serviceFact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		scripts, err = scriptFacts(ctx, h)
		return err
	})
	if service.RunsSystemd(h) {
		group.Go(func() (err error) {
			units, err = unitFacts(ctx, h)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	services := map[string]*serviceFact{}
	for _, fact := range append(scripts, units...) {
		services[fact.Name] = fact
	}
	if len(services) == 0 {
		return &module.Result{Skipped: true, Msg: "Failed to find any services. This can be due to privileges or some other configuration issue."}, nil
	}
	return &module.Result{Facts: value.DictOf("services", services)}, nil
}

func scriptFacts(ctx context.Context, h resource.Host) (facts []*serviceFact, err error) {
	var group errgroup.Group
	group.SetLimit(maxStatusCommands)
	openRC := service.HasOpenRC(h)
	for _, script := range service.Scripts(h) {
		fact := &serviceFact{Name: script.Name(), State: "stopped", Source: "sysv"}
		facts = append(facts, fact)
		up := "running"
		if openRC {
			fact.Source, up = "openrc", "started"
		}
		group.Go(func() error {
			// One broken script must not hide the other services.
			if activity, _ := script.Activity(ctx); activity == service.Running {
				fact.State = up
			}
			return context.Cause(ctx)
		})
	}
	return facts, group.Wait()
}

func unitFacts(ctx context.Context, h resource.Host) (facts []*serviceFact, err error) {
	loaded, err := service.LoadedUnits(ctx, h)
	if err != nil {
		return nil, err
	}
	files, err := service.UnitFiles(ctx, h)
	if err != nil {
		return nil, err
	}
	byName := map[string]*serviceFact{}
	for _, unit := range loaded {
		fact := &serviceFact{Name: unit.Name, State: "stopped", Status: unit.Active, Source: "systemd"}
		if isBad(unit.Load) {
			fact.Status = unit.Load
		}
		if unit.Detail == "running" {
			fact.State = "running"
		}
		facts = append(facts, fact)
		byName[fact.Name] = fact
	}
	var unloaded []string
	for _, file := range files {
		if byName[file.Name] == nil {
			byName[file.Name] = &serviceFact{Name: file.Name, State: "unknown", Source: "systemd"}
			facts = append(facts, byName[file.Name])
			if !strings.HasSuffix(file.Name, "@.service") {
				unloaded = append(unloaded, file.Name)
			}
		}
		if fact := byName[file.Name]; !isBad(fact.Status) {
			fact.Status = file.State
		}
	}
	states, err := service.ActiveStates(ctx, h, unloaded)
	for i, state := range states {
		byName[unloaded[i]].State = state
	}
	return facts, err
}

func isBad(state string) bool { return state == "not-found" || state == "masked" || state == "failed" }
