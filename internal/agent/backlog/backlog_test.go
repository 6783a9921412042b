package backlog

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func event(tag string, size int) *link.Ask {
	return &link.Ask{Event: &link.Event{Tag: tag, Data: value.DictOf("fill", strings.Repeat("x", size))}}
}

func TestWhatWaitsOutlastsACrashAndGoesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
		b, err := Open(dir, log)
		must(t, err)
		for _, tag := range []string{"first", "damaged", "refused", "busy"} {
			must(t, b.Add(event(tag, 1)))
		}
		time.Sleep(time.Minute)
		must(t, os.WriteFile(b.path(&item{number: 2}), []byte("{"), 0o600))

		b, err = Open(dir, log)
		must(t, err)
		must(t, b.Add(event("new", 1)))
		var tried []string
		answers := []error{ErrOffline, nil, link.Refusal("no"), errors.New("too fast"), nil, nil}
		go b.Run(t.Context(), func(_ context.Context, ask *link.Ask) error {
			tried = append(tried, ask.Event.Tag+ask.Event.Data.Text("_raised"))
			return answers[len(tried)-1]
		})
		time.Sleep(2 * time.Second)
		synctest.Wait()
		got := strings.ReplaceAll(strings.Join(tried, " "), "2000-01-01T00:00:00.000000", "*")
		if left, _ := os.ReadDir(dir); got != "first* first* refused* busy* busy* new" || len(left) > 0 {
			t.Errorf("sent %s, and left %v", got, left)
		}
	})
}

func TestTheOldestMakeRoom(t *testing.T) {
	for _, c := range []struct{ added, size, kept int }{{maxCount + 5, 1, maxCount}, {20, 500 << 10, 16}} {
		synctest.Test(t, func(t *testing.T) {
			var logged bytes.Buffer
			b, err := Open(t.TempDir(), slog.New(slog.NewTextHandler(&logged, nil)))
			must(t, err)
			for i := range c.added {
				must(t, b.Add(event(strconv.Itoa(i), c.size)))
			}
			b.spooler.Stop()
			_, first, err := b.first()
			must(t, err)
			if b.Len() != c.kept || first.Event.Tag != strconv.Itoa(c.added-c.kept) || strings.Count(logged.String(), "dropped") != 1 {
				t.Errorf("%v: kept %d from %s, and logged %s", c, b.Len(), first.Event.Tag, &logged)
			}
		})
	}
}
