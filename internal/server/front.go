package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/cluster"
	"example.com/drover/internal/server/console"
	"example.com/drover/internal/server/httpapi"
)

// routeTime is how long it takes servers that are running to find each other.
const routeTime = 3 * time.Second

// listen opens the socket, the HTTPS API, and the port for the other servers of a cluster.
func (s *Server) listen(context.Context) error {
	router := s.node.NewRouter(s.leader)
	s.lifetime.atClose(router.Close)
	front := s.newWeb(httpapi.Guarded(s.frontRoutes(router)).ServeHTTP)
	if s.config.web.Port != nil {
		var err error
		s.WebURL, err = s.listenForWeb(front)
		if err != nil {
			return fmt.Errorf("rest_cherrypy: %w", err)
		}
	}
	if s.config.API != "" {
		listener, err := s.bind(s.config.API, func(p *ports) *int { return &p.API })
		if err != nil {
			return fmt.Errorf("--api: %w", err)
		}
		s.APIAddress = s.serveTCP(front, listener, s.node.Authority.TLS())
	}
	if s.node.InternalAddress != "" {
		internal := s.newWeb(router.ServeInternal)
		listener, err := net.Listen("tcp", s.node.InternalAddress)
		if err != nil {
			return fmt.Errorf("--cluster takes two ports in a row: %w", err)
		}
		s.serveTCP(internal, listener, router.InternalTLS())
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
func (s *Server) frontRoutes(router *cluster.Router) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, router) })
	routes.Handle("GET "+console.Path, console.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !router.HasLeader() {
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

// leader returns nil unless this server leads.
func (s *Server) leader() *cluster.Leader {
	if t := s.current.Load(); t != nil {
		return t.leader
	}
	return nil
}

// serve has the leader answer a request. Without one, only a backup can be made.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, router *cluster.Router) {
	quorumWait := cluster.ElectionTime
	if isLocalBackup(r) {
		quorumWait = routeTime
	}
	if router.Serve(w, r, quorumWait) {
		return
	}
	if r.Context().Err() == nil && isLocalBackup(r) && s.node.InCluster() {
		s.backUpOwnCopy(w, r)
		return
	}
	httpapi.Refuse(w, api.Unavailable, "the cluster has no quorum, so nothing was done: "+
		"more than half of its servers must be running, and reach each other. "+
		"If they are, see their logs; if they are lost for good, stop this one and run `drover server recover`")
}
