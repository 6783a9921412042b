package action

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// restartingHost loses its link when it is told to shut down, and is away for some time.
type restartingHost struct {
	away      time.Duration
	back      time.Time
	shutdowns int
}

func (h *restartingHost) Call(_ context.Context, call *wire.Call, _ wire.Streams) (*value.Dict, error) {
	switch {
	case time.Now().Before(h.back):
		return nil, wire.Errorf(wire.Unreachable, "connection refused")
	case strings.Contains(call.Shell.Command, "shutdown -r +1 "):
		h.shutdowns, h.back = h.shutdowns+1, time.Now().Add(h.away)
		return nil, wire.Errorf(wire.Unknown, "the link was lost")
	}
	return wire.ShellResult(0, "boot "+value.Str(int64(h.shutdowns)), ""), nil
}

func TestReboot(t *testing.T) {
	for _, c := range []struct {
		connection, failure string
		away                time.Duration
		shutdowns, elapsed  int
	}{
		{away: 90 * time.Second, shutdowns: 1, elapsed: 90},
		{away: time.Hour, shutdowns: 1, elapsed: 599, failure: "Timed out waiting for last boot time check (timeout=600): connection refused"},
		{connection: transport.Local, failure: "would reboot the control node"},
	} {
		synctest.Test(t, func(t *testing.T) {
			host := &restartingHost{away: c.away}
			args := &rebootArgs{RebootTimeout: 600, PreRebootDelay: 119, SearchPaths: []string{"/sbin"}, BootTimeCommand: "id", TestCommand: "id"}
			result, err := reboot(t.Context(), &Request{Conn: host, Connection: c.connection}, args)
			if (err == nil) != (c.failure == "") || err != nil && (!strings.Contains(err.Error(), c.failure) || wire.CodeOf(err) != "") {
				t.Errorf("got the error %v, want %q", err, c.failure)
			}
			if host.shutdowns != c.shutdowns || result.Elapsed != c.elapsed {
				t.Errorf("%d shutdowns in %d s, want %d in %d", host.shutdowns, result.Elapsed, c.shutdowns, c.elapsed)
			}
		})
	}
}
