package cluster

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
	"example.com/drover/internal/sys/delay"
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
func (l *Leader) removeMember(ctx context.Context, member api.Member) error {
	if member.Heard || member.Name == l.node.roster.Name {
		const format = "%s at %s is running: stop it, and wait until `drover server members` shows it as silent"
		return api.Errorf(api.BadRequest, format, member.Name, member.Route)
	}
	if !l.node.mayHaveQuorum() { // a term outlasts its quorum by some seconds
		return api.Errorf(api.Unavailable, "the cluster has no quorum, so %s is not removed: see `drover server recover`", member.Name)
	}
	if err := l.node.noteRemoved(member.Name); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	for {
		err := errors.New("not every server has heard of it: are all of this release?")
		if l.broker.AllKnowRemoved(member.Name) {
			err = l.broker.Evict(ctx, member.Name)
		}
		if err == nil {
			l.node.Log.Info("a server is removed from the cluster", "name", member.Name, "route", member.Route)
			return nil
		}
		if delay.Sleep(ctx, leadCheck) != nil {
			return api.Errorf(api.Interrupted, "the removal of %s has begun, and the leader goes on trying to finish it: %v", member.Name, err)
		}
	}
}

func (n *Node) noteRemoved(names ...string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := n.roster
	next.Removed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(next.Removed, names))))
	if len(next.Removed) == len(n.roster.Removed) {
		return nil
	}
	if slices.Contains(names, next.Name) { // it keeps its roster, so that it is never taken for one that is alone
		select {
		case n.expelled <- struct{}{}:
		default:
		}
	} else {
		next.Others = slices.DeleteFunc(slices.Clone(next.Others), func(m api.Member) bool { return slices.Contains(names, m.Name) })
	}
	if err := statefile.Save(n.File(), rosterFormat, next); err != nil {
		return err
	}
	n.roster.Others, n.roster.Removed = next.Others, next.Removed
	return nil
}

func (n *Node) isRemoved(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Contains(n.roster.Removed, name)
}

// IsRemoved reports whether the cluster has removed this server.
func (n *Node) IsRemoved() bool { return n.isRemoved(n.Name()) }

func (n *Node) news() broker.News {
	n.mu.Lock()
	defer n.mu.Unlock()
	return broker.News{Removed: n.roster.Removed, Table: n.Witness.Load().Table()}
}

func (n *Node) hear(news broker.News) {
	if err := errors.Join(n.noteRemoved(news.Removed...), n.Witness.Load().Learn(news.Table)); err != nil {
		n.Log.Error("cannot save what the cluster knows", "reason", err)
	}
}

// memberTLS admits the servers of the cluster at both ends, and none that was removed.
func (n *Node) memberTLS() *tls.Config {
	config := n.Authority.Mutual()
	verify := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		err := verify(state)
		if err == nil && slices.ContainsFunc(state.PeerCertificates[0].DNSNames, n.isRemoved) {
			return errors.New("that server was removed from the cluster")
		}
		return err
	}
	return config
}

// serveRemoved needs no certificate, since that of a removed server is refused.
func (n *Node) serveRemoved(w http.ResponseWriter, r *http.Request) {
	if n.isRemoved(r.URL.Query().Get("name")) {
		w.WriteHeader(http.StatusGone)
	}
}

// AskOthers returns the routes of the other members that answer, and notes it if one has this server as removed.
func (n *Node) AskOthers(ctx context.Context) (running []string, err error) {
	n.mu.Lock()
	others := n.roster.Others
	n.mu.Unlock()
	pinned := &http.Transport{TLSClientConfig: trust.Pinned(new(n.Authority.Pin())), DisableKeepAlives: true}
	client := &http.Client{Timeout: askTimeout, Transport: pinned}
	statuses := make([]int, len(others))
	var asking sync.WaitGroup
	for i, other := range others {
		address, _ := internalAddressOf(other.Route) // it has checked its own
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+removedPath+"?name="+url.QueryEscape(n.roster.Name), nil)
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
		err = n.noteRemoved(n.roster.Name)
	}
	return running, err
}

// CheckMembership keeps a server that was removed from starting with its old keys and tokens.
func (n *Node) CheckMembership(ctx context.Context) error {
	if _, err := n.AskOthers(ctx); err != nil || !n.IsRemoved() {
		return err
	}
	return n.RemovedError()
}

// RemovedError tells the operator of a removed server what to do.
func (n *Node) RemovedError() error {
	const format = "%s was removed from its cluster, so its keys and tokens are out of date: " +
		"delete %s, and join with a token from `drover keys token --server`"
	return fmt.Errorf(format, n.roster.Name, n.PrivateDir)
}

// WatchMembership is for a server that was frozen or cut off while it was removed.
func (n *Node) WatchMembership(ctx context.Context) {
	for delay.Sleep(ctx, membershipCheck) == nil {
		n.mu.Lock()
		missesSome := n.Broker.Load().Reaches() <= len(n.roster.Others)
		n.mu.Unlock()
		if !missesSome {
			continue
		}
		if _, err := n.AskOthers(ctx); err != nil {
			n.Log.Error("cannot save what the cluster knows", "reason", err)
		}
	}
}

// RemoveMember removes the stopped server that has this name or route.
func (l *Leader) RemoveMember(ctx context.Context, server string) error {
	for _, member := range l.node.Members() {
		if member.Name == server || member.Route == server {
			return l.removeMember(ctx, member)
		}
	}
	return api.Errorf(api.NotFound, "no server of the cluster has the name or address %.80q: `drover server members` lists them", server)
}
