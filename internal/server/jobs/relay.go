package jobs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// Relay passes a play's calls on to one host.
type Relay struct {
	// Permit, if it is set before Serve, refuses the calls that its user may not make.
	Permit func(*wire.Call) error

	run    *run
	host   string
	client *wire.Client
	stream *link.Stream
}

// Relay returns once the host's part in a play is on the disk. Serve must follow, or Close.
func (m *Manager) Relay(ctx context.Context, by api.Account, id, host string) (*Relay, error) {
	r, err := m.playOf(by, id)
	if err != nil {
		return nil, err
	}
	peer := m.Fleet.Daemon(host)
	if peer == nil && m.Fleet.Accepted(host) {
		return nil, api.Errorf(api.Unavailable, "%s", m.Fleet.Absence(host))
	} else if peer == nil {
		return nil, api.Errorf(api.NotFound, "no such host: no agent of the id %.80q is accepted", host)
	}
	isReleased := func() bool { return r.hosts[host] != nil && r.hosts[host].released }
	r.mu.Lock()
	if !isReleased() && !slices.Contains(r.queue, host) {
		r.queue = append(r.queue, host)
		r.nudge()
	}
	r.mu.Unlock()
	var over job.Halt
	if err := r.await(ctx, func() bool { over = r.halted; return isReleased() || over.IsSet() }); err != nil {
		return nil, err
	} else if over.IsSet() {
		return nil, api.Errorf(api.UnknownJob, "job %s is over: %s", id, over)
	}
	stream, err := peer.Open(&link.Ask{Relay: &link.Ref{ID: id}})
	if err != nil {
		return nil, api.Errorf(api.Unavailable, "not connected")
	}
	return &Relay{run: r, host: host, stream: stream, client: wire.NewClient(stream, stream, func() { stream.Close() })}, nil
}

// Close ends whatever the play still runs on the host.
func (r *Relay) Close() error { return r.client.Close() }

// Serve passes on the calls that arrive on conn, until either side or the play ends.
func (r *Relay) Serve(ctx context.Context, conn io.ReadWriter) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer r.Close()
	defer context.AfterFunc(r.stream.Context(), cancel)()
	go func() {
		// A play that was only stopped may finish the calls that are under way.
		isOver := func() bool { return r.run.halted.IsSet() && r.run.halted.Cause != job.Stopped }
		_ = r.run.awaitStored(ctx, isOver) // or else the relay has ended
		cancel()
	}()
	if err := wire.Serve(ctx, conn, conn, r); err != nil && !errors.Is(err, io.ErrClosedPipe) {
		r.run.Log.Debug("a relay has ended", "job", r.run.job.ID, "host", r.host, "reason", err)
	}
}

// Call implements wire.Handler. Each call is checked by itself.
func (r *Relay) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if r.Permit != nil {
		if err := r.Permit(call); err != nil {
			return nil, err
		}
	}
	if err := r.begin(); err != nil {
		return nil, err
	}
	call.Expires = time.Now().Add(startWindow)
	result, err := r.client.Call(ctx, call, streams)
	r.end(wire.CodeOf(err) == wire.Unknown)
	return result, err
}

func (r *Relay) begin() error {
	r.run.mu.Lock()
	defer r.run.mu.Unlock()
	if over := cmp.Or(r.run.halted, r.run.haltRequest); over.IsSet() {
		return wire.Errorf(wire.Unreachable, "not started: job %s was %s", r.run.job.ID, over)
	}
	r.run.hosts[r.host].calls++
	return nil
}

func (r *Relay) end(isLost bool) {
	r.run.mu.Lock()
	defer r.run.mu.Unlock()
	h := r.run.hosts[r.host]
	h.calls--
	h.lostCall = h.lostCall || isLost
	if r.run.haltRequest.IsSet() { // the host's outcome has waited for this
		r.run.nudge()
	}
}
