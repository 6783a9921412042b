package returner

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
)

// diary is what some sinks were given, in order.
type diary struct {
	mu    sync.Mutex
	lines []string
	down  string
}

type scripted struct {
	*diary
	name  string
	delay time.Duration
}

func (s scripted) Send(_ context.Context, _ *value.Dict, records []*value.Dict) (int, error) {
	return each(records, func(record *value.Dict) error {
		time.Sleep(s.delay)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.down == s.name {
			return errors.New("down")
		} else if record.Text("id") == "bad" {
			return ErrRejected
		}
		s.lines = append(s.lines, s.name+":"+record.Text("id"))
		return nil
	})
}

func (scripted) Close() {}

// expect lets a minute pass, and then takes the returner down that is named.
func (d *diary) expect(t *testing.T, want, down string) {
	t.Helper()
	time.Sleep(time.Minute)
	d.mu.Lock()
	defer d.mu.Unlock()
	if got := strings.Join(d.lines, " "); got != want {
		t.Errorf("delivered %q, want %q", got, want)
	}
	d.lines, d.down = nil, down
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func entryFor(returners string, ids ...string) *Entry {
	entry := &Entry{Returners: strings.Split(returners, ",")}
	for _, id := range ids {
		entry.Records = append(entry.Records, value.DictOf("id", id))
	}
	return entry
}

func TestOrderOutagesAndRestarts(t *testing.T) {
	dir, quiet := t.TempDir(), slog.New(slog.DiscardHandler)
	synctest.Test(t, func(t *testing.T) {
		d := new(diary)
		start := func() (*Spool, func()) {
			spool := must(OpenSpool(dir, quiet))
			group := must(Open(t.Context(), map[string]Sink{"slow": scripted{d, "slow", time.Second}, "quick": scripted{d, "quick", 0}}, spool, quiet))
			ctx, stop := context.WithCancel(t.Context())
			var running sync.WaitGroup
			running.Go(func() { group.Run(ctx) })
			return spool, func() { stop(); running.Wait() }
		}
		spool, stop := start()
		must(0, spool.Add(entryFor("slow,quick", "a", "bad", "b")))
		must(0, spool.Add(entryFor("quick,slow", "c")))
		d.expect(t, "slow:a slow:b quick:a quick:b quick:c slow:c", "slow")

		must(0, spool.Add(entryFor("slow,quick", "d")))
		must(0, spool.Add(entryFor("slow,quick", "e")))
		d.expect(t, "quick:d quick:e", "slow")
		stop()
		spool, stop = start()
		defer stop()
		d.expect(t, "", "")
		d.expect(t, "slow:d slow:e", "")

		must(0, spool.Add(entryFor("slow,quick", "f")))
		d.expect(t, "slow:f quick:f", "")
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("the spool keeps %v", left)
		}
	})
}

func TestAFullSpoolDropsItsOldest(t *testing.T) {
	var log strings.Builder
	spool := must(OpenSpool(t.TempDir(), slog.New(slog.NewTextHandler(&log, nil))))
	must(0, spool.Add(entryFor("x", "old")))
	spool.bytes, spool.held[0].size = maxSpoolBytes, maxSpoolBytes
	must(0, spool.Add(entryFor("x", "new")))
	if first := must(spool.Next(t.Context(), 0)); first.Records[0].Text("id") != "new" || len(must(os.ReadDir(spool.dir))) != 1 || !strings.Contains(log.String(), "is full") {
		t.Errorf("the first is %v, and the log says %q", first.Records, &log)
	}
}
