package play

import (
	"errors"
	"fmt"
	"io/fs"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
)

func (r *run) openJournal(books []Book) (err error) {
	if r.options.JournalDir == "" || r.runner.Check && !r.options.Resume {
		return nil
	}
	var identity []any
	for _, book := range books {
		identity = append(identity, book.Plays[0].Files)
	}
	for _, name := range []string{"ansible_inventory_sources", "ansible_limit", "ansible_run_tags", "ansible_skip_tags"} {
		identity = append(identity, r.runner.Vars.Run.Get(name))
	}
	options := resume.Options{
		Dir: r.options.JournalDir, Run: value.Repr(value.From(identity)), Keyring: r.player.Keyring,
		Secrets: r.runner.Secrets, ReadOnly: r.runner.Check,
		InDoubt: r.options.InDoubt, MayBeCommand: r.runner.Catalogue.MayBeCommand, Warn: r.runner.Warn,
	}
	r.progress.resuming = r.options.Resume
	if !r.options.Resume {
		r.progress.journal, r.journalErr = resume.Create(options)
		return nil
	}
	r.progress.journal, err = resume.Open(options)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is nothing to resume: no run with these playbooks, inventory, limit and tags has failed or been interrupted")
	}
	if err != nil {
		return err
	}
	for _, book := range books {
		for _, play := range book.Plays {
			r.progress.declare(play.AllTasks(), play.Handlers)
		}
	}
	return nil
}

// closeJournal returns the journal's path if it is kept.
func (r *run) closeJournal(succeeded bool) (path string) {
	err := r.journalErr
	if r.progress.journal != nil {
		path, err = r.progress.journal.Close(!succeeded, r.ctx.Err() != nil)
	}
	if err != nil && !succeeded {
		r.runner.Warn(fmt.Sprintf("this run cannot be resumed: %v", err))
	}
	return path
}

// identify gives the play its id in the journal. Plays with the same name and hosts are told apart by their order.
func (r *run) identify(s *playScope) {
	alike := resume.Identify(s.play.Name, s.play.Hosts)
	r.playsSeen[alike]++
	s.id = resume.Identify(string(alike), int64(r.playsSeen[alike]))
	s.pattern = resume.Identify(s.play.Hosts)
	s.seed = r.progress.journal.Seed() + uint64(len(r.playsSeen)+r.playsSeen[alike])
}

// describe returns what identifies the step's task in the journal.
func (s *step) describe() resume.Task {
	if s.batch.progress.journal == nil {
		return resume.Task{}
	}
	text := []any{s.task.Name, s.task.Source, s.nesting.handler}
	if s.task.Role != nil {
		text = append(text, s.task.Role.Path)
	}
	var format1 resume.Digest
	if s.batch.progress.resuming {
		format1 = resume.Identify(append([]any{s.batch.play.Name, s.batch.play.Hosts}, text...)...)
	}
	return resume.Task{
		Text: resume.Identify(text...), Format1: format1, At: s.task.At, Name: journalName(s.task), Play: s.batch.id, Pattern: s.batch.pattern,
		Once: s.once, Handler: s.nesting.handler, Rescuable: s.nesting.rescuable,
		Conditions: taskexec.IdentifyConditions(s.task), Words: taskexec.Words(s.task), Include: s.nesting.include,
	}
}

// journalName returns what stays the same when a task is edited, if it has a name.
func journalName(task *playbook.Task) resume.Digest {
	name := []any{task.Name}
	if task.Name == nil {
		name = append(name, task.Source)
	}
	if task.Role != nil {
		name = append(name, task.Role.Path)
	}
	return resume.Identify(name...)
}

// visit begins a worker's part in the journal.
func (s *step) visit(task resume.Task, worker *member) *resume.Visit {
	task.AfterFailure, task.Flush = worker.failed, worker.flush
	if !s.once {
		return s.batch.progress.journal.Visit(task, worker.trail)
	}
	trails := make([]*resume.Trail, len(s.group))
	for i, m := range s.group {
		trails[i] = m.trail
	}
	return s.batch.progress.journal.Visit(task, trails...)
}

// restart sends a worker, or under run_once its group, back to the top of its block.
func (s *step) restart(worker *member) {
	for _, m := range s.group {
		if s.once || m == worker {
			m.restarting = true
		}
	}
}

// blockEnd says how a member leaves a block. rescued is set if it went to the block's rescue.
func (b *batch) blockEnd(block *playbook.Block, m *member, rescued bool) resume.BlockEnd {
	switch {
	case m.lost || m.restarting || b.isOver() || !rescued && len(block.Always) == 0:
		return resume.NotCleanedUp
	case m.failing:
		return resume.Failed
	case rescued:
		return resume.Rescued
	}
	return resume.Completed
}
