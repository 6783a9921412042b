package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/sys/delay"
)

var (
	errStopped = errors.New("the loop was left")
	errSilent  = errors.New("the server fell silent")
)

// read passes on each value of one response. It returns nil only if the server ended that.
func read[T any](ctx context.Context, c *Client, request call, alive func(), each func(*T) bool) error {
	attempt, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(3*Heartbeat, func() { cancel(errSilent) })
	defer watchdog.Stop()
	response, err := c.send(attempt, request)
	if err != nil {
		return c.connectionError(ctx, err)
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(watchedReader{response.Body, watchdog}); ; {
		line, err := lines.ReadBytes('\n')
		watchdog.Stop() // the caller may take its time
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		} else if err != nil {
			return c.connectionError(ctx, err)
		}
		if failure := new(Failure); bytes.HasPrefix(line, []byte(`{"error":`)) && json.Unmarshal(line, failure) == nil && failure.Error != nil {
			return failure.Error
		}
		alive()
		if len(line) == 1 {
			continue
		}
		v := new(T)
		if err := json.Unmarshal(line, v); err != nil {
			return Errorf(Internal, "the server's answer cannot be read: %v", err)
		}
		if !each(v) {
			return errStopped
		}
	}
}

// watchedReader resets a watchdog before each read, which may then take three heartbeats.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (f watchedReader) Read(p []byte) (int, error) {
	f.watchdog.Reset(3 * Heartbeat)
	return f.Reader.Read(p)
}

// follow reads a stream, and reconnects while the server is unreachable or unavailable.
// next returns the request that continues after the last value yielded. begun
// says that the server is known to exist.
func follow[T any](ctx context.Context, c *Client, begun bool, next func() call, note func(*T)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		var lost time.Time // when the server went away
		for {
			alive := func() {
				begun = true
				lost = time.Time{}
			}
			each := func(v *T) bool {
				note(v)
				return yield(v, nil)
			}
			err := read(ctx, c, next(), alive, each)
			if err == nil || errors.Is(err, errStopped) {
				return
			}
			if lost.IsZero() {
				lost = time.Now()
			}
			isAway := slices.Contains([]Code{NoServer, Interrupted, Unavailable}, CodeOf(err))
			if !isAway || !begun || c.ReconnectLimit > 0 && time.Since(lost) > c.ReconnectLimit {
				yield(nil, err)
				return
			}
			pause := min(time.Since(lost)/4+50*time.Millisecond, 2*time.Second)
			_ = delay.Sleep(ctx, pause/2+rand.N(pause))
		}
	}
}

// Watched names a job to watch.
type Watched struct {
	ID, Ticket string
	// Started is set if the server has just accepted the job, and so is worth waiting for.
	Started bool
}

// Watched returns the job, for watching.
func (s *Started) Watched() Watched { return Watched{ID: s.ID, Ticket: s.Ticket, Started: true} }

// Updates yields a job's updates, stored and then live, and last one that says Done.
func (c *Client) Updates(ctx context.Context, w Watched) iter.Seq2[*job.Update, error] {
	var after uint64
	return follow(ctx, c, w.Started,
		func() call {
			return get(fmt.Sprintf("jobs/%s/updates?after=%d", segment(w.ID), after)).withTicket(w.Ticket)
		},
		func(update *job.Update) { after = update.Cursor })
}

// Settled is Updates with one return for each host: an unknown outcome is held
// back until the job is done or the watch fails, since a late result may replace it.
func (c *Client) Settled(ctx context.Context, w Watched) iter.Seq2[*job.Update, error] {
	return func(yield func(*job.Update, error) bool) {
		unknown := map[string]job.Return{}
		held := func() (returns []job.Return) {
			for _, host := range slices.Sorted(maps.Keys(unknown)) {
				returns = append(returns, unknown[host])
			}
			return returns
		}
		for update, err := range c.Updates(ctx, w) {
			if err != nil {
				if len(unknown) == 0 || yield(&job.Update{Returns: held()}, nil) {
					yield(nil, err)
				}
				return
			}
			if w.Ticket != "" {
				for i := range update.Returns {
					update.Returns[i].RequireResults()
				}
			}
			update.Returns = slices.DeleteFunc(update.Returns, func(r job.Return) bool {
				delete(unknown, r.Host)
				mayBeReplaced := r.Outcome == event.Unknown && r.Code != job.CodeResultLost
				if mayBeReplaced {
					unknown[r.Host] = r
				}
				return mayBeReplaced
			})
			if update.Done {
				update.Returns = held()
			}
			if !yield(update, nil) {
				return
			}
		}
	}
}

// Events yields events, and among them bare cursors. The first thing yielded is
// one, which shows that nothing later will be missed.
func (c *Client) Events(ctx context.Context, query EventQuery) iter.Seq2[*Event, error] {
	return follow(ctx, c, false, func() call {
		parameters := url.Values{"tag": {query.Tag}, "after": {query.After}, "no_follow": {strconv.FormatBool(query.NoFollow)}}
		if !query.Since.IsZero() {
			parameters.Set("since", query.Since.Format(time.RFC3339Nano))
		}
		return get("events?" + parameters.Encode())
	}, func(e *Event) { query.After = e.Cursor })
}
