//go:build lab

package soak

import (
	"io"
	"net"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// stalledSubscriber asks for every event, and never reads one.
type stalledSubscriber struct {
	serverDir string
	conn      *net.UnixConn
	dropped   int
}

func (s *stalledSubscriber) subscribe(t *testing.T) {
	conn := servertest.Must(api.AtSocket(s.serverDir, func(path string) (net.Conn, error) { return net.Dial("unix", path) }))(t)
	t.Cleanup(func() { conn.Close() })
	servertest.Must(io.WriteString(conn, "GET /v1/events HTTP/1.1\r\nHost: drover\r\n\r\n"))(t)
	s.conn = conn.(*net.UnixConn)
}

// look returns how many bytes wait to be read, and whether the server has hung up.
func (s *stalledSubscriber) look(t *testing.T) (unread int, hungUp bool) {
	servertest.Must(0, servertest.Must(s.conn.SyscallConn())(t).Control(func(fd uintptr) {
		unread = servertest.Must(unix.IoctlGetInt(int(fd), unix.SIOCINQ))(t)
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
		_, _ = unix.Poll(polled, 0) // one that is interrupted finds nothing, and the next will
		hungUp = polled[0].Revents != 0
	}))(t)
	return unread, hungUp
}

func (s *stalledSubscriber) replaceIfDropped(t *testing.T) {
	if _, hungUp := s.look(t); hungUp {
		s.dropped++
		s.conn.Close()
		s.subscribe(t)
	}
}
