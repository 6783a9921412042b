package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/nats-io/nkeys"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/reactor"
	"example.com/drover/internal/server/syndic"
)

// startAutomation starts the schedule, the reactor and the syndic. In a cluster only the leader runs them, so each acts once.
func (s *term) startAutomation(ctx context.Context) error {
	c, a := s.config, &s.api
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	player := &playbooks.Player{
		Files: c.Files, Fleet: a.Fleet, Jobs: a.Jobs, Events: a.Events, Store: s.store, User: c.PlayUser, Log: c.Log,
		Hidden: append(c.secretFiles(), filepath.Join(dir, "private"), filepath.Join(dir, api.SocketName)),
		API:    func(user string) http.Handler { return a.ActingAs(access.Administrator(user), "server", nil) },
	}
	a.Playbooks, a.Perform = player.Playbooks, player.Perform
	playing, stop := context.WithCancel(s.ctx)
	wait := player.Open(playing)
	s.atClose(func() { stop(); wait() })
	if err := player.Resume(); err != nil {
		return err
	}
	entries, err := player.Entries(c.Schedule)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		s.background(func(ctx context.Context) {
			defer context.AfterFunc(ctx, stop)()
			player.Keep(ctx, s.store, entry)
		})
	}
	a.Drift = func(ctx context.Context) ([]api.Drift, error) {
		all, err := playbooks.Drift(ctx, s.store)
		return slices.DeleteFunc(all, func(d api.Drift) bool {
			return !slices.ContainsFunc(entries, func(e *playbooks.Entry) bool { return e.Playbook == d.Playbook })
		}), err
	}
	if err := s.startReactor(ctx, player); err != nil {
		return err
	}
	return s.startSyndic()
}

func (s *term) startReactor(ctx context.Context, player *playbooks.Player) error {
	c, a := s.config, &s.api
	rules, err := reactor.Rules(c.Reactor, c.File, c.Files, c.ReactorBurst)
	if err != nil {
		return err
	}
	r := &reactor.Reactor{
		Rules: rules, Store: s.store, Actor: a.Own(reactor.User), Fleet: a.Fleet, Jobs: a.Jobs, Plays: player, Log: c.Log,
	}
	if err := r.Open(ctx); err != nil || len(rules) == 0 {
		return err
	}
	s.background(r.Run)
	return nil
}

func (s *term) startSyndic() (err error) {
	c := s.config
	if len(c.SyndicMaster) == 0 {
		return nil
	}
	up := &syndic.Syndic{
		ID: c.ID, Pin: trust.NormalPin(c.SyndicPin), TrustFirst: c.TrustFirst,
		Store: s.store, Fleet: s.api.Fleet, Jobs: s.api.Jobs, Log: c.Log,
	}
	if up.ID == "" {
		up.ID, _ = os.Hostname() // an empty one is refused below
	}
	if err := link.CheckID(up.ID); err != nil {
		return fmt.Errorf("%s: id: %w", c.File, err)
	}
	for _, address := range c.SyndicMaster {
		if hostOf(address) == address {
			address = net.JoinHostPort(address, strconv.Itoa(c.SyndicPort))
		}
		up.Addresses = append(up.Addresses, address)
	}
	seed, err := s.node.Authority.Derive("syndic key")
	if err == nil {
		up.Key, err = nkeys.FromRawSeed(nkeys.PrefixByteUser, seed)
	}
	if err == nil {
		s.background(up.Run)
	}
	return err
}
