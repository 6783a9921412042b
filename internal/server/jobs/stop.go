package jobs

import (
	"context"
	"slices"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
)

// Stop lets no further host start a job, and returns once that is on the disk.
func (m *Manager) Stop(ctx context.Context, user, id string, stop *api.Stop) error {
	reason := job.Halt{Cause: job.Stopped, By: user}
	if stop.Kill {
		reason.Cause = job.Killed
	}
	for {
		r, err := m.stoppable(ctx, id, stop.Kill)
		if r == nil {
			return err
		}
		if r.halt(reason) {
			return r.awaitStored(ctx, r.haltIsStored)
		}
	}
}

// stoppable is nil for a job that is done, unless it is to be killed and may still run on a host that fell silent.
func (m *Manager) stoppable(ctx context.Context, id string, kill bool) (*run, error) {
	if r := m.find(id); r != nil {
		return r, nil
	}
	entry := m.indexed(id)
	if entry == nil {
		return nil, Unknown(id)
	}
	if !kill || entry.Play || entry.Outcomes[event.Unknown] == 0 {
		return nil, nil
	}
	return m.reopen(ctx, id)
}

// haltIsStored needs r.mu. Of a job that is done, the next start reads only the summary, so that must be stored too.
func (r *run) haltIsStored() bool {
	isHalted := r.halted == r.haltRequest || r.killed()
	return isHalted && (!r.done() || r.retired)
}

func (r *run) killed() bool { return r.halted.Cause == job.Killed }

// halt is false for a run that has been closed meanwhile.
func (r *run) halt(reason job.Halt) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.killed() && r.haltRequest.Cause != job.Killed {
		r.haltRequest = reason
	}
	r.nudge()
	return !r.retired
}

// killAll needs r.mu. A host that is not connected is told when it is: by dispatch, or by killUnconfirmed.
func (r *run) killAll() {
	for id, h := range r.hosts {
		if peer := r.Fleet.Daemon(id); peer != nil && (h.sentTo != nil && !h.finished() || h.mayStillRun) {
			_ = peer.Send(link.KindStop, link.Ref{ID: r.job.ID})
		}
	}
}

// unconfirmed returns the hosts on which a job that was killed may still run. It needs r.mu.
func (r *run) unconfirmed() (ids []string) {
	if !r.killed() || r.job.Play {
		return nil
	}
	for id, h := range r.hosts {
		if h.mayStillRun {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// killUnconfirmed tells a host that is back of the jobs that were killed, and closed, while it was away.
func (m *Manager) killUnconfirmed(host string) {
	var ids []string
	m.mu.Lock()
	for id, hosts := range m.unconfirmed {
		if _, found := slices.BinarySearch(hosts, host); found {
			ids = append(ids, id)
		}
	}
	m.mu.Unlock()
	for _, id := range ids {
		if peer := m.Fleet.Daemon(host); peer != nil {
			_ = peer.Send(link.KindStop, link.Ref{ID: id}) // its next connection is told again
		}
	}
}
