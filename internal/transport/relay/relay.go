// Package relay reaches hosts through their agents. All the calls of one dialer are
// one job on the server, which relays them and keeps only their outcome.
package relay

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// reportTimeout bounds the wait for the server at the end of a run.
const reportTimeout = 10 * time.Second

// Dialer is the transport through a server.
type Dialer struct {
	Client *api.Client
	// About describes the run to the job history.
	About job.Request
	// History is what that is told of the run's hosts.
	History History
	// Warn, if set, is told when the history cannot be stored.
	Warn func(string)

	starting sync.Mutex
	play     *api.Play
	endLease context.CancelFunc
}

// Dial implements transport.Dialer.
func (d *Dialer) Dial(ctx context.Context, endpoint transport.Endpoint) (transport.Conn, error) {
	conn, err := d.relay(ctx, endpoint.Address, nil)
	d.History.dialled(cmp.Or(endpoint.Name, endpoint.Address), endpoint.Address, err == nil)
	if err != nil {
		if code := api.CodeOf(err); code == api.Unauthenticated || code == api.Forbidden || code == api.NotFound {
			err = fmt.Errorf("%w: %w", transport.ErrRefused, err)
		}
		return nil, err
	}
	return conn, nil
}

// relay replaces the play if that is stale, as it is after a restart of the server.
func (d *Dialer) relay(ctx context.Context, host string, stale *api.Play) (*wire.Client, error) {
	play, err := d.current(ctx, stale)
	if err != nil {
		return nil, err
	}
	conn, err := play.Relay(ctx, host)
	if api.CodeOf(err) == api.UnknownJob && stale == nil {
		return d.relay(ctx, host, play)
	} else if err != nil {
		return nil, err
	}
	return wire.NewClient(conn, conn, func() { conn.Close() }), nil
}

func (d *Dialer) current(ctx context.Context, stale *api.Play) (*api.Play, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if d.play != nil && d.play != stale {
		return d.play, nil
	}
	if stale != nil {
		// One that an operator has stopped must not come back under a new id.
		if status, err := d.Client.Status(ctx, stale.ID, ""); err != nil {
			return nil, err
		} else if status.Halt.OrReleased(status.Halted).ByOperator() {
			return nil, api.Errorf(api.Forbidden, "job %s was %s", stale.ID, status.Halted)
		}
		d.endLease()
	}
	return d.start(ctx)
}

// start needs d.starting.
func (d *Dialer) start(ctx context.Context) (*api.Play, error) {
	lease, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	about := d.About
	about.Hosts = d.History.agents()
	play, err := d.Client.StartPlay(lease, &about)
	if err != nil {
		end()
		return nil, err
	}
	d.play, d.endLease = play, end
	return play, nil
}

// Close implements transport.Dialer. It stores the run, even if that reached no host.
func (d *Dialer) Close() error {
	d.starting.Lock()
	defer d.starting.Unlock()
	report, isWanted := d.History.take()
	if !isWanted {
		return nil
	}
	err := d.report(report)
	// A job that is over has its outcomes from the server.
	if err != nil && api.CodeOf(err) != api.UnknownJob && d.Warn != nil {
		d.Warn("the job history lacks the outcomes of this run: " + err.Error())
	}
	return err
}

func (d *Dialer) report(report api.Report) error {
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	if d.play == nil {
		if _, err := d.start(ctx); err != nil {
			return err
		}
	}
	defer d.endLease()
	play := d.play
	d.play = nil
	return play.Report(ctx, report)
}
