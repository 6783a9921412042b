// Package fleet knows the agents: their keys, whether they are connected, what
// they say of themselves, and which of them a target means.
package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/pillar"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/events"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/tokens"
)

// The kinds of row that the fleet keeps in the store.
const (
	keyRows     = "key"
	profileRows = "profile"
	contactRows = "contacts"
)

// Options are what a fleet works with.
type Options struct {
	Store  *store.Store
	Events *events.Bus
	Audit  *audit.Trail
	Tokens *tokens.Table
	Pillar *pillar.Compiler
	Match  match.Options
	Log    *slog.Logger
	// KeysCopy is a file from which the keys can be recovered if the store is damaged.
	KeysCopy   string
	AutoAccept bool
	// Syndics have keys, and are no hosts.
	Syndics []string
	// Reserved reports whether an id is given secrets by name, so that only a
	// token that is bound to it may claim it.
	Reserved func(id string) bool
}

// Fleet is safe for concurrent use.
type Fleet struct {
	Options
	// keysMu is held across each change of keys, and its write.
	keysMu sync.Mutex
	opened time.Time

	mu    sync.RWMutex
	hosts map[string]*host
	// arrived and departed are the changes of presence that no event has told yet.
	arrived, departed map[string]bool
	copyStale         bool
	unaccepted        int
}

// host is guarded by Fleet.mu.
type host struct {
	keys
	last    contact
	profile *profile // nil until it has connected
	// peers are its connections under the key on record. daemon, among them, takes the jobs.
	peers  []*broker.Peer
	daemon *broker.Peer
	pillar *value.Dict // as of its last refresh; nil if it is not known
	// expected is set for one that an earlier term knew, until it connects.
	expected bool
}

type contact struct {
	ID      string    `json:"id"`
	Address string    `json:"address"`
	Time    time.Time `json:"time"`
}

// profile is never changed, only replaced.
type profile struct {
	ID        string      `json:"id"`
	Version   string      `json:"version"`
	Grains    *value.Dict `json:"grains"`
	PillarEnv string      `json:"pillarenv,omitempty"`
	// Functions has a space after each name. Hosts that have the same share one string.
	Functions string `json:"functions"`
	shared    unique.Handle[string]
}

func (p *profile) share() *profile {
	p.shared = unique.Make(p.Functions)
	p.Functions = p.shared.Value()
	return p
}

// Open reads the fleet from the store.
func Open(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{Options: options, opened: time.Now(), hosts: map[string]*host{}, arrived: map[string]bool{}, departed: map[string]bool{}}
	if err := store.Rows(ctx, f.Store, keyRows, func(k *keys) { f.remember(k.ID, k) }); err != nil {
		return nil, err
	}
	if err := store.Rows(ctx, f.Store, profileRows, func(p *profile) {
		if h := f.hosts[p.ID]; h != nil && h.State == link.Accepted {
			h.profile, h.expected = p.share(), true
		}
	}); err != nil {
		return nil, err
	}
	return f, store.Rows(ctx, f.Store, contactRows, func(page *[]contact) {
		for _, c := range *page {
			if h := f.hosts[c.ID]; h != nil && c.Time.After(h.last.Time) {
				h.last = c
			}
		}
	})
}

// Daemon returns the connection that takes a host's jobs, or nil.
func (f *Fleet) Daemon(id string) *broker.Peer {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if h := f.hosts[id]; h != nil && h.connected() {
		return h.daemon
	}
	return nil
}

func (h *host) connected() bool { return h.daemon != nil && h.daemon.Alive() }

// Absence says why a host cannot be reached.
func (f *Fleet) Absence(id string) string {
	if known := f.keysOf(id); known != nil && strings.HasPrefix(known.Public, broker.ViaPrefix) {
		return "not connected: unreachable through the syndic " + strings.TrimPrefix(known.Public, broker.ViaPrefix)
	}
	return "not connected"
}

// Size counts the ids that have a key on record.
func (f *Fleet) Size() int {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return len(f.hosts)
}

// Accepted reports whether id has an accepted key.
func (f *Fleet) Accepted(id string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.hosts[id] != nil && f.hosts[id].State == link.Accepted
}

// Has reports whether a host has said that it has every one of some functions.
func (f *Fleet) Has(id string, functions []string) bool {
	p := f.profileOf(id)
	return p != nil && !slices.ContainsFunc(functions, func(name string) bool {
		return !strings.HasPrefix(p.Functions, name+" ") && !strings.Contains(p.Functions, " "+name+" ")
	})
}

// Functions has the names of a host's functions, with spaces between.
func (f *Fleet) Functions(id string) string {
	if p := f.profileOf(id); p != nil {
		return p.Functions
	}
	return ""
}

func (f *Fleet) profileOf(id string) *profile {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if h := f.hosts[id]; h != nil {
		return h.profile
	}
	return nil
}

// hostIDs is ids without the syndics that are accepted.
func (f *Fleet) hostIDs(states ...link.KeyState) []string {
	return slices.DeleteFunc(f.ids(states...), func(id string) bool { return slices.Contains(f.Syndics, id) && f.Accepted(id) })
}

// ids returns, sorted, those whose key is in one of some states.
func (f *Fleet) ids(states ...link.KeyState) []string {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.hosts)), func(id string) bool { return !slices.Contains(states, f.hosts[id].State) })
}

func (f *Fleet) describe(id string, query *api.HostQuery) api.Host {
	f.mu.RLock()
	defer f.mu.RUnlock()
	described, h := api.Host{ID: id, State: api.Lost}, f.hosts[id]
	if h == nil {
		return described
	}
	described.Address, described.LastContact = h.last.Address, h.last.Time
	if h.connected() {
		described.State = api.Connected
		described.LastContact = time.Now().UTC()
		described.PID = h.daemon.PID
	} else if h.State == link.Pending {
		described.State = api.Pending
	}
	if p := h.profile; p != nil {
		described.Version = p.Version
		if query.Grains {
			described.Grains = p.Grains
		}
		if query.Functions {
			described.Functions = strings.Fields(p.Functions)
		}
	}
	return described
}
