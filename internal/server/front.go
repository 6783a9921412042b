package server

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
	"os"
	"path/filepath"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/console"
	"example.com/drover/internal/server/httpapi"
)

const (
	// electionTime is how long a request waits for a cluster to have a leader.
	electionTime = 20 * time.Second
	// routeTime is how long it takes servers that are running to find each other.
	routeTime = 3 * time.Second
	// originHeader is how a server vouches to the leader for where a request came from.
	originHeader = "Drover-Origin"
)

// listen opens the socket, the HTTPS API, and the port for the other servers of a cluster.
func (s *Server) listen(context.Context) error {
	toLeader := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 30 * time.Second,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: 2 * time.Second}, Config: s.memberTLS()}).DialContext(ctx, "tcp", address)
			if err != nil {
				return nil, fmt.Errorf("%w: %w", errNotSent, err)
			}
			return conn, nil
		}}
	s.lifetime.atClose(toLeader.CloseIdleConnections)
	front := s.newWeb(httpapi.Guarded(s.frontRoutes(toLeader)).ServeHTTP)
	if s.config.web.Port != nil {
		var err error
		if s.WebURL, err = s.listenForWeb(front); err != nil {
			return fmt.Errorf("rest_cherrypy: %w", err)
		}
	}
	if s.config.API != "" {
		listener, err := s.bind(s.config.API, func(p *ports) *int { return &p.API })
		if err != nil {
			return fmt.Errorf("--api: %w", err)
		}
		s.APIAddress = s.serveTCP(front, listener, s.authority.TLS())
	}
	if s.internalAddress != "" {
		// A server that asks to join has no certificate yet.
		config := s.memberTLS()
		verify := config.VerifyConnection
		config.ClientAuth = tls.RequestClientCert
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 {
				return nil
			}
			return verify(state)
		}
		internal := s.newWeb(func(w http.ResponseWriter, r *http.Request) { s.serveInternal(w, r, toLeader) })
		listener, err := net.Listen("tcp", s.internalAddress)
		if err != nil {
			return fmt.Errorf("--cluster takes two ports in a row: %w", err)
		}
		s.serveTCP(internal, listener, config)
	}
	local, err := listenLocally(s.config.Dir)
	if err != nil {
		return err
	}
	s.lifetime.atClose(func() { _ = os.Remove(filepath.Join(s.config.Dir, api.SocketName)) }) // the next start replaces it anyway
	go s.serveHTTP(front, local)
	return nil
}

// frontRoutes are those that a server answers whether or not it leads. They say nothing of the fleet.
func (s *Server) frontRoutes(toLeader http.RoundTripper) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, toLeader) })
	routes.Handle("GET "+console.Path, console.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.mayHaveQuorum() || s.current.Load() == nil && s.leaderAddress() == "" {
			http.Error(w, "no leader", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return routes
}

func (s *Server) newWeb(handler http.HandlerFunc) *http.Server {
	requests, endRequests := context.WithCancel(context.Background())
	web := httpapi.NewServer(requests, handler, s.config.Log)
	s.lifetime.atClose(func() {
		endRequests()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			web.Close()
		}
	})
	return web
}

// serveTCP has TLS unless config is nil.
func (s *Server) serveTCP(web *http.Server, listener net.Listener, config *tls.Config) (address string) {
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	s.lifetime.atClose(func() { listener.Close() }) // in case it is not yet being served
	go s.serveHTTP(web, listener)
	return listener.Addr().String()
}

func (s *Server) serveHTTP(web *http.Server, listener net.Listener) {
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
		s.config.Log.Error("the API has stopped", "address", listener.Addr().String(), "reason", err)
	}
}

// serve answers a request if this server leads, and otherwise passes it to the one that does.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, toLeader http.RoundTripper) {
	for deadline := time.Now().Add(electionTime); time.Now().Before(deadline) && r.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		if !s.mayHaveQuorum() && isLocalBackup(r) && time.Until(deadline) < electionTime-routeTime {
			break
		} else if !s.mayHaveQuorum() {
			continue
		}
		if t := s.current.Load(); t != nil {
			t.api.ServeHTTP(w, r)
			return
		}
		if address := s.leaderAddress(); address != "" && s.forward(w, r, address, toLeader) {
			return
		}
	}
	if r.Context().Err() == nil && isLocalBackup(r) && s.inCluster() {
		s.backUpOwnCopy(w, r)
		return
	}
	httpapi.Refuse(w, api.Unavailable, "the cluster has no quorum, so nothing was done: "+
		"more than half of its servers must be running, and reach each other. "+
		"If they are, see their logs; if they are lost for good, stop this one and run `drover server recover`")
}

// mayHaveQuorum counts the servers that are connected, so it notices at once that one has stopped.
// Raft takes ten seconds to, and a write sent meanwhile would have an unknown outcome.
func (s *Server) mayHaveQuorum() bool {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	return s.running.Load().Reaches() > (len(s.roster.Others)+1)/2
}

var errNotSent = errors.New("the leader cannot be reached")

// forward forwards a request to the leader. If it returns false, nothing was sent, and it is safe to try again.
func (s *Server) forward(w http.ResponseWriter, r *http.Request, address string, toLeader http.RoundTripper) (sent bool) {
	// A leader that is frozen or cut off closes no connection.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		for lastSeen := time.Now(); ctx.Err() == nil && time.Since(lastSeen) < 5*time.Second; time.Sleep(time.Second) {
			if s.leaderAddress() == address {
				lastSeen = time.Now()
			}
		}
		cancel()
	}()
	sent = true
	proxy := httputil.ReverseProxy{
		Transport: toLeader, FlushInterval: -1, ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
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
			if sent = !errors.Is(err, errNotSent); sent {
				httpapi.Refuse(w, api.Interrupted, "the leader of the cluster was lost, so the request may have been carried out: "+err.Error())
			}
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
	return sent
}

// serveInternal admits other servers by their certificate, and new ones by a token.
func (s *Server) serveInternal(w http.ResponseWriter, r *http.Request, toLeader http.RoundTripper) {
	isMember := len(r.TLS.PeerCertificates) > 0
	t := s.current.Load()
	if origin := new(httpapi.Origin); isMember && json.Unmarshal([]byte(r.Header.Get(originHeader)), origin) == nil {
		r = httpapi.WithOrigin(r, *origin)
	}
	switch {
	case r.URL.Path == removedPath:
		s.serveRemoved(w, r)
	case !isMember && r.URL.Path != joinPath:
		httpapi.Refuse(w, api.Unauthenticated, "this port is for the servers of the cluster")
	case t != nil && r.URL.Path == joinPath:
		t.admitServer(w, r)
	case t != nil:
		t.api.ServeHTTP(w, r)
	case isMember || s.leaderAddress() == "" || !s.forward(w, r, s.leaderAddress(), toLeader):
		httpapi.Refuse(w, api.Unavailable, "the cluster is choosing a leader, so nothing was done: try again")
	}
}
