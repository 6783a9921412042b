// Package reactor starts work when an event matches, as Salt's reactor files say.
// An event is data: it can fill in a value of a file, and can add nothing to it.
package reactor

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/pillar"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/operations"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/ratelimit"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	// User is who the history says has started a reaction.
	User      = "reactor"
	cursorRow = "reactor.cursor"
	// One file may react to one host this often in a second, after a burst. That bounds a loop through a host too.
	hostRate = 2
	// Past this many in a second for all hosts together, after a burst, events wait in the history.
	fleetRate = 50
	// maxDepth bounds a chain of jobs that each react to the one before.
	maxDepth = 5
)

// Rule is one file, and the events that it is rendered for.
type Rule struct {
	tag, written string
	compiler     *pillar.Compiler
	env, name    string
	byHost       *ratelimit.Table
	pace         *rate.Limiter
}

// Rules reads the setting `reactor` of a configuration file. A file is in file_roots if it begins with salt://.
func Rules(listed []any, configFile string, files roots.Roots, burst int) (rules []*Rule, err error) {
	if burst < 1 {
		return nil, fmt.Errorf("%s: reactor_burst must be at least 1", configFile)
	}
	for _, entry := range listed {
		byTag, isDict := entry.(*value.Dict)
		if !isDict {
			return nil, fmt.Errorf("%s: each entry of reactor must be `TAG: [FILE, ...]`", configFile)
		}
		for tag, named := range byTag.Fields() {
			paths := value.AsList(named)
			for _, path := range paths {
				rule := &Rule{tag: tag, written: value.Str(path), compiler: &pillar.Compiler{Roots: files, Functions: builtin.Shared()}}
				rule.byHost = ratelimit.New(burst, time.Second/hostRate)
				rule.pace = rate.NewLimiter(fleetRate, burst)
				if name, isServed := strings.CutPrefix(rule.written, "salt://"); isServed {
					rule.name, rule.env, _ = strings.Cut(name, "?saltenv=")
				} else {
					whole := conf.Beside(configFile, rule.written)
					rule.name = filepath.Base(whole)
					rule.compiler.Roots = roots.Roots{roots.Base: {filepath.Dir(whole)}}
				}
				file, err := rule.compiler.Roots.Open(rule.env, rule.name)
				if err != nil {
					return nil, byTag.PositionOf(tag).Errorf("the reactor's file %s: %w", rule.written, err)
				}
				file.Close()
				rules = append(rules, rule)
			}
		}
	}
	return rules, nil
}

// Reactor works with a server's parts.
type Reactor struct {
	Rules []*Rule
	Store *store.Store
	Actor *operations.Actor
	Fleet *fleet.Fleet
	Jobs  *jobs.Manager
	Plays *playbooks.Player
	Log   *slog.Logger

	at position
}

// position is how far the reactor has got. Under other rules it does not count,
// or they would react to what happened before they were written.
type position struct {
	Cursor string `json:"cursor"`
	Rules  string `json:"rules"`
}

// Open finds where to go on. Nothing that happens after it is missed.
func (r *Reactor) Open(ctx context.Context) error {
	var all string
	for _, rule := range r.Rules {
		all += rule.tag + "\x00" + rule.written + "\x00"
	}
	if _, err := r.Store.Get(ctx, cursorRow, &r.at); err != nil || r.at.Rules == trust.Digest(all) {
		return err
	}
	if r.at.Rules != "" && r.at.Rules != trust.Digest("") {
		const warning = "the reactor's rules have changed, so it reacts only to events from now on; `drover events --replay --after` shows the earlier ones"
		r.Log.Warn(warning, "after", r.at.Cursor)
	}
	r.at.Rules = trust.Digest(all)
	err := r.Actor.Follow(ctx, api.EventQuery{NoFollow: true}, func(batch []api.Event) error {
		r.at.Cursor = batch[len(batch)-1].Cursor
		return nil
	})
	if err != nil {
		return err
	}
	return r.Store.Put(ctx, cursorRow, r.at)
}

// Run reacts until ctx ends.
func (r *Reactor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		err := r.Actor.Follow(ctx, api.EventQuery{After: r.at.Cursor}, func(batch []api.Event) error {
			for _, e := range batch {
				if err := r.react(ctx, &e); err != nil {
					return err
				}
			}
			return nil
		})
		if delay.Sleep(ctx, time.Second) == nil {
			r.Log.Error("the reactor waits for the store", "reason", err)
		}
	}
}

// react starts each job exactly once, since the job's id comes from the event. Other
// reactions have no id, so they run only after the event is recorded as seen.
func (r *Reactor) react(ctx context.Context, e *api.Event) error {
	var afterwards []*reaction
	reacted := false
	for _, rule := range r.Rules {
		if e.Tag == "" || !match.Glob(rule.tag, e.Tag) {
			continue
		}
		reactions, err := rule.render(ctx, e)
		r.logFailure(rule, e, err)
		if len(reactions) == 0 || !r.admits(ctx, rule, e) {
			continue
		}
		for _, reaction := range reactions {
			reacted = true
			if reaction.kind == "local" {
				r.logFailure(rule, e, r.startJob(ctx, reaction))
			} else {
				afterwards = append(afterwards, reaction)
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if reacted {
		if err := r.Store.Put(ctx, cursorRow, position{e.Cursor, r.at.Rules}); err != nil {
			return err
		}
	}
	r.at.Cursor = e.Cursor
	for _, reaction := range afterwards {
		r.logFailure(reaction.rule, e, r.perform(ctx, reaction))
	}
	return nil
}

func (r *Reactor) logFailure(rule *Rule, e *api.Event, err error) {
	if err != nil {
		r.Log.Error("a reaction failed", "file", rule.written, "tag", e.Tag, "reason", err)
	}
}

// admits is asked only about an event that a rule has reactions to. It logs each one that it passes over.
func (r *Reactor) admits(ctx context.Context, rule *Rule, e *api.Event) bool {
	if depthOf(e) >= maxDepth {
		r.Log.Warn(fmt.Sprintf("a loop of reactions is cut after %d jobs", maxDepth), "file", rule.written, "tag", e.Tag)
		return false
	}
	// By host, so that one that floods costs only its own events, and a whole fleet that starts at once loses none.
	host := e.Data.Text("id")
	if rule.byHost.Take(host) > 0 {
		r.Log.Error(fmt.Sprintf("an event is passed over: a file reacts to its source more than %d times a second; reactor_burst allows more", hostRate),
			"file", rule.written, "tag", e.Tag, "id", host, "cursor", e.Cursor)
		return false
	}
	return rule.pace.Wait(ctx) == nil // or else the next term sees the event again
}

// depthOf counts the reactions that led to an event of a job.
func depthOf(e *api.Event) (depth int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(e.Tag, "salt/job/"), "reaction%d-", &depth) // 0 for any other
	return depth
}
