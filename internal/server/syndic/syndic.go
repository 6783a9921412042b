// Package syndic brings a server's agents to a higher server. Over one connection,
// it speaks for each of them as that agent would, and makes a job here of each order.
package syndic

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nkeys"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/link/dial"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	pinRow = "syndic.pin"
	// syncInterval is how soon the higher server hears of a change among the agents.
	syncInterval  = 250 * time.Millisecond
	clockInterval = 5 * time.Minute
	// retryInterval is for a host that the higher server has turned away.
	retryInterval = 10 * time.Second
)

// Syndic is a server as the one above it knows it.
type Syndic struct {
	ID        string
	Key       nkeys.KeyPair
	Addresses []string
	// Pin, if empty, is the one that was stored. Without either, it takes TrustFirst to connect.
	Pin        string
	TrustFirst bool
	Store      *store.Store
	Fleet      *fleet.Fleet
	Jobs       *jobs.Manager
	Log        *slog.Logger

	ctx    context.Context
	orders orders
}

// Run connects, again and again, until ctx ends.
func (s *Syndic) Run(ctx context.Context) {
	s.ctx = ctx
	var lastFailure string
	for turn := 0; ctx.Err() == nil; turn++ {
		address := s.Addresses[turn%len(s.Addresses)]
		err := s.converse(address)
		if errors.Is(err, dial.ErrNoPin) {
			const advice = "the higher server is not obeyed: set syndic_finger to what `drover keys pin` shows there, and restart"
			s.Log.Error(advice, "address", address, "reason", err)
			return
		}
		if ctx.Err() == nil && err.Error() != lastFailure {
			s.Log.Warn("not connected to the higher server; trying again until it works", "address", address, "reason", err)
			lastFailure = err.Error()
		}
		_ = delay.Sleep(ctx, time.Second/2+rand.N(time.Second))
	}
}

func (s *Syndic) converse(address string) (err error) {
	if s.Pin == "" {
		if _, err := s.Store.Get(s.ctx, pinRow, &s.Pin); err != nil {
			return err
		}
	}
	up, pin := &uplink{Syndic: s, hosts: map[string]*standIn{}}, s.Pin
	up.Session, err = dial.Connect(s.ctx, dial.Options{
		Address: address, ID: s.ID, Key: s.Key, Pin: &pin, TrustFirst: s.TrustFirst, Ping: 5 * time.Second, Handler: up,
	})
	if err != nil {
		return err
	}
	defer up.close()
	if pin != s.Pin {
		if err := s.Store.Put(s.ctx, pinRow, pin); err != nil {
			return err
		}
		s.Pin = pin
	}
	up.sendHello()
	for syncs, clock := time.Tick(syncInterval), time.Tick(clockInterval); ; {
		select {
		case <-syncs:
			up.sync()
		case <-clock:
			up.sendHello()
		case <-up.Ended():
			return up.Err()
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

// uplink is one connection to the higher server.
type uplink struct {
	*Syndic
	*link.Session

	mu       sync.Mutex
	state    link.KeyState
	hosts    map[string]*standIn
	sessions uint64
	// helloSentAt is when the clock was asked for, and offset how far that server's is ahead.
	helloSentAt time.Time
	offset      time.Duration
}

func (u *uplink) sendHello() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.state != link.Pending {
		u.helloSentAt = time.Now()
		_ = u.Send(link.KindHello, link.Hello{Protocol: link.Protocol, Syndic: true}) // a failure ends the session
	}
}

func (u *uplink) expired(deadline time.Time) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return time.Now().Add(u.offset).After(deadline)
}

// Message implements link.Handler.
func (u *uplink) Message(kind link.Kind, payload []byte) error {
	if kind == link.KindStatus {
		return link.Decode(payload, u.status)
	}
	if kind != link.KindCarry {
		return nil
	}
	message, err := link.DecodeCarried(payload)
	u.mu.Lock()
	host := u.hosts[message.Host]
	u.mu.Unlock()
	switch {
	case host == nil || host.number != message.Number:
	case len(message.Frame) == 0:
		host.End(errors.New("the higher server has ended its session"))
	default:
		host.Receive(message.Frame)
	}
	return err
}

func (u *uplink) status(status *link.Status) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.helloSentAt.IsZero() {
		u.offset, u.helloSentAt = status.Time.Sub(u.helloSentAt), time.Time{}
	}
	if status.State != link.Accepted && status.State != link.Pending {
		return errors.New(string(status.State) + ": " + status.Reason)
	} else if u.state != status.State {
		key, _ := u.Key.PublicKey() // a pair that can sign has one
		u.Log.Info("this syndic's key is "+string(status.State)+" on the higher server", "id", u.ID, "fingerprint", link.Fingerprint(key))
	}
	u.state = status.State
	return nil
}

// Serve implements link.Handler.
func (*uplink) Serve(*link.Ask, *link.Stream) error {
	return errors.New("a syndic takes no work itself")
}

// sync gives each agent a session that says what is true of it now.
func (u *uplink) sync() {
	found, err := u.Fleet.Hosts(u.ctx, &api.HostQuery{Grains: true}, nil)
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil || u.state != link.Accepted {
		return
	}
	known := make(map[string]bool, len(found.Hosts))
	for _, host := range found.Hosts {
		if host.State == api.Pending {
			continue
		}
		known[host.ID] = true
		switch last, present := u.hosts[host.ID], host.State == api.Connected; {
		case last == nil || last.present != present, present && last.Err() != nil && time.Since(last.began) > retryInterval:
			if last != nil {
				last.End(errors.New("its presence has changed"))
			}
			u.sessions++
			u.hosts[host.ID] = u.standIn(&host, u.sessions)
		case present && last.grains != host.Grains:
			last.grains = host.Grains
			go last.announce(u.profile(&host))
		}
	}
	for id, host := range u.hosts {
		if !known[id] {
			host.End(errors.New("its key is gone"))
			delete(u.hosts, id)
		}
	}
}

func (u *uplink) profile(host *api.Host) *link.Profile {
	functions := strings.Fields(u.Fleet.Functions(host.ID))
	return &link.Profile{Version: host.Version, Grains: host.Grains, Functions: functions, Absent: host.State != api.Connected}
}

func (u *uplink) close() {
	u.End(errors.New("the syndic is stopping"))
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, host := range u.hosts {
		host.End(u.Err())
	}
}
