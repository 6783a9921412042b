package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"example.com/drover/internal/agent/backlog"
	"example.com/drover/internal/agent/beacon"
	"example.com/drover/internal/agent/localbus"
	"example.com/drover/internal/agent/schedule"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/saltutil/beacons"
	"example.com/drover/internal/module/saltutil/entrylist"
	"example.com/drover/internal/module/saltutil/schedules"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// playGrace is how long after a play the kernel may still report the changes that it made.
const playGrace = 250 * time.Millisecond

// automation holds what the daemon does by itself, even without a server: the schedule, beacons and local events.
type automation struct {
	host      *Host
	bus       *localbus.Bus
	backlog   *backlog.Backlog
	scheduler *schedule.Scheduler
	beacons   *beacon.Set

	mu      sync.Mutex
	lastRun time.Time
	// welcome is the latest; nil until the agent has connected.
	welcome *link.Welcome
}

func openAutomation(h *Host, bus *localbus.Bus) (a *automation, err error) {
	a = &automation{host: h, bus: bus}
	if h.config.sharedDir == "" {
		h.config.family.first = a
	}
	dir, config, log := h.config.Dir, h.config.Raw, h.config.Log
	a.backlog, err = backlog.Open(filepath.Join(dir, "backlog"), log)
	if err != nil {
		return nil, err
	}
	scheduling := schedule.Options{Dir: dir, Config: config, Log: log, Check: h.checkScheduled, Run: a.runScheduled, Clock: localTime}
	a.scheduler, err = schedule.Open(scheduling)
	if err != nil {
		return nil, err
	}
	a.beacons, err = beacon.Open(beacon.Options{Dir: dir, Config: config, Log: log, Call: h.valueOf, Playing: h.config.family.plays.any,
		Raise: func(tag string, data *value.Dict) error { return a.raise(link.BeaconPrefix(h.id)+tag, data) },
	})
	return a, err
}

// start runs the automation until ctx ends. Call stop after the jobs have ended, since their results
// go to the backlog.
func (a *automation) start(ctx context.Context) (stop func()) {
	var running sync.WaitGroup
	events := a.bus.Follow(ctx)
	running.Go(func() { a.handleRefreshes(ctx, events) })
	running.Go(func() { a.backlog.Run(ctx, a.deliver) })
	a.scheduler.Start(ctx)
	a.beacons.Start(ctx)
	awaitSocket, err := a.bus.Listen(ctx, a.host.config.Dir, a.serve)
	if err != nil {
		a.host.config.Log.Error("programs on this host cannot reach the agent", "reason", err)
	} else {
		running.Go(awaitSocket)
	}
	return func() {
		running.Wait()
		a.scheduler.Stop()
		a.beacons.Wait()
		a.backlog.Flush()
	}
}

func (a *automation) deliver(ctx context.Context, ask *link.Ask) error {
	err := a.reporter().ask(ctx, ask, nil)
	if errors.Is(err, errNotConnected) {
		return backlog.ErrOffline
	}
	return err
}

// reporter is the host whose server gets the events and scheduled results.
func (a *automation) reporter() *Host {
	family := a.host.config.family
	if inUse := family.inUse.Load(); inUse != nil && a == family.first {
		return inUse
	}
	return a.host
}

// connected is called once the server can be asked.
func (a *automation) connected(welcome *link.Welcome) {
	a.mu.Lock()
	a.welcome = welcome
	a.mu.Unlock()
	if family := a.host.config.family; family.turn != nil {
		family.inUse.Store(a.host)
		family.first.backlog.Wake()
	}
	a.backlog.Wake()
	if !welcome.Pillar {
		a.adopt(nil)
	}
}

// adopt takes the schedule and the beacons of a new pillar. a is nil outside the daemon.
func (a *automation) adopt(pillar *value.Dict) {
	if a != nil {
		a.scheduler.Roster.SetPillar(pillar)
		if a.host.config.Device == nil { // a beacon would watch the proxy's own machine
			a.beacons.Roster.SetPillar(pillar)
		}
	}
}

var (
	_ schedules.Owner = (*Host)(nil)
	_ beacons.Owner   = (*Host)(nil)
)

// Scheduler implements schedules.Owner.
func (h *Host) Scheduler() schedules.Scheduler {
	if h.automation == nil {
		return nil
	}
	return h.automation.scheduler
}

// Beacons implements beacons.Owner.
func (h *Host) Beacons() *entrylist.Roster {
	if h.automation == nil {
		return nil
	}
	return h.automation.beacons.Roster
}

// BeaconKinds implements beacons.Owner.
func (*Host) BeaconKinds() []string { return beacon.Kinds() }

// valueOf runs one of Salt's functions at once, as the daemon's own user.
func (h *Host) valueOf(ctx context.Context, function string, args ...any) (any, error) {
	bound, err := h.bind(&job.Call{Function: function, Args: value.NewList(args...)})
	if err != nil {
		return nil, err
	}
	result, err := h.executor.Call(ctx, &wire.Call{Function: function, Args: bound}, wire.Streams{})
	if err == nil && result.Get("return") == nil {
		err = fmt.Errorf("%s: %s", function, result.Text("msg"))
	}
	return result.Get("return"), err
}

// plays counts the plays that are running on the host, from any of its servers.
type plays struct {
	mu    sync.Mutex
	count int
	ended time.Time
}

func (p *plays) begin() (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.count--
		p.ended = time.Now()
	}
}

func (p *plays) any() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count > 0 || time.Since(p.ended) < playGrace
}

// localTime follows a change of the host's time zone, which time.Now does not.
func localTime() time.Time { return time.Now().In(process.Inherit(nil).Zone()) }
