package agent

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// serverTime is far from this machine's, which must not matter.
var serverTime = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

type bench struct {
	*testing.T
	*jobs
	link *connection
	dir  string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBench(t *testing.T, dir string) *bench {
	config, err := NewConfig(dir, nil, "", slog.New(slog.DiscardHandler))
	check(t, err)
	host, err := NewHost(t.Context(), config, "a", nil)
	check(t, err)
	clock := new(serverClock)
	clock.set(serverTime, time.Now())
	b := &bench{T: t, dir: dir, link: &connection{Session: link.NewSession(link.AgentSide, "", func([]byte) error { return nil }, nil, nil)}}
	b.jobs, err = openJobs(config, host, clock, false)
	check(t, err)
	t.Cleanup(b.close)
	return b
}

// order returns the job's return, as JSON.
func (b *bench) order(id string, within time.Duration) string {
	calls := []job.Call{{Function: "cmd.run", Args: value.NewList("echo " + id + " >>" + b.dir + "/log")}}
	check(b.T, b.take(b.link, &link.Order{ID: id, Expires: serverTime.Add(within), Work: job.Work{Calls: calls}}))
	b.ended.Wait()
	var content strings.Builder
	check(b.T, b.outbox.write(id, &content))
	return content.String()
}

func (b *bench) want(got, part string) {
	b.Helper()
	if !strings.Contains(got, part) {
		b.Errorf("%q is not in %q", part, got)
	}
}

func (b *bench) wantRuns(want string) {
	b.Helper()
	if got, _ := os.ReadFile(b.dir + "/log"); string(got) != want {
		b.Errorf("these ran: %q", got)
	}
}

func TestAnOrderRunsAtMostOnce(t *testing.T) {
	b := openBench(t, t.TempDir())
	b.want(b.order("j", time.Hour), `"changed"`)
	b.want(b.order("j", time.Hour), `"changed"`)
	b.close()
	b = openBench(t, b.dir)
	b.want(b.order("j", time.Hour), `"changed"`)
	b.delivered("j")
	b.close()
	b = openBench(t, b.dir)
	b.want(b.order("j", time.Hour), "has had this job before")
	b.wantRuns("j\n")
}

func TestNothingStartsAfterItsExpiry(t *testing.T) {
	b := openBench(t, t.TempDir())
	b.want(b.order("j", -time.Second), `"expired"`)
	_, err := expiryChecker{b.host, b.clock}.Call(t.Context(), &wire.Call{Function: "ping", Expires: serverTime.Add(-time.Second)}, wire.Streams{})
	b.want(string(wire.CodeOf(err)), "unreachable")
	b.wantRuns("")
}

func TestTheLedgerStaysSmallAndForgetsOnlyWhatCannotReturn(t *testing.T) {
	b := openBench(t, t.TempDir())
	check(t, b.ledger.start("undelivered", serverTime.Add(-time.Hour)))
	check(t, b.ledger.start("unexpired", serverTime.Add(time.Hour)))
	b.ledger.deliver("unexpired")
	for i := range 5000 {
		b.ledger.mu.Lock()
		check(t, b.ledger.put(fmt.Sprint("old", i), entry{serverTime.Unix() - 10, true}))
		b.ledger.mu.Unlock()
	}
	b.close()
	if info, _ := os.Stat(filepath.Join(b.dir, "ledger")); info.Size() > 2*ledgerSpare {
		t.Errorf("it takes %d bytes", info.Size())
	}
	b = openBench(t, b.dir)
	b.want(b.order("undelivered", time.Hour), "the agent was killed")
	b.want(b.order("unexpired", time.Hour), "has had this job before")
	b.wantRuns("")
}

func TestALedgerOfFormat1OpensWhereverItWasTorn(t *testing.T) {
	const whole, last = "drover-ledger 1\na 99 started\nb 99 started\nb 99 delivered\n", "c 99 started\n"
	for cut := range len(last) - 1 {
		path := filepath.Join(t.TempDir(), "ledger")
		check(t, os.WriteFile(path, []byte(whole+last[:cut]+"\x00\x00\x00"), 0o600))
		l, err := openLedger(path, new(serverClock), true, slog.New(slog.DiscardHandler))
		check(t, err)
		check(t, l.start("d", serverTime))
		l.close()
		l, err = openLedger(path, new(serverClock), true, slog.New(slog.DiscardHandler))
		check(t, err)
		l.close()
		if len(l.undelivered()) != 2 || !l.has("b") || !l.has("d") {
			t.Errorf("cut at %d: %v", cut, l.entries)
		}
	}
}

func TestAReturnPastTheLimitSaysSo(t *testing.T) {
	b := openBench(t, t.TempDir())
	b.outbox.post("j", &job.Return{Outcome: "ok", Message: strings.Repeat("x", job.MaxReturn)})
	if size := b.outbox.find("j").size; size > 1000 || b.outbox.write("j", io.Discard) != nil {
		t.Errorf("it takes %d bytes", size)
	}
}
