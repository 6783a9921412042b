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

// family is what is shared when one host serves several independent servers. Each server after the
// first gets a sibling: an agent with its own folder, pin, ledger and pillar.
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

// claim assigns the server with that pin to m, unless another sibling has it. If two shared a server,
// a job could run twice.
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

// startSiblings runs the siblings until ctx ends. wait returns once they have stopped.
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

// siblings returns a configuration for each further join token. If there is no pin or token at all, it
// returns one for each address.
func (a *Agent) siblings() (configs []*Config) {
	first := a.host.config
	add := func(name string, edit func(*Config)) {
		raw := first.Raw.Clone()
		for _, key := range []string{"master", "master_finger", "schedule", "beacons", "engines"} {
			raw.Delete(key)
		}
		config, err := NewConfig(filepath.Join(first.Dir, "servers", trust.Digest(name)[:12]), raw, first.from, first.Log)
		if err == nil { // it cannot fail: raw is a subset of a valid configuration
			config.ID = a.member.ID
			config.family = first.family
			config.sharedDir = first.Dir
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
	isPinned := first.Pin != "" || first.Join != "" || a.member.Spent != ""
	if !isPinned && len(first.Servers) > 1 {
		for _, address := range slices.Compact(slices.Sorted(slices.Values(first.Servers))) {
			add(address, func(c *Config) { c.Servers = []string{address} })
		}
	}
	return configs
}
