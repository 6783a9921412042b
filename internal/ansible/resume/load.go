package resume

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"

	"example.com/drover/internal/sys/statefile"
)

// draftSuffix names the file that is about to replace a journal.
const draftSuffix = ".new"

var errIncomplete = errors.New("its last records may be lost, since this machine went down during the run or the file was cut short: " +
	"give --in-doubt repeat to go on, which may repeat commands that had finished")

// history is what a file says.
type history struct {
	hosts    map[string]map[key]*entry
	failures []*failure
	answers  map[answerKey]*answer
	// count is the number of entries, answers and failures read so far.
	count              int
	ended, interrupted bool
}

// load reads the file, works out where each host continues, and writes that as a new file.
func (j *Journal) load() error {
	old, err := lock(j.options.path(), 0)
	if err != nil {
		return err
	}
	j.file = old
	past, err := j.read(old)
	if err != nil {
		return errors.Join(err, old.Close())
	}
	kept := past.keptAnswers()
	j.answers = newAnswers(kept)
	var plan []*entry
	for _, host := range slices.Sorted(maps.Keys(past.hosts)) {
		entries := slices.SortedFunc(maps.Values(past.hosts[host]), func(a, b *entry) int { return cmp.Compare(a.order, b.order) })
		past.plan(host, entries, j.options.InDoubt)
		j.trail(host).expect(entries)
		plan = append(plan, entries...)
	}
	if j.options.ReadOnly {
		return nil
	}
	return errors.Join(j.rewrite(plan, kept), old.Close())
}

func (j *Journal) read(f *file) (*history, error) {
	past := &history{hosts: map[string]map[key]*entry{}, answers: map[answerKey]*answer{}}
	h, err := f.readHeader(j.options.Keyring)
	if err != nil {
		return nil, err
	}
	j.seed = h.Seed
	if h.Format == 1 {
		j.options.Warn("the run being resumed did not record its tasks' inputs: if a template, file or variable has changed since, run without --resume")
		_, err := f.scan(func(data []byte) error { return j.readFormat1(past, data, h.SealedKey != "") })
		return past, err
	}
	torn, err := f.scan(past.read)
	if err != nil {
		return nil, err
	}
	// Records are not synced one by one, which would slow every command. Only a restart loses any.
	restarted := h.Boot == "" || h.Boot != bootID()
	if (torn || restarted && !past.ended) && j.options.InDoubt != Repeat {
		return nil, errIncomplete
	}
	return past, nil
}

func (h *history) read(data []byte) error {
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return errors.Join(errDamaged, err)
	}
	h.ended, h.interrupted = r.Ended, r.Interrupted
	for _, e := range r.Entries {
		h.add(e)
	}
	for _, a := range r.Answers {
		h.count++
		a.order = h.count
		h.answers[a.answerKey] = a
	}
	for _, k := range r.Contested {
		if a := h.answers[k]; a != nil {
			a.contested = true
		}
	}
	if r.Regrade != nil {
		h.regrade(r.Regrade)
	}
	if r.Failure != nil {
		h.count++
		r.Failure.order = h.count
		h.failures = append(h.failures, r.Failure)
	}
	if r.Mark != nil {
		return h.apply(r.Mark)
	}
	return nil
}

func (h *history) add(e *entry) {
	if h.hosts[e.Host] == nil {
		h.hosts[e.Host] = map[key]*entry{}
	}
	h.count++
	e.order = h.count
	h.hosts[e.Host][e.key] = e
}

func (h *history) apply(m *mark) error {
	for _, k := range m.Keys {
		e := h.hosts[m.Host][k]
		if e == nil {
			return errDamaged
		}
		if m.State != "" {
			e.State, e.Block, e.Rescued = m.State, m.Block, m.Rescued
		}
		if m.Reached {
			e.Place = nil
		}
		e.Notify = slices.DeleteFunc(e.Notify, func(name string) bool { return name == m.Handled })
		e.Spent = e.Spent || m.Spent
		e.Checkpoint = e.Checkpoint && !m.Rescued
	}
	return nil
}

// rewrite replaces the file with one that holds only entries and answers.
func (j *Journal) rewrite(entries []*entry, kept []*answer) error {
	path := j.options.path()
	draft, err := createFile(path+draftSuffix, j.options.Keyring, j.seed)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(entries, 16) {
		data, _ := json.Marshal(record{Entries: some}) // it holds only text and numbers
		err = cmp.Or(err, draft.append(data))
	}
	for some := range slices.Chunk(kept, 16) {
		data, _ := json.Marshal(record{Answers: some}) // it holds only text and numbers
		err = cmp.Or(err, draft.append(data))
	}
	if err == nil {
		err = statefile.Commit(draft.File, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()), draft.Close())
	}
	j.file = draft
	return nil
}
