package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/sys/passwd"
)

// Origin is what the server that took a request knows of its sender. In a cluster it is passed to the leader.
type Origin struct {
	Address string `json:"address"`
	// Plain is set if there is no TLS at the client's end either, which is so only on loopback.
	Plain bool `json:"plain,omitempty"`
	// Local is nil unless it came through the socket.
	Local *LocalUser `json:"local,omitempty"`

	// proxy, if set, says who the request is for.
	proxy func(*Request) error
}

// LocalUser is who is at the other end of a server's socket.
type LocalUser struct {
	Name string `json:"name"`
	// Admitted is set for root and the server's own user, whose groups do not matter.
	Admitted bool     `json:"admitted,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

type (
	originKey struct{}
	// socketKey finds a function that gives a connection's LocalUser. That may have to ask a directory, so it is called late.
	socketKey struct{}
)

// WithOrigin is for a request that another server of the cluster passes on.
func WithOrigin(r *http.Request, origin Origin) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), originKey{}, origin))
}

// OriginOf returns where a request came from.
func OriginOf(r *http.Request) Origin {
	if origin, isPassed := r.Context().Value(originKey{}).(Origin); isPassed {
		return origin
	} else if user, isLocal := r.Context().Value(socketKey{}).(func() *LocalUser); isLocal {
		return Origin{Address: "socket", Local: user()}
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // that of a TCP connection always parses
	origin := Origin{Address: peer.Addr().Unmap().String()}
	if r.TLS != nil {
		return origin
	}
	// Only loopback is served without TLS, so this is a proxy on this machine, or no proxy at all.
	forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	if client, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])); err == nil {
		origin.Address = client.Unmap().String()
	} else {
		host, _, _ := net.SplitHostPort(r.Host) // a name without a port is a proxy's
		origin.Plain = IsLoopback(host)
	}
	return origin
}

// IsLoopback reports whether a host's name can mean only this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// NewServer returns an HTTP server that knows its local users, and whose requests end with ctx.
func NewServer(ctx context.Context, handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			local, isLocal := conn.(*net.UnixConn)
			if !isLocal {
				return ctx
			}
			return context.WithValue(ctx, socketKey{}, sync.OnceValue(func() *LocalUser { return userAt(local) }))
		},
	}
}

// userAt is nil if the kernel does not say.
func userAt(conn *net.UnixConn) *LocalUser {
	uid, err := peerUID(conn)
	if err != nil {
		return nil
	}
	user := &LocalUser{Name: "uid " + strconv.Itoa(uid), Admitted: uid == 0 || uid == os.Geteuid()}
	if account := passwd.UserByID(uid); account != nil {
		user.Name = account.Name
		if !user.Admitted {
			user.Groups = passwd.GroupsOf(account.Name)
		}
	}
	return user
}
