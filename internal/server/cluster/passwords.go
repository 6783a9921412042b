package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
)

const (
	passwordsPath     = "/cluster/v1/passwords"
	passwordRows      = "passwords"
	passwordsInterval = 500 * time.Millisecond
)

// passwordView is a server's password file as the leader last saw it.
type passwordView struct {
	Server string            `json:"server"`
	Stamps map[string]string `json:"stamps"`
}

func digestOfStamps(stamps map[string]string) string {
	content, _ := json.Marshal(stamps) // text always encodes
	return trust.Digest(string(content))
}

// servePasswords gives the leader the stamps of this server's accounts, unless it has them already.
func (n *Node) servePasswords(w http.ResponseWriter, r *http.Request) {
	stamps, isKnown := n.Gate.FileStamps()
	switch {
	case !isKnown:
		httpapi.Refuse(w, api.Unavailable, "this server has no password file that it can read")
	case r.URL.Query().Get("known") == digestOfStamps(stamps):
		w.WriteHeader(http.StatusNoContent)
	default:
		_ = json.NewEncoder(w).Encode(stamps) // the leader asks again
	}
}

// Passwords holds the leader's password file to those of the other servers. What each had is
// stored, so that a user who was removed on one stays refused while that server is down.
type Passwords struct {
	node   *Node
	store  *store.Store
	client *http.Client
	// views are by the server's name.
	views map[string]map[string]string
}

// OpenPasswords applies what earlier leaders knew.
func (n *Node) OpenPasswords(ctx context.Context, s *store.Store) (*Passwords, error) {
	client := &http.Client{Timeout: askTimeout, Transport: &http.Transport{DialContext: n.dialMember}}
	p := &Passwords{node: n, store: s, client: client, views: map[string]map[string]string{}}
	err := store.Rows(ctx, s, passwordRows, func(row *passwordView) { p.views[row.Server] = row.Stamps })
	p.apply(n.Members())
	return p, err
}

// Run asks the servers until ctx ends.
func (p *Passwords) Run(ctx context.Context) {
	defer p.client.CloseIdleConnections()
	var lastFailure string
	for ticks := time.Tick(passwordsInterval); ; {
		if err := p.review(ctx); err != nil && ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			p.node.Log.Error("cannot store what the servers' password files hold", "reason", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Passwords) review(ctx context.Context) (err error) {
	members := p.node.Members()
	answers := make([]map[string]string, len(members))
	var asking sync.WaitGroup
	if _, hasFile := p.node.Gate.FileStamps(); hasFile {
		for i, member := range members {
			asking.Go(func() { answers[i] = p.ask(ctx, member) })
		}
	}
	asking.Wait()
	var changed []api.Member
	for i, member := range members {
		last, isKnown := p.views[member.Name]
		if answers[i] != nil && (!isKnown || !maps.Equal(last, answers[i])) {
			p.views[member.Name] = answers[i]
			changed = append(changed, member)
		}
	}
	p.apply(members)
	ctx = context.WithoutCancel(ctx)
	for _, member := range changed {
		view := passwordView{member.Name, p.views[member.Name]}
		if err := p.store.Put(ctx, store.Key(passwordRows, member.Name), view); err != nil {
			return err
		}
		p.node.Log.Info("a password file is recorded", "server", member.Route, "accounts", len(view.Stamps))
	}
	for name := range p.views {
		if !slices.Contains(namesOf(members), name) {
			delete(p.views, name)
			err = errors.Join(err, p.store.Delete(ctx, store.Key(passwordRows, name)))
		}
	}
	return err
}

// ask returns nil if a server does not answer, or has nothing new.
func (p *Passwords) ask(ctx context.Context, member api.Member) (stamps map[string]string) {
	if member.Name == p.node.Name() {
		stamps, _ = p.node.Gate.FileStamps()
		return stamps
	}
	address, err := internalAddressOf(member.Route)
	if err != nil || !member.Heard {
		return nil
	}
	url := "http://" + address + passwordsPath + "?known=" + digestOfStamps(p.views[member.Name]) // the dialer brings TLS
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&stamps) != nil {
		return nil
	}
	return stamps
}

func (p *Passwords) apply(members []api.Member) {
	peers := signin.PeerStamps{}
	for _, member := range members {
		if stamps, isKnown := p.views[member.Name]; isKnown && member.Name != p.node.Name() {
			peers[member.Route] = stamps
		}
	}
	p.node.Gate.SetPeers(peers)
}
