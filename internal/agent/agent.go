// Package agent is the daemon on a managed host. It stays connected to its
// server, runs each job at most once, and keeps each return until it is stored.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/drover/internal/agent/localbus"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/link/dial"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/returner"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

const (
	// refreshInterval is how often the clock is read, and the grains are collected.
	refreshInterval = 5 * time.Minute
)

// Agent is a daemon that is ready to run.
type Agent struct {
	log       *slog.Logger
	member    *membership
	host      *Host
	jobs      *jobs
	clock     serverClock
	release   func()
	returners *returner.Group
	bus       *localbus.Bus
	fleet     atomic.Int64 // the size that the server last gave

	mu      sync.Mutex
	current *connection // nil unless it is connected and accepted
}

// Open claims the agent's folder, and makes its key if it has none.
func Open(ctx context.Context, config *Config) (a *Agent, err error) {
	release, err := statefile.Claim(config.Dir, 0o700)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	a = &Agent{log: config.Log, bus: new(localbus.Bus), release: release}
	var hasRun bool
	a.member, hasRun, err = loadMembership(config)
	if err != nil {
		return nil, err
	}
	if m := a.member; m.Redundant || m.Pin != "" && !config.family.claim(m, m.Pin) {
		return nil, errSameServer
	}
	if len(a.member.Servers) == 0 {
		const hint = "give --join with a token from `drover keys token`, or --server with --pin, or set master and master_finger in the configuration"
		return nil, errors.New("no server is known: " + hint)
	}
	if a.member.Pin == "" && !config.TrustFirst {
		return nil, fmt.Errorf("%s is not trusted: %w. Give --join with a token from `drover keys token`, "+
			"or set master_finger (--pin) to what `drover keys pin` shows on the server. "+
			"On a network that you trust, trust_first_server: true (--trust-first-server) pins whichever server answers first",
			strings.Join(a.member.Servers, ", "), dial.ErrNoPin)
	}
	if err := a.member.save(); err != nil {
		return nil, err
	}
	a.host, err = NewHost(ctx, config, a.member.ID, a)
	if err != nil {
		return nil, err
	}
	if err := a.openReturners(ctx); err != nil {
		return nil, err
	}
	a.jobs, err = openJobs(config, a.host, &a.clock, hasRun)
	if err != nil {
		return nil, err
	}
	a.host.jobs = a.jobs
	a.host.automation, err = openAutomation(a.host, a.bus)
	if err != nil {
		a.jobs.close()
		return nil, err
	}
	return a, nil
}

// Run connects and reconnects until ctx ends. It then stops the running jobs, and releases the folder.
func (a *Agent) Run(ctx context.Context) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	defer a.release()
	defer a.host.Close()
	stopAutomation := a.host.automation.start(ctx)
	defer stopAutomation()
	defer a.jobs.close()
	awaitExtensions := a.startExtensions(ctx)
	defer awaitExtensions()
	a.log.Info("starting", "id", a.member.ID, "fingerprint", link.Fingerprint(a.member.publicKey()))
	awaitSiblings := a.startSiblings(ctx)
	defer awaitSiblings()
	var lastFailure string
	for pause := firstPause; ; pause *= 2 {
		began := time.Now()
		state, err := a.converse(ctx)
		switch {
		case ctx.Err() != nil:
			a.log.Info("stopping")
			return
		case errors.Is(err, errSameServer):
			end()
			return
		case state == link.Rejected || state == link.Denied:
			pause = refusedPause
		case state != "":
			a.log.Warn("the connection was lost", "reason", err)
			pause, lastFailure = firstPause, ""
		default:
			if err.Error() != lastFailure {
				a.log.Warn("cannot connect; trying again until it works", "reason", err)
			}
			pause = afterFailure(pause, time.Since(began), int(a.fleet.Load()))
			lastFailure = err.Error()
		}
		_ = delay.Sleep(ctx, pause/2+rand.N(pause/2)) // jitter, so that a fleet does not reconnect all at once
	}
}

// converse serves one connection until it ends, and returns the key's last state.
func (a *Agent) converse(ctx context.Context) (link.KeyState, error) {
	if turn := a.host.config.family.turn; turn != nil {
		leave, err := wire.Enter(ctx, turn)
		if err != nil {
			return "", err
		}
		defer leave()
	}
	talk := &conversation{Agent: a, ctx: ctx}
	c, err := a.member.connect(ctx, func(c *connection) link.Handler {
		talk.connection = c
		return talk
	})
	if err != nil {
		return "", err
	}
	defer a.setCurrent(nil)
	talk.sendHello()
	unanswered := time.After(2 * link.HandshakeTimeout)
	refresh := time.NewTicker(refreshInterval)
	defer refresh.Stop()
	for {
		select {
		case <-unanswered:
			if talk.keyState() == "" {
				c.End(errors.New("the server does not answer"))
			}
		case <-refresh.C:
			if talk.keyState() == link.Accepted {
				talk.sendHello()
				go a.try("collect the grains", func() error { return a.host.RefreshGrains(ctx) })
			}
		case <-c.Ended():
			return talk.keyState(), c.Err()
		case <-ctx.Done():
			a.jobs.stopAll() // while their returns can still be sent
			c.End(ctx.Err())
			return talk.keyState(), ctx.Err()
		}
	}
}

func (a *Agent) setCurrent(c *connection) {
	a.mu.Lock()
	a.current = c
	a.mu.Unlock()
	a.jobs.outbox.use(c)
}

func (a *Agent) try(what string, work func() error) {
	if err := work(); err != nil && !errors.Is(err, context.Canceled) {
		a.log.Warn("cannot "+what, "reason", err)
	}
}
