package play

import (
	"errors"
	"fmt"
	"io/fs"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
)

func (r *run) openJournal(books []Book) (err error) {
	if r.JournalDir == "" || r.Runner.Check && !r.Resume {
		return nil
	}
	var identity []any
	for _, book := range books {
		identity = append(identity, book.Plays[0].Files)
	}
	for _, name := range []string{"ansible_inventory_sources", "ansible_limit", "ansible_run_tags", "ansible_skip_tags"} {
		identity = append(identity, r.Vars.Run.Get(name))
	}
	options := resume.Options{
		Dir: r.JournalDir, Run: value.Repr(value.From(identity)), Keyring: r.Keyring, Secrets: r.Secrets, ReadOnly: r.Runner.Check,
		InDoubt: r.InDoubt, MayBeCommand: r.Catalogue.MayBeCommand, Warn: r.Warn,
	}
	r.resuming = r.Resume
	if !r.Resume {
		r.journal, r.unkept = resume.Create(options)
		return nil
	}
	if r.journal, err = resume.Open(options); errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is nothing to resume: no run with these playbooks, inventory, limit and tags has failed or been interrupted")
	}
	return err
}

// closeJournal returns the journal's path if it is kept.
func (r *run) closeJournal(succeeded bool) (path string) {
	err := r.unkept
	if r.journal != nil && succeeded {
		for _, warning := range r.journal.Leftovers() {
			r.Warn(warning)
		}
	}
	if r.journal != nil {
		path, err = r.journal.Close(!succeeded, r.ctx.Err() != nil)
	}
	if err != nil && !succeeded {
		r.Warn(fmt.Sprintf("this run cannot be resumed: %v", err))
	}
	return path
}

// identify names the play for the journal. Its number among those of its name and hosts is part of that.
func (r *run) identify(s *stage) {
	alike := resume.Identify(s.play.Name, s.play.Hosts)
	r.playsSeen[alike]++
	s.id, s.pattern = resume.Identify(string(alike), int64(r.playsSeen[alike])), resume.Identify(s.play.Hosts)
	s.seed = r.journal.Seed() + uint64(len(r.playsSeen)+r.playsSeen[alike])
}

// describe says what the journal knows the step's task by.
func (s *step) describe() resume.Task {
	if s.journal == nil {
		return resume.Task{}
	}
	text := []any{s.task.Name, s.task.Source, s.handler}
	name := []any{s.task.Name}
	if s.task.Name == nil {
		name = append(name, s.task.Source)
	}
	if s.task.Role != nil {
		text, name = append(text, s.task.Role.Path), append(name, s.task.Role.Path)
	}
	var format1 resume.Digest
	if s.resuming {
		format1 = resume.Identify(append([]any{s.play.Name, s.play.Hosts}, text...)...)
	}
	return resume.Task{
		Text: resume.Identify(text...), Format1: format1, At: s.task.At, Name: resume.Identify(name...), Play: s.id, Pattern: s.pattern,
		Once: s.once, Handler: s.handler, Rescuable: s.rescuable,
	}
}

// visit begins a worker's part in the journal.
func (s *step) visit(task resume.Task, worker *member) *resume.Visit {
	task.AfterFailure = worker.failed
	if !s.once {
		return s.journal.Visit(task, worker.trail)
	}
	trails := make([]*resume.Trail, len(s.group))
	for i, m := range s.group {
		trails[i] = m.trail
	}
	return s.journal.Visit(task, trails...)
}

// restart sends a worker, or under run_once its group, back to the top of its block.
func (s *step) restart(worker *member) {
	for _, m := range s.group {
		if s.once || m == worker {
			m.restarting = true
		}
	}
}

// notifyOwed notifies what an earlier run did and this one has not, since a task is edited or skipped now.
func (b *batch) notifyOwed(group []*member) {
	for _, m := range group {
		for _, name := range m.trail.Owed(b.id) {
			m.notify(name)
		}
	}
}

// blockEnd says how a member leaves a block. fell is set if it went to the block's rescue.
func (b *batch) blockEnd(block *playbook.Block, m *member, fell bool) resume.BlockEnd {
	switch {
	case m.lost || m.restarting || b.over() || !fell && len(block.Always) == 0:
		return resume.NotCleanedUp
	case m.failing:
		return resume.Failed
	case fell:
		return resume.Rescued
	}
	return resume.Completed
}
