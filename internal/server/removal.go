package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/sys/statefile"
)

const (
	// removedPath answers 410 Gone for the name of a removed server.
	removedPath    = "/cluster/v1/removed"
	removalTimeout = 30 * time.Second
	// membershipCheck is how often a server that misses another asks whether it was removed.
	membershipCheck = 5 * time.Second
	askTimeout      = 2 * time.Second
)

// removeMember returns once every server that runs knows, and the quorum no longer counts it.
func (s *term) removeMember(ctx context.Context, member api.Member) error {
	if member.Heard || member.Name == s.roster.Name {
		const format = "%s at %s is running: stop it, and wait until `drover server members` shows it as silent"
		return api.Errorf(api.BadRequest, format, member.Name, member.Route)
	}
	if !s.mayHaveQuorum() { // a term outlasts its quorum by some seconds
		return api.Errorf(api.Unavailable, "the cluster has no quorum, so %s is not removed: see `drover server recover`", member.Name)
	}
	if err := s.noteRemoved(member.Name); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	for {
		err := errors.New("not every server has heard of it: are all of this release?")
		if s.broker.AllKnowRemoved(member.Name) {
			err = s.broker.Evict(ctx, member.Name)
		}
		if err == nil {
			s.config.Log.Info("a server is removed from the cluster", "name", member.Name, "route", member.Route)
			return nil
		}
		select {
		case <-time.After(leadCheck):
		case <-ctx.Done():
			return api.Errorf(api.Interrupted, "the removal of %s has begun, and the leader goes on trying to finish it: %v", member.Name, err)
		}
	}
}

func (s *Server) noteRemoved(names ...string) error {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	next := s.roster
	next.Removed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(next.Removed, names))))
	if len(next.Removed) == len(s.roster.Removed) {
		return nil
	}
	if slices.Contains(names, next.Name) { // it keeps its roster, so that it is never taken for one that is alone
		select {
		case s.expelled <- struct{}{}:
		default:
		}
	} else {
		next.Others = slices.DeleteFunc(slices.Clone(next.Others), func(m api.Member) bool { return slices.Contains(names, m.Name) })
	}
	if err := statefile.Save(s.rosterFile(), rosterFormat, next); err != nil {
		return err
	}
	s.roster.Others, s.roster.Removed = next.Others, next.Removed
	return nil
}

func (s *Server) isRemoved(name string) bool {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	return slices.Contains(s.roster.Removed, name)
}

func (s *Server) news() broker.News {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	return broker.News{Removed: s.roster.Removed, Table: s.witness.Load().Table()}
}

func (s *Server) hear(news broker.News) {
	if err := errors.Join(s.noteRemoved(news.Removed...), s.witness.Load().Learn(news.Table)); err != nil {
		s.config.Log.Error("cannot save what the cluster knows", "reason", err)
	}
}

// memberTLS admits the servers of the cluster at both ends, and none that was removed.
func (s *Server) memberTLS() *tls.Config {
	config := s.authority.Mutual()
	verify := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		err := verify(state)
		if err == nil && slices.ContainsFunc(state.PeerCertificates[0].DNSNames, s.isRemoved) {
			return errors.New("that server was removed from the cluster")
		}
		return err
	}
	return config
}

// serveRemoved needs no certificate, since that of a removed server is refused.
func (s *Server) serveRemoved(w http.ResponseWriter, r *http.Request) {
	if s.isRemoved(r.URL.Query().Get("name")) {
		w.WriteHeader(http.StatusGone)
	}
}

// askOthers returns the routes of the other members that answer, and notes it if one has this server as removed.
func (s *Server) askOthers(ctx context.Context) (running []string, err error) {
	s.rosterMu.Lock()
	others := s.roster.Others
	s.rosterMu.Unlock()
	pinned := &http.Transport{TLSClientConfig: trust.Pinned(new(s.authority.Pin())), DisableKeepAlives: true}
	client := &http.Client{Timeout: askTimeout, Transport: pinned}
	statuses := make([]int, len(others))
	var asking sync.WaitGroup
	for i, other := range others {
		address, _ := internalAddressOf(other.Route) // it has checked its own
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+removedPath+"?name="+url.QueryEscape(s.roster.Name), nil)
		if err != nil {
			continue
		}
		asking.Go(func() {
			if response, err := client.Do(request); err == nil {
				statuses[i] = response.StatusCode
				response.Body.Close()
			}
		})
	}
	asking.Wait()
	for i, status := range statuses {
		if status != 0 {
			running = append(running, others[i].Route)
		}
	}
	if slices.Contains(statuses, http.StatusGone) {
		err = s.noteRemoved(s.roster.Name)
	}
	return running, err
}

// checkMembership keeps a server that was removed from starting with its old keys and tokens.
func (s *Server) checkMembership(ctx context.Context) error {
	if _, err := s.askOthers(ctx); err != nil || !s.isRemoved(s.roster.Name) {
		return err
	}
	return s.removedError()
}

func (s *Server) removedError() error {
	const format = "%s was removed from its cluster, so its keys and tokens are out of date: " +
		"delete %s, and join with a token from `drover keys token --server`"
	return fmt.Errorf(format, s.roster.Name, s.privateDir())
}

// watchMembership is for a server that was frozen or cut off while it was removed.
func (s *Server) watchMembership(ctx context.Context) {
	for ticks := time.Tick(membershipCheck); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		s.rosterMu.Lock()
		missesSome := s.running.Load().Reaches() <= len(s.roster.Others)
		s.rosterMu.Unlock()
		if !missesSome {
			continue
		}
		if _, err := s.askOthers(ctx); err != nil {
			s.config.Log.Error("cannot save what the cluster knows", "reason", err)
		}
	}
}
