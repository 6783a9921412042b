package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// step is an update that is being put together.
type step struct {
	*run
	job.Update
	now time.Time
}

// plan returns what is to be stored next. It needs r.mu once the run is launched.
func (r *run) plan(now time.Time, arrived []arrival) *job.Update {
	s := &step{run: r, now: now}
	for _, a := range arrived {
		s.record(a.Return)
	}
	if r.first == 0 && !r.job.Play {
		s.reportAbsent()
	}
	if now.Sub(r.reviewed) >= r.reviewInterval() {
		s.review()
		r.reviewed = now
	}
	if r.haltRequest.IsSet() && r.haltRequest != r.halted {
		s.Halt, s.Halted = r.haltRequest, r.haltRequest.String()
	}
	if reason := cmp.Or(s.Halt, r.halted); !reason.IsSet() {
		s.release()
	} else if s.Halt.IsSet() || len(r.queue) > 0 || r.job.Play {
		s.abandon(reason)
	}
	return &s.Update
}

func (r *run) reviewInterval() time.Duration { return min(r.timeout/4, time.Second) }

func (r *run) nextReview() time.Duration {
	if len(r.batchWaits) > 0 {
		return min(time.Until(r.batchWaits[0]), r.reviewInterval())
	}
	return r.reviewInterval()
}

// record gives a host its outcome, and frees its place in the window.
func (s *step) record(returned job.Return) {
	h := s.hosts[returned.Host]
	if h.released && h.outcome == "" {
		s.working--
		if s.pace.Wait > 0 {
			s.batchWaits = append(s.batchWaits, s.now.Add(s.pace.Wait))
		}
		if !s.haltRequest.IsSet() && !s.halted.IsSet() {
			s.haltRequest = s.pace.HaltAfter(returned.Host, returned.Outcome)
		}
	}
	h.ending = true
	returned.Time = s.now.UTC()
	s.Returns = append(s.Returns, returned)
}

func (s *step) notStarted(id, code, why string) {
	s.record(job.Return{Host: id, Outcome: event.Unreachable, Code: code, Message: why})
}

func (s *step) notConnected(id string) { s.notStarted(id, job.CodeNotConnected, s.Fleet.Absence(id)) }

const noSuchHost = "no such host: no agent of this id is accepted"

// reportAbsent tells at once of the hosts that will not get the job.
func (s *step) reportAbsent() {
	for _, id := range s.job.Missing {
		s.notStarted(id, job.CodeNoSuchHost, noSuchHost)
	}
	for _, id := range s.job.Hosts {
		if s.job.Queue == 0 && !s.hosts[id].ending && s.Fleet.Daemon(id) == nil {
			s.notConnected(id)
		}
	}
}

// release lets hosts start, as far as the window has room.
func (s *step) release() {
	s.batchWaits = slices.DeleteFunc(s.batchWaits, func(until time.Time) bool { return !until.After(s.now) })
	s.Expires = s.now.Add(startWindow).UTC()
	for ; len(s.queue) > 0 && (s.job.Play || s.working+len(s.batchWaits) < s.pace.Window); s.queue = s.queue[1:] {
		id := s.queue[0]
		switch h := s.hosts[id]; {
		case s.job.Play:
			s.Released = append(s.Released, id)
		case h.released || h.finished():
		case s.work == nil:
			s.notStarted(id, job.CodeHalted, "not started: the server restarted, and does not store secret arguments or an environment")
		case s.Fleet.Daemon(id) != nil:
			s.Released = append(s.Released, id)
			s.working++
		case s.now.Before(s.waitUntil()):
			h.parked = true
		default:
			s.notConnected(id)
		}
	}
	if len(s.Released) == 0 {
		s.Expires = time.Time{}
	}
}

// waitUntil is how long a host that is offline is waited for.
func (r *run) waitUntil() time.Time {
	if r.job.Queue > 0 {
		return r.job.Time.Add(r.job.Queue.Duration())
	}
	return r.reconnectBy
}

// abandon accounts for the hosts that will now never start.
func (s *step) abandon(halt job.Halt) {
	reason := halt.String()
	s.queue = nil
	for _, id := range slices.Sorted(maps.Keys(s.hosts)) {
		switch h := s.hosts[id]; {
		case h.finished():
		case halt.Cause == job.Restored:
			s.record(job.Return{Host: id, Outcome: event.Unknown, Code: string(wire.Unknown), Message: reason + ", and the job may have run meanwhile"})
		case !h.released:
			s.record(halt.NotStarted(id))
		case !s.job.Play || h.calls > 0:
		case h.lostCall:
			message := "the play ended without a report, and a call may still run: " + reason
			s.record(job.Return{Host: id, Outcome: event.Unknown, Code: string(wire.Unknown), Message: message})
		default:
			s.record(job.Return{Host: id, Outcome: event.Unknown, Code: job.CodeEnded, Message: "the play ended without a report: " + reason})
		}
	}
}

// review probes the hosts that have been silent, and gives up on those that do not answer.
func (s *step) review() {
	for id, h := range s.hosts {
		switch {
		case h.finished() || s.job.Play:
		case h.parked && !s.now.Before(s.waitUntil()) && s.job.Queue > 0:
			s.notStarted(id, job.CodeExpired, "not started: the host did not connect while the job was queued")
		case h.parked && !s.now.Before(s.waitUntil()), h.released && !h.sent:
			s.notConnected(id)
		case !h.released || s.now.Before(h.due) || h.pulling:
		case !h.probed:
			h.probed, h.due = true, s.now.Add(max(s.timeout, minProbeWait))
			if peer := s.Fleet.Daemon(id); peer != nil && peer == h.sentTo {
				_ = peer.Send(link.KindProbe, link.Ref{ID: s.job.ID}) // if this fails, the probe times out
			}
		default:
			why := "the connection was lost"
			if s.Fleet.Daemon(id) != nil {
				why = "the agent does not answer"
			}
			message := fmt.Sprintf("%s, so the job may have run; `drover jobs show %s` will have the result if it comes", why, s.job.ID)
			s.record(job.Return{Host: id, Outcome: event.Unknown, Code: string(wire.Unknown), Message: message})
		}
	}
}

// minProbeWait keeps a short timeout from giving a busy host an unknown outcome.
const minProbeWait = 5 * time.Second
