package taskexec

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
)

// isGatherFacts tells gather_facts from setup, which is the same built-in module.
func isGatherFacts(name string) bool { return module.ShortName(name) == "gather_facts" }

// gatherFacts runs the modules that facts_modules names, in order, and merges their facts.
func (c *call) gatherFacts(ctx context.Context, request *action.Request) (*value.Dict, error) {
	names, err := c.factsModules()
	if err != nil {
		return nil, err
	}
	if len(names) == 1 && names[0] == "setup" {
		return c.found.perform(ctx, request)
	}
	var facts any = value.NewDict(0)
	failures, warnings := value.NewDict(0), value.NewList()
	for _, name := range names {
		result, err := c.runFactsModule(ctx, *request, name)
		if wire.CodeOf(err) != "" {
			return nil, err
		}
		if err != nil {
			result = value.DictOf("failed", true, "msg", err.Error())
		}
		if value.Truthy(result.Get("failed")) {
			failures.Set(name, result)
		} else if found := result.Dict("ansible_facts"); found != nil {
			facts = value.Merged(facts, found)
		}
		more, _ := value.Items(result.Get("warnings"))
		warnings.Items = append(warnings.Items, more...)
	}
	merged := value.DictOf("ansible_facts", facts)
	if len(warnings.Items) > 0 {
		merged.Set("warnings", warnings)
	}
	if failures.Len() > 0 {
		merged.Set("failed_modules", failures)
		return merged, fmt.Errorf("The following modules failed to execute: %s", strings.Join(Flatten(value.NewList(failures.Keys()...)), ", "))
	}
	return merged, nil
}

func (c *call) factsModules() ([]string, error) {
	chosen, found, err := c.settings.Eval.Var("ansible_facts_modules")
	if !found {
		chosen = value.Strings(c.runner.Config.FactsModules)
	}
	var names []string
	for name := range strings.SplitSeq(strings.Join(Flatten(chosen), ","), ",") {
		name = strings.TrimSpace(name)
		switch name {
		case "":
		case "smart":
			names = append(names, "setup")
		default:
			names = append(names, name)
		}
	}
	return names, err
}

func (c *call) runFactsModule(ctx context.Context, request action.Request, name string) (*value.Dict, error) {
	found, err := c.runner.Catalogue.Find(name, &c.Task.Frame, c.scope.BaseDir())
	if err != nil {
		return nil, err
	}
	request.Module = name
	if found.Builtin != c.found.Builtin {
		request.Args, err = c.factsArguments(found, name)
		if err != nil {
			return nil, err
		}
	}
	return found.perform(ctx, &request)
}

// factsArguments returns those of a module other than setup: its own defaults, and none of setup's options.
func (c *call) factsArguments(found Found, name string) (*value.Dict, error) {
	task := *c.Task
	task.Module = name
	job := *c.Job
	job.Task = &task
	other := &call{step: c.runner.newStep(c.ctx, &job, c.scope), found: found}
	args, err := other.arguments(name)
	if err != nil {
		return nil, err
	}
	for _, option := range []string{"gather_subset", "gather_timeout", "filter", "fact_path", "parallel"} {
		if c.request.Args.Has(option) {
			args.Delete(option)
		}
	}
	return args, nil
}
