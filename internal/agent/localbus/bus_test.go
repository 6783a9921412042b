package localbus

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
)

func TestAStalledFollowerLosesTheOldest(t *testing.T) {
	for _, c := range []struct{ fired, size, kept int }{{3000, 1, maxBehind}, {30, 250 << 10, 16}} {
		synctest.Test(t, func(t *testing.T) {
			var b Bus
			events := b.Follow(t.Context())
			b.Fire("held", nil)
			synctest.Wait()
			for i := range c.fired {
				b.Fire(fmt.Sprint(i), value.DictOf("fill", strings.Repeat("x", c.size)))
			}
			<-events
			if lost, next := <-events, <-events; lost.Tag != LostTag || value.Str(lost.Data.Get("count")) != next.Tag || next.Tag != fmt.Sprint(c.fired-c.kept) {
				t.Errorf("%v: got %.100s, then %s", c, value.Repr(lost.Data), next.Tag)
			}
		})
	}
}

func TestSocket(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var b Bus
	if err := os.MkdirAll(filepath.Join(dir, folderName, socketName), 0o755); err != nil { // left by a crash
		t.Fatal(err)
	}
	wait, err := b.Listen(ctx, dir, func(_ context.Context, r *Request) (*value.Dict, error) {
		b.Fire(r.Tag, r.Data)
		return nil, nil
	})
	if info, _ := os.Stat(filepath.Join(dir, folderName)); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatal(info, err)
	}
	connect := func(written string) func(want string) {
		var conn net.Conn
		if err := atSocket(dir, func(path string) (err error) { conn, err = net.Dial("unix", path); return err }); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		fmt.Fprint(conn, written)
		_ = conn.(*net.UnixConn).CloseWrite()
		lines := bufio.NewReader(conn)
		return func(want string) {
			t.Helper()
			if line, err := lines.ReadString('\n'); !strings.Contains(line, want) {
				t.Errorf("read %q, %v; want %s", line, err, want)
			}
		}
	}
	follower := connect(`{"follow": "myco/*"}` + "\n")
	follower(`{"ok":true}`)
	writer := connect("\ufeff{\"tag\": \"other\"}\r\n\nhello\n{\"tga\": \"x\"}\n{}\n" + `{"tag": "myco/a/b", "data": {"n": 1}}`)
	for _, want := range []string{`{"ok":true}`, "one JSON object", "tga", "one of tag", `{"ok":true}`} {
		writer(want)
	}
	follower(`{"tag":"myco/a/b","data":{"n":1,"_stamp":`)
	connect(strings.Repeat("x", maxRequest+1))("must fit in 1 MiB")
	stop()
	wait()
	if _, err := Send(t.Context(), dir, &Request{Tag: "late"}); !errors.Is(err, ErrNoDaemon) {
		t.Error("without a daemon:", err)
	}
}
