package args

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/job"
)

// Environment holds the values that a job passes in environment variables, or in the pillar of a state
// run. Secrets are usually passed that way, so these values are neither stored nor shown.
type Environment struct {
	secrets redact.Secrets
}

// HideEnvironment returns work with those values masked, and the values, which are nil if there are none.
func HideEnvironment(modules *module.Registry, work job.Work) (job.Work, *Environment) {
	hidden, found := new(Environment), len(work.Env) > 0
	if found {
		masked := make(map[string]string, len(work.Env))
		for name, text := range work.Env {
			hidden.secrets.Add(text)
			masked[name] = redact.Mask
		}
		work.Env = masked
	}
	work.Calls = slices.Clone(work.Calls)
	for i := range work.Calls {
		found = hidden.takeFrom(modules, &work.Calls[i]) || found
	}
	if !found {
		return work, nil
	}
	return work, hidden
}

// takeFrom masks the environment in a call's arguments, and reports whether there was one. It copies
// the arguments, because they are shared. It goes by the part of the name before the dot, so that
// nothing leaks from a misspelt function either, or from one that only a newer agent has.
func (e *Environment) takeFrom(modules *module.Registry, call *job.Call) (found bool) {
	switch family, _, _ := strings.Cut(module.ShortName(call.Function), "."); family {
	case "cmd":
		call.Kwargs, found = e.takeNamed(call.Kwargs, "env")
		at := -1
		if m := modules.Find(call.Function); m != nil {
			at = slices.Index(m.Positional, "env")
		}
		if given := call.Positional(); at >= 0 && at < len(given) && value.Truthy(given[at]) {
			call.Args = value.NewList(slices.Clone(given)...)
			found = true
			call.Args.Items[at] = e.take(given[at])
		}
	case "state":
		call.Kwargs, found = e.takeNamed(call.Kwargs, "pillar")
	case "schedule":
		for _, name := range []string{"job_kwargs", "kwargs"} {
			if masked, has := e.takeScheduled(call.Kwargs.Dict(name)); has {
				call.Kwargs = call.Kwargs.Clone()
				found = true
				call.Kwargs.Set(name, masked)
			}
		}
	}
	return found
}

// takeScheduled is for the arguments of a function that a schedule will call.
func (e *Environment) takeScheduled(kwargs *value.Dict) (*value.Dict, bool) {
	kwargs, hasEnv := e.takeNamed(kwargs, "env")
	kwargs, hasPillar := e.takeNamed(kwargs, "pillar")
	return kwargs, hasEnv || hasPillar
}

func (e *Environment) takeNamed(kwargs *value.Dict, name string) (*value.Dict, bool) {
	if !value.Truthy(kwargs.Get(name)) {
		return kwargs, false
	}
	masked := kwargs.Clone()
	masked.Set(name, e.take(kwargs.Get(name)))
	return masked, true
}

// take records the values in an `env` argument as secrets, and returns the argument with them masked.
func (e *Environment) take(env any) any {
	dicts, _ := module.Variables(env) // the host refuses what cannot be read
	for _, variables := range dicts {
		for _, v := range variables.Fields() {
			if v != nil {
				e.secrets.Add(value.Str(v))
			}
		}
	}
	return e.mask(env)
}

// mask keeps the names in a dict.
func (e *Environment) mask(v any) any {
	if variables, isDict := v.(*value.Dict); isDict {
		masked := value.NewDict(variables.Len())
		for name, item := range variables.All() {
			masked.Set(name, e.mask(item))
		}
		return masked
	}
	if items, isList := value.Items(v); isList {
		masked := value.NewList()
		for _, item := range items {
			masked.Append(e.mask(item))
		}
		return masked
	}
	// An error may quote text that the host cannot read.
	e.secrets.Add(value.Str(v))
	return redact.Mask
}

// Mask removes the recorded values, and those of a state run's pillar, from a return. If it finds any,
// it marks the return as withheld. e may be nil.
func (e *Environment) Mask(r *job.Return) {
	r.MaskStates()
	if e == nil {
		return
	}
	r.Message = e.secrets.Text(r.Message)
	r.Results = slices.Clone(r.Results)
	for i, result := range r.Results {
		r.Results[i] = result.Clone()
		for name, v := range result.Fields() {
			if masked := e.secrets.Value(v); value.Repr(masked) != value.Repr(v) {
				r.Results[i].Set(name, masked)
				r.Withheld = true
			}
		}
	}
}
