package store

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// maxMessage is more than the longest message of a journal.
const maxMessage = 2 << 20

// DropIndexes has the NATS server that is about to start in a StoreDir check every message, as it does after a crash. With
// an index it checks none: a damaged one then stays, to cost later ones at the next crash, or makes NATS allocate without limit.
func DropIndexes(storeDir string) error {
	indexes, err := fs.Glob(os.DirFS(storeDir), "jetstream/*/streams/*/msgs/index.db")
	for _, index := range indexes {
		err = errors.Join(err, os.Remove(filepath.Join(storeDir, index)))
	}
	return err
}

// checkJournals finds the losses that show without reading every record. Once report
// has taken them, it sees to it that no place is used twice, since cursors hold places.
func (s *Store) checkJournals(ctx context.Context, report func(...loss) error) error {
	var historyEnd uint64
	for _, j := range s.journals() {
		info, err := j.info(ctx)
		if err != nil {
			return err
		}
		known, state := s.Witness.Snapshot().marksOf(j.name), info.State
		found, err := s.missingFrom(ctx, j, info, known)
		if err == nil {
			err = report(found...)
		}
		if err != nil {
			return err
		}
		end := max(state.LastSeq, known.Latest.Place)
		if j == s.Journal {
			historyEnd = end
		} else if end == 0 { // the trail was once part of the history, and a cursor from then must miss nothing
			end = historyEnd
		}
		if err := j.skipTo(ctx, state, end); err != nil {
			return err
		}
		first, last := mark{}, mark{Place: end}
		if state.Msgs > 0 {
			first = mark{state.FirstSeq, state.FirstTime.Unix()}
		}
		if state.Msgs > 0 && end == state.LastSeq {
			last.Time = state.LastTime.Unix()
		}
		if err := s.Witness.noteBounds(j.name, first, last); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) missingFrom(ctx context.Context, j *Journal, info *jetstream.StreamInfo, known *marks) (found []loss, err error) {
	state, limits := info.State, info.Config
	thinned, err := j.thinnedBefore(ctx)
	if err != nil {
		return nil, err
	}
	// In a cluster, another leader may have had other limits meanwhile.
	isFull := limits.MaxBytes > 0 && state.Bytes+maxMessage > uint64(limits.MaxBytes)
	for _, m := range append(known.Landmarks[:], known.Latest) {
		isDue := m.Time == 0 || limits.MaxAge > 0 && time.Since(time.Unix(m.Time, 0)) > limits.MaxAge-time.Second
		if m.Place < state.FirstSeq && m.Place >= thinned && !isDue && !isFull && !s.clustered {
			found = append(found, lostRecords(j.name, m.Place, state.FirstSeq-1))
			break
		}
	}
	if state.Msgs > 0 && thinned == 0 && state.Msgs+s.lostSince(j.name, state.FirstSeq) < state.LastSeq+1-state.FirstSeq {
		gaps, err := j.scrub(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, gaps...)
	}
	if state.LastSeq < known.Latest.Place {
		found = append(found, lostRecords(j.name, state.LastSeq+1, known.Latest.Place))
	}
	return found, nil
}

// scrubAll finds the losses that counting misses: an unreadable record, and a gap in an audit trail whose
// retention has left other gaps.
func (s *Store) scrubAll(ctx context.Context) ([]loss, error) {
	history, historyErr := s.scrub(ctx)
	audit, auditErr := s.Audit.scrub(ctx)
	return append(history, audit...), errors.Join(historyErr, auditErr)
}

// scrub reads every record, and returns the gaps that the journal's limits do not explain.
func (j *Journal) scrub(ctx context.Context) (found []loss, err error) {
	next, last, err := j.Bounds(ctx)
	if err != nil || last == 0 {
		return nil, err
	}
	var gaps []loss
	err = scanBetween(ctx, j.stream, j.prefix()+">", next, last, func(message *jetstream.RawStreamMsg) error {
		if isWhole := message.Subject != j.prefix()+partSubject && message.Header.Get(partsHeader) == ""; isWhole && !json.Valid(message.Data) {
			return nil
		}
		if message.Sequence > next {
			gaps = append(gaps, lostRecords(j.name, next, message.Sequence-1))
		}
		next = message.Sequence + 1
		return nil
	})
	if next <= last {
		gaps = append(gaps, lostRecords(j.name, next, last))
	}
	if err != nil || len(gaps) == 0 {
		return nil, err
	}
	// Records expire while they are read, so the limits are looked at last.
	thinned, thinnedErr := j.thinnedBefore(ctx)
	first, _, err := j.Bounds(ctx)
	for _, gap := range gaps {
		if from := max(gap.From, first, thinned); from <= gap.To {
			found = append(found, lostRecords(j.name, from, gap.To))
		}
	}
	return found, errors.Join(thinnedErr, err)
}

// thinnedBefore returns the place before which a subject that is full may have left gaps, or 0.
func (j *Journal) thinnedBefore(ctx context.Context) (place uint64, err error) {
	if j.name != auditName {
		return 0, nil
	}
	info, err := j.info(ctx, jetstream.WithSubjectFilter(j.prefix()+">"))
	if err != nil {
		return 0, err
	}
	for subject, count := range info.State.Subjects {
		if most := info.Config.MaxMsgsPerSubject; most > 0 && count >= uint64(most) {
			oldest, err := j.stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject))
			if err != nil {
				return 0, err
			}
			place = max(place, oldest.Sequence)
		}
	}
	return place, nil
}

// skipTo has the journal's next record come after a place.
func (j *Journal) skipTo(ctx context.Context, state jetstream.StreamState, place uint64) error {
	if state.Msgs == 0 && state.LastSeq < place {
		return j.stream.Purge(ctx, jetstream.WithPurgeSequence(place+1))
	}
	for last := state.LastSeq; last < place; last++ {
		if _, err := j.js.Publish(ctx, j.prefix()+partSubject, nil); err != nil {
			return err
		}
	}
	return nil
}
