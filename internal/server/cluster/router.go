package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/sys/delay"
)

const (
	// ElectionTime is how long a request waits for a cluster to have a leader.
	ElectionTime = 20 * time.Second
	leaderPoll   = 50 * time.Millisecond
	// leaderSilence is how long a forwarded request outlasts the sight of its leader.
	leaderSilence = 5 * time.Second
	// originHeader is how a server vouches to the leader for where a request came from.
	originHeader = "Drover-Origin"
)

// Router brings each request to the leader, on this server or another.
type Router struct {
	node *Node
	// local returns nil unless this server leads.
	local    func() *Leader
	toLeader *http.Transport
}

// NewRouter returns a Router. local returns nil unless this server leads.
func (n *Node) NewRouter(local func() *Leader) *Router {
	toLeader := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second, DialContext: n.dialMember}
	return &Router{node: n, local: local, toLeader: toLeader}
}

func (n *Node) dialMember(ctx context.Context, _, address string) (net.Conn, error) {
	dialer := &tls.Dialer{NetDialer: &net.Dialer{Timeout: 2 * time.Second}, Config: n.memberTLS()}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	return conn, nil
}

// Close closes the idle connections to other servers.
func (rt *Router) Close() { rt.toLeader.CloseIdleConnections() }

// HasLeader reports whether a request would find a leader now.
func (rt *Router) HasLeader() bool {
	return rt.node.mayHaveQuorum() && (rt.local() != nil || rt.node.leaderAddress() != "")
}

// Serve answers a request if this server leads, and otherwise passes it to the one that does. It waits
// up to quorumWait for a quorum, and ElectionTime for a leader. If it returns false, nothing was done or written.
func (rt *Router) Serve(w http.ResponseWriter, r *http.Request, quorumWait time.Duration) (served bool) {
	began := time.Now()
	for r.Context().Err() == nil && time.Since(began) < ElectionTime {
		hasQuorum := rt.node.mayHaveQuorum()
		if hasQuorum && rt.tryLeader(w, r) {
			return true
		}
		if !hasQuorum && time.Since(began) > quorumWait {
			return false
		}
		_ = delay.Sleep(r.Context(), leaderPoll) // the loop checks the context
	}
	return false
}

func (rt *Router) tryLeader(w http.ResponseWriter, r *http.Request) (served bool) {
	if leader := rt.local(); leader != nil {
		leader.api.ServeHTTP(w, r)
		return true
	}
	address := rt.node.leaderAddress()
	return address != "" && rt.forward(w, r, address)
}

// InternalTLS is for the port of ServeInternal. A server that asks to join has no certificate yet.
func (rt *Router) InternalTLS() *tls.Config {
	config := rt.node.memberTLS()
	verify := config.VerifyConnection
	config.ClientAuth = tls.RequestClientCert
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return nil
		}
		return verify(state)
	}
	return config
}

var errNotSent = errors.New("the leader cannot be reached")

// forward passes a request to the leader. If it returns false, nothing was sent, and it is safe to try again.
func (rt *Router) forward(w http.ResponseWriter, r *http.Request, address string) (sent bool) {
	// A leader that is frozen or cut off closes no connection.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		lastSeen := time.Now()
		for time.Since(lastSeen) < leaderSilence && delay.Sleep(ctx, time.Second) == nil {
			if rt.node.leaderAddress() == address {
				lastSeen = time.Now()
			}
		}
		cancel()
	}()
	sent = true
	proxy := httputil.ReverseProxy{
		Transport: rt.toLeader, FlushInterval: -1, ErrorLog: slog.NewLogLogger(rt.node.Log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(&url.URL{Scheme: "http", Host: address}) // the dialer brings TLS
			origin, _ := json.Marshal(httpapi.OriginOf(r))    // text always encodes
			p.Out.Header.Set(originHeader, string(origin))
			p.Out.Host = r.Host
			if p.Out.Body != nil {
				p.Out.Body = io.NopCloser(r.Body) // so that it can be passed again, if none of it was read
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			sent = !errors.Is(err, errNotSent)
			if sent {
				httpapi.Refuse(w, api.Interrupted, "the leader of the cluster was lost, so the request may have been carried out: "+err.Error())
			}
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
	return sent
}

// ServeInternal admits other servers by their certificate, and new ones by a token.
func (rt *Router) ServeInternal(w http.ResponseWriter, r *http.Request) {
	isMember := len(r.TLS.PeerCertificates) > 0
	leader := rt.local()
	if origin := new(httpapi.Origin); isMember && json.Unmarshal([]byte(r.Header.Get(originHeader)), origin) == nil {
		r = httpapi.WithOrigin(r, *origin)
	}
	switch {
	case r.URL.Path == removedPath:
		rt.node.serveRemoved(w, r)
	case !isMember && r.URL.Path != joinPath:
		httpapi.Refuse(w, api.Unauthenticated, "this port is for the servers of the cluster")
	case r.URL.Path == passwordsPath:
		rt.node.servePasswords(w, r)
	case leader != nil && r.URL.Path == joinPath:
		leader.admitServer(w, r)
	case leader != nil:
		leader.api.ServeHTTP(w, r)
	case isMember || rt.node.leaderAddress() == "" || !rt.forward(w, r, rt.node.leaderAddress()):
		httpapi.Refuse(w, api.Unavailable, "the cluster is choosing a leader, so nothing was done: try again")
	}
}
