package state

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
	"example.com/drover/internal/sys/delay"
)

// performer calls states, with the arguments that any of them may have: conditions, retries and the like.
type performer struct {
	states  *module.Registry
	session *sls.Session
	// call has Check set for a dry run.
	call   *module.Call
	memory *sync.Map
}

func failure(err error) *module.StateResult {
	return &module.StateResult{Verdict: module.Failed, Comment: err.Error()}
}

// perform calls a state whose requisites are met. If a state that it watches has changed, and
// it changes nothing itself, its module's mod_watch is called too.
func (p performer) perform(ctx context.Context, c *chunk, triggers []*module.Declared) (result *module.StateResult) {
	defer recoverInto(&result, c.function())
	result = p.withRetries(ctx, c, nil)
	if watching := len(triggers) > 0 && p.states.Find(c.Module+".mod_watch") != nil; watching && result.Changes.Len() == 0 && !result.SkipWatch {
		result = p.withRetries(ctx, c.modWatch(), triggers)
	}
	if err := p.reload(ctx, c); err != nil {
		result.Verdict, result.Comment = module.Failed, result.Comment+"\n"+err.Error()
	}
	return result
}

// modWatch returns the chunk that calls mod_watch for this one.
func (c *chunk) modWatch() *chunk {
	watching := &chunk{Declared: c.Declared, at: c.at}
	watching.Function, watching.Args = "mod_watch", c.Args.Clone()
	watching.Args.Set("sfun", c.Function)
	return watching
}

func (p performer) reload(ctx context.Context, c *chunk) error {
	if value.Truthy(c.Args.Get("reload_grains")) {
		if err := p.session.RefreshGrains(ctx); err != nil {
			return fmt.Errorf("reload_grains: %w", err)
		}
	}
	if value.Truthy(c.Args.Get("reload_modules")) || value.Truthy(c.Args.Get("force_reload_modules")) {
		if err := p.session.RefreshModules(); err != nil {
			return fmt.Errorf("reload_modules: %w", err)
		}
	}
	if value.Truthy(c.Args.Get("reload_pillar")) {
		if err := p.session.ReloadPillar(ctx); err != nil {
			return fmt.Errorf("reload_pillar: %w", err)
		}
	}
	return nil
}

// retryPolicy is the argument `retry`.
type retryPolicy struct {
	Attempts int     `arg:"attempts" default:"2"`
	Until    bool    `arg:"until" default:"true"`
	Interval float64 `arg:"interval" default:"30"`
	Splay    float64 `arg:"splay"`
}

func retryPolicyOf(c *chunk) (retryPolicy, error) {
	given := c.Args.Get("retry")
	policy := retryPolicy{Attempts: 1}
	settings, isDict := given.(*value.Dict)
	if !isDict && !value.Truthy(given) {
		return policy, nil
	}
	if err := schema.Decode("retry", settings, &policy); err != nil {
		return policy, c.Args.PositionOf("retry").Errorf("%w", err)
	}
	return policy, nil
}

func (p performer) withRetries(ctx context.Context, c *chunk, triggers []*module.Declared) *module.StateResult {
	policy, err := retryPolicyOf(c)
	if err != nil {
		return failure(err)
	}
	var history string
	for attempt := 1; ; attempt++ {
		result := p.once(ctx, c, triggers)
		verdict, comment := verdictValue(result.Verdict), result.Comment
		result.Comment = history + comment
		if p.call.Check && value.Truthy(c.Args.Get("retry")) {
			result.Comment += fmt.Sprintf("  The state would be retried every %v seconds (with a splay of up to %v seconds) "+
				"a maximum of %d times or until a result of %s is returned", policy.Interval, policy.Splay, policy.Attempts, value.Str(policy.Until))
		}
		if attempt >= policy.Attempts || verdict == policy.Until || p.call.Check {
			return result
		}
		history += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n", attempt, value.Str(verdict), comment)
		pause := policy.Interval + rand.Float64()*policy.Splay
		if delay.Sleep(ctx, time.Duration(pause*float64(time.Second))) != nil {
			return result
		}
	}
}

func (p performer) once(ctx context.Context, c *chunk, triggers []*module.Declared) *module.StateResult {
	m := p.states.Find(c.function())
	if m == nil {
		return failure(fmt.Errorf("State '%s' was not found in SLS '%s'\nReason: '%[1]s' is not available.\n", c.function(), c.SLS))
	}
	call := p.call.Fork()
	call.State = &module.StateCall{Declared: &c.Declared, RequiredFiles: c.requiredFiles(), Triggers: triggers, Memory: p.memory}
	call.Env = call.State.Environment(call.Env)
	if err := checkGlobals(m, c); err != nil {
		return failure(err)
	}
	checks := newChecks(call, c)
	skipped, err := checks.skip(ctx)
	if err != nil {
		return failure(err)
	} else if skipped != nil {
		return skipped
	}
	args, err := checks.fillSlots(ctx, c.Args)
	if err != nil {
		return failure(err)
	}
	result := runState(ctx, m, call, args.(*value.Dict))
	result.Warnings = append(result.Warnings, checks.warnings...)
	if c.Args.Get("check_cmd") != nil && !m.Declares("check_cmd") {
		checks.verify(ctx, result)
	}
	return result
}
