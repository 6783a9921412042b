package agent

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/protocol/trust"
)

// family is an agent of several independent servers. For each but the first it
// runs a sibling: an agent with a folder, pin, ledger and pillar of its own,
// since those servers share nothing.
type family struct {
	// started is set once startup_states have been begun.
	started atomic.Bool
	// turn, under master_type: failover, is held by the one that may connect.
	turn chan struct{}
	// pinned is closed once the first agent knows its server.
	pinned chan struct{}
	plays  plays
	// first has the configuration file's schedule and beacons, and the local bus.
	first *automation
	// inUse, under failover, is the last to have connected. It sends what first has to report.
	inUse atomic.Pointer[Host]

	mu   sync.Mutex
	pins map[string]*membership
}

var errSameServer = errors.New("this is another address of a server that the agent has already")

func newFamily(c *Config) *family {
	f := &family{pinned: make(chan struct{}), pins: map[string]*membership{}}
	if c.MasterType == "failover" {
		f.turn = make(chan struct{}, 1)
	}
	return f
}

// claim reports whether a server is m's to obey. Were it two siblings', a job could run twice.
func (f *family) claim(m *membership, pin string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.pins) == 0 {
		close(f.pinned)
	}
	if f.pins[pin] == nil {
		f.pins[pin] = m
	}
	return f.pins[pin] == m
}

// startSiblings returns the function that waits for them, once ctx has ended.
func (a *Agent) startSiblings(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	for _, config := range a.siblings() {
		running.Go(func() {
			select {
			case <-config.family.pinned:
			case <-ctx.Done():
				return
			}
			if sibling, err := Open(ctx, config); err == nil {
				sibling.Run(ctx)
			} else if !errors.Is(err, errSameServer) {
				a.log.Error("cannot obey a further server", "folder", config.Dir, "reason", err)
			}
		})
	}
	return running.Wait
}

// siblings has one for each further token, or else for each address of which nothing says whose it is.
func (a *Agent) siblings() (configs []*Config) {
	first := a.host.config
	add := func(name string, edit func(*Config)) {
		raw := first.Raw.Clone()
		for _, key := range []string{"master", "master_finger", "schedule", "beacons", "engines"} {
			raw.Delete(key)
		}
		config, err := NewConfig(filepath.Join(first.Dir, "servers", trust.Digest(name)[:12]), raw, first.from, first.Log)
		if err == nil { // it has less in it than one that was read
			config.ID, config.family, config.sharedDir = a.member.ID, first.family, first.Dir
			config.TrustFirst = first.TrustFirst
			edit(config)
			configs = append(configs, config)
		}
	}
	if first.sharedDir != "" {
		return nil
	}
	for _, pin := range a.member.Further {
		add(pin, func(c *Config) { c.Join = a.member.furtherTokens[pin] })
	}
	if vouched := first.Pin != "" || first.Join != "" || a.member.Spent != ""; !vouched && len(first.Servers) > 1 {
		for _, address := range slices.Compact(slices.Sorted(slices.Values(first.Servers))) {
			add(address, func(c *Config) { c.Servers = []string{address} })
		}
	}
	return configs
}
