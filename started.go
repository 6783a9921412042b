package drover

import (
	"cmp"
	"context"
	"iter"
	"sync"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

// Started is a job that a server has accepted. It runs whatever becomes of this
// program. It is safe for concurrent use.
type Started struct {
	ID string
	// Hosts are those that will each get one outcome.
	Hosts []string

	client  *Client
	watched api.Watched

	mu       sync.Mutex
	returned map[string]bool
}

// Progress counts the hosts whose return has been seen here, and those that are expected.
func (s *Started) Progress() (returned, expected int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.returned), max(len(s.Hosts), len(s.returned))
}

func (s *Started) count(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.returned == nil {
		s.returned = make(map[string]bool, len(s.Hosts))
	}
	s.returned[host] = true
}

// Returns yields one return for each host: those that are stored, and then each
// as it comes. [Unknown] ones come last, since a late result may replace them.
func (s *Started) Returns(ctx context.Context) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		for update, err := range s.client.api.Settled(ctx, s.watched) {
			if err != nil {
				yield(Return{}, publicError(err))
				return
			}
			for _, r := range update.Returns {
				s.count(r.Host)
				if !yield(publicReturn(&r), nil) {
					return
				}
			}
		}
	}
}

// Events yields the job's own events, from its first, until every host has an outcome.
func (s *Started) Events(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		var j *job.Job
		for update, err := range s.client.api.Updates(ctx, s.watched) {
			if err != nil {
				yield(Event{}, publicError(err))
				return
			}
			j = cmp.Or(j, update.Job)
			for _, e := range api.JobEvents(j, update) {
				if host := e.Data.Text("id"); host != "" {
					s.count(host)
				}
				if !yield(Event{e.Tag, publicMap(e.Data)}, nil) {
					return
				}
			}
		}
	}
}

// Wait returns every host's return, by id. A host's failure is a return, not an
// error. Beside an error, it returns those that it has so far.
func (s *Started) Wait(ctx context.Context) (map[string]Return, error) {
	returns := make(map[string]Return, len(s.Hosts))
	for r, err := range s.Returns(ctx) {
		if err != nil {
			return returns, err
		}
		returns[r.Host] = r
	}
	return returns, nil
}

// Poll returns what is known now, and waits for no host.
func (s *Started) Poll(ctx context.Context) (*JobStatus, error) {
	status, err := s.client.api.Status(ctx, s.watched.ID, s.watched.Ticket)
	if err != nil {
		return nil, publicError(err)
	}
	for i, r := range status.Returns {
		s.count(r.Host)
		if s.watched.Ticket != "" {
			status.Returns[i].RequireResults()
		}
	}
	return publicStatus(status), nil
}

// Kill has every host end the job, with all its processes; one that is away does when it is back.
// It does not wait for that. Each host still gets an outcome, which Wait returns.
func (s *Started) Kill(ctx context.Context) error {
	return publicError(s.client.api.Stop(ctx, s.ID, api.Stop{Kill: true}))
}
