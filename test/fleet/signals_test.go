package fleet

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestARepeatedSIGTERMIsStillACleanEnd(t *testing.T) {
	f := newFleet(t, "web1")
	// The server gives a connection that has not sent its request a moment, and so is still stopping at the second signal.
	idle := servertest.Must(api.AtSocket(f.path("server"), func(path string) (net.Conn, error) { return net.Dial("unix", path) }))(t)
	defer idle.Close()
	f.run(0, "keys")
	servertest.Must(0, f.server.Process.Signal(syscall.SIGTERM))(t)
	f.await("the server is stopping", func() bool { return strings.Contains(f.server.output.String(), "msg=stopping") })
	if code := f.server.end(syscall.SIGTERM); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}
