package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/protocol/api"
)

const lossesKey = "store.losses"

// loss is kept for as long as it is shown, or its gap could be found again.
type loss struct {
	api.Loss
	// From and To are the places of a journal's records that are gone.
	From         uint64 `json:"from,omitempty"`
	To           uint64 `json:"to,omitempty"`
	Acknowledged bool   `json:"acknowledged,omitempty"`
}

func lostRecords(journal string, from, to uint64) loss {
	part, what := api.LostHistory, "the history of jobs and events"
	if journal == auditName {
		part, what = api.LostAudit, "the audit trail"
	}
	message := fmt.Sprintf("%s has lost its records %d to %d", what, from, to)
	return loss{Loss: api.Loss{Part: part, Found: time.Now().UTC(), Message: message}, From: from, To: to}
}

func (l loss) covers(other loss) bool {
	if l.To == 0 {
		return l.Message == other.Message && !l.Acknowledged
	}
	return l.Part == other.Part && l.From <= other.From && other.To <= l.To
}

// Report logs a loss that is not one of records, and keeps it for Losses.
func (s *Store) Report(ctx context.Context, part api.LostPart, message string) error {
	return s.report(ctx, loss{Loss: api.Loss{Part: part, Found: time.Now().UTC(), Message: message}})
}

func (s *Store) report(ctx context.Context, found ...loss) error {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if !s.addLosses(found) {
		return nil
	}
	return s.Put(ctx, lossesKey, s.losses)
}

// addLosses reports whether any is new. It needs s.reporting.
func (s *Store) addLosses(found []loss) (added bool) {
	const mostKept = 1000 // they share a row
	for _, l := range joinAdjacent(found) {
		if !slices.ContainsFunc(s.losses, func(known loss) bool { return known.covers(l) }) {
			s.Log.Error("the store has lost data: check the disk, and see `drover doctor`", "what", l.Message)
			s.losses = append(s.losses, l)
			added = true
		}
	}
	s.losses = s.losses[max(len(s.losses)-mostKept, 0):]
	return added
}

func joinAdjacent(found []loss) (joined []loss) {
	for _, l := range found {
		if last := len(joined) - 1; last >= 0 && l.To > 0 && joined[last].Part == l.Part && joined[last].To+1 == l.From {
			joined[last] = lostRecords(string(l.Part), joined[last].From, l.To)
		} else {
			joined = append(joined, l)
		}
	}
	return joined
}

// lostSince counts the records of a journal, from a place on, that are known to be lost.
func (s *Store) lostSince(journal string, first uint64) (count uint64) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	for _, l := range s.losses {
		if string(l.Part) == journal && l.To >= first {
			count += l.To + 1 - max(l.From, first)
		}
	}
	return count
}

// Losses returns those that nobody has acknowledged, but for records that would have expired by now.
func (s *Store) Losses() (shown []api.Loss) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	ages := map[api.LostPart]time.Duration{api.LostHistory: s.Keep.Age, api.LostAudit: s.Keep.AuditAge}
	for _, l := range s.losses {
		if age := ages[l.Part]; !l.Acknowledged && (age == 0 || time.Since(l.Found) < age) {
			shown = append(shown, l.Loss)
		}
	}
	return shown
}

// Acknowledge hides the losses that have been found so far.
func (s *Store) Acknowledge(ctx context.Context) error {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	acknowledged := slices.Clone(s.losses)
	for i := range acknowledged {
		acknowledged[i].Acknowledged = true
	}
	if err := s.Put(ctx, lossesKey, acknowledged); err != nil {
		return err
	}
	s.losses = acknowledged
	return nil
}

// HistoryLostAt returns when the history was last found to have lost records, or the zero time.
func (s *Store) HistoryLostAt() (at time.Time) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	for _, l := range s.losses {
		if l.Part == api.LostHistory {
			at = l.Found
		}
	}
	return at
}
