package wait

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
)

func TestWaitingForAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	synctest.Test(t, func(t *testing.T) {
		time.AfterFunc(90*time.Second, func() { _ = os.WriteFile(path, []byte("a\nready 7\n"), 0o644) })
		moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", "path", path, "timeout", "60"), "failed", true, "elapsed", int64(60), "msg", "Timeout when waiting for file "+path)
		moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", "path", path), "elapsed", int64(30), "state", "file")
		moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", "timeout", "5", "delay", "2"), "elapsed", int64(7))
	})
}

func TestAGreetingAndADrainedPort(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	accepted := make(chan net.Conn, 1)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			fmt.Fprint(conn, "SSH-2.0-OpenSSH\r\n")
			accepted <- conn
		}
	}()
	port := []any{"port", int64(listener.Addr().(*net.TCPAddr).Port)}
	moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", append(port, "search_regex", "Open(SSH)")...), "match_groups", value.NewList("SSH"))
	defer (<-accepted).Close()
	if runtime.GOOS != "linux" {
		return
	}
	drained := []any{port[0], port[1], "state", "drained", "timeout", "0", "active_connection_states", "ESTABLISHED,CLOSE_WAIT"}
	moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", drained...), "failed", true)
	moduletest.Expect(t, moduletest.Run(t, Modules(), "wait_for", append(drained, "exclude_hosts", "127.0.0.1")...), "state", "drained")
}
