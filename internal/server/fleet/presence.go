package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	// announceInterval gathers the changes of presence into one event.
	announceInterval = 500 * time.Millisecond
	// contactInterval is how stale a last contact can be after a crash.
	contactInterval = 5 * time.Minute
	contactsPerRow  = 2000
	// maxPeers bounds the connections of one id: its daemon, and callers.
	maxPeers = 64
	// returnWindow is how long agents may take to reconnect if their last server is frozen.
	returnWindow = 30 * time.Second
)

var errNotAccepted = errors.New("its key is not accepted")

// attach counts a peer as its id's, if its key is on record in one of some states.
func (f *Fleet) attach(peer *broker.Peer, states ...link.KeyState) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := f.hosts[peer.ID]
	if h == nil || h.Public != peer.Key || !slices.Contains(states, h.State) {
		return false
	}
	h.peers = slices.DeleteFunc(h.peers, func(p *broker.Peer) bool { return p.Err() != nil })
	if len(h.peers) >= maxPeers {
		peer.End(fmt.Errorf("%s has %d connections already", peer.ID, maxPeers))
	}
	h.peers = append(h.peers, peer)
	h.last = contact{peer.ID, peer.Address, time.Now().UTC()}
	return true
}

func (f *Fleet) peersOf(id string) []*broker.Peer {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Clone(f.hosts[id].peers)
}

// acceptedHost returns a peer's host, or nil unless it is accepted. It needs f.mu.
func (f *Fleet) acceptedHost(peer *broker.Peer) *host {
	if h := f.hosts[peer.ID]; h != nil && h.State == link.Accepted && slices.Contains(h.peers, peer) {
		return h
	}
	return nil
}

// Trusts reports whether a peer has been admitted, and its key is accepted now.
func (f *Fleet) Trusts(peer *broker.Peer) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.acceptedHost(peer) != nil
}

// Connect makes a peer the one that takes its host's jobs.
func (f *Fleet) Connect(peer *broker.Peer) error {
	f.mu.Lock()
	h := f.acceptedHost(peer)
	if h == nil || peer.Err() != nil {
		f.mu.Unlock()
		return errNotAccepted
	}
	previous := h.daemon
	h.daemon = peer
	h.pillar = nil
	h.expected = false
	if previous == nil {
		f.notePresence(peer.ID, true)
	}
	f.mu.Unlock()
	if previous != nil && previous != peer {
		if previous.Address != peer.Address {
			const warning = "an agent is back from another address; if this repeats, two hosts share a copy of its folder"
			f.Log.Warn(warning, "id", peer.ID, "was", previous.Address, "now", peer.Address)
		}
		previous.End(errors.New("the agent has connected again"))
	}
	started := "Minion " + peer.ID + " started at " + time.Now().Format(time.ANSIC)
	for _, tag := range []string{"minion_start", "salt/minion/" + peer.ID + "/start"} {
		if f.Events.Allow(peer.ID, 0) {
			f.Events.Emit(tag, link.WrapEvent(peer.ID, tag, started))
		}
	}
	return nil
}

// AwaitReturn gives a target's hosts a while to be back after a restart or a change of leader.
// It is for work that the server starts by itself, since no user is there to retry it.
func (f *Fleet) AwaitReturn(ctx context.Context, target job.Target) {
	ctx, cancel := context.WithDeadline(ctx, f.opened.Add(returnWindow))
	defer cancel()
	if ctx.Err() != nil {
		return
	}
	resolved, err := f.Resolve(ctx, target, nil)
	if err != nil {
		return // the work itself says what is wrong with its target
	}
	for _, id := range resolved.Hosts {
		for f.isExpected(id) {
			if delay.Sleep(ctx, 50*time.Millisecond) != nil {
				return
			}
		}
	}
}

func (f *Fleet) isExpected(id string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.hosts[id] != nil && f.hosts[id].expected
}

// TellAll sends every connected agent a status.
func (f *Fleet) TellAll(status *link.Status) {
	for _, id := range f.ids(link.Accepted) {
		if peer := f.Daemon(id); peer != nil {
			_ = peer.Send(link.KindStatus, status) // its next connection is told too
		}
	}
}

// Disconnect forgets a peer whose session has ended.
func (f *Fleet) Disconnect(peer *broker.Peer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := f.hosts[peer.ID]
	if h == nil || h.Public != peer.Key {
		return
	}
	h.peers = slices.DeleteFunc(h.peers, func(p *broker.Peer) bool { return p == peer })
	h.last.Time = time.Now().UTC()
	if h.daemon == peer {
		h.daemon = nil
		f.notePresence(peer.ID, false)
	}
}

// notePresence needs f.mu.
func (f *Fleet) notePresence(id string, present bool) {
	to, from := f.departed, f.arrived
	if present {
		to, from = from, to
	}
	if from[id] {
		delete(from, id)
	} else {
		to[id] = true
	}
}

// SetProfile keeps what a peer says of its host.
func (f *Fleet) SetProfile(ctx context.Context, peer *broker.Peer, said *link.Profile) error {
	next := &profile{ID: peer.ID, Version: fmt.Sprintf("%.80s", said.Version), Grains: said.Grains.Clone(), PillarEnv: said.PillarEnv}
	next.Grains.Set("id", peer.ID)
	next.Functions = strings.Join(slices.Sorted(slices.Values(said.Functions)), " ") + " "
	content, err := next.Grains.MarshalJSON()
	tooLarge := len(content) > link.MaxGrains || len(next.Functions)+len(next.PillarEnv) > link.MaxGrains
	if err != nil || tooLarge || link.TooDeep(next.Grains) {
		return fmt.Errorf("its grains, or the names of its functions, are nested too deep or take more than %d KiB", link.MaxGrains>>10)
	}
	last := f.profileOf(peer.ID)
	sameAgent := last != nil && last.Version == next.Version && last.Functions == next.Functions
	if sameAgent && last.PillarEnv == next.PillarEnv && value.Equal(last.Grains, next.Grains) {
		return nil
	}
	// A server that cannot write still serves its agents, from memory.
	if err := f.Store.Put(ctx, store.Key(profileRows, peer.ID), next.share()); err != nil {
		f.Log.Error("an agent's grains are not stored", "id", peer.ID, "reason", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	h := f.acceptedHost(peer)
	if h == nil {
		return errNotAccepted
	}
	h.profile, h.pillar = next, nil
	return nil
}

// Run announces presence and keeps the copies current, until ctx ends.
func (f *Fleet) Run(ctx context.Context) {
	announce := time.Tick(announceInterval)
	contacts := time.Tick(contactInterval)
	for ctx.Err() == nil {
		var err error
		select {
		case <-announce:
			f.announcePresence()
		case <-contacts:
			err = f.saveContacts(ctx)
		case <-ctx.Done():
			err = f.saveContacts(context.WithoutCancel(ctx))
		}
		f.keysMu.Lock()
		err = errors.Join(err, f.saveCopy())
		f.keysMu.Unlock()
		if err != nil {
			f.Log.Error("cannot save the state of the fleet", "reason", err)
		}
	}
}

func (f *Fleet) announcePresence() {
	f.mu.Lock()
	arrived := slices.Sorted(maps.Keys(f.arrived))
	departed := slices.Sorted(maps.Keys(f.departed))
	clear(f.arrived)
	clear(f.departed)
	if len(arrived)+len(departed) == 0 {
		f.mu.Unlock()
		return
	}
	var present []string
	for id, h := range f.hosts {
		if h.daemon != nil {
			present = append(present, id)
		}
	}
	f.mu.Unlock()
	slices.Sort(present)
	f.Events.Emit("salt/presence/change", value.DictOf("new", arrived, "lost", departed))
	f.Events.Emit("salt/presence/present", value.DictOf("present", present))
}

func (f *Fleet) saveContacts(ctx context.Context) error {
	f.mu.RLock()
	var all []contact
	for _, h := range f.hosts {
		if c := h.last; c.ID != "" {
			if h.daemon != nil {
				c.Time = time.Now().UTC()
			}
			all = append(all, c)
		}
	}
	f.mu.RUnlock()
	page := 0
	for contacts := range slices.Chunk(all, contactsPerRow) {
		if err := f.Store.Put(ctx, store.Key(contactRows, strconv.Itoa(page)), contacts); err != nil {
			return err
		}
		page++
	}
	return nil
}
