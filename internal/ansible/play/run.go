package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/protocol/event"
)

// Options are the choices of a run of playbooks.
type Options struct {
	// StartAtTask is the name of the first task to run, or a glob for it.
	StartAtTask string
	// Step asks before each task.
	Step bool
	// Resume continues the last run of these playbooks, if it did not succeed.
	Resume bool
	// InDoubt is what Resume does with a command that may have run, or whose result no longer holds.
	InDoubt resume.Choice
	// JournalDir is where runs keep what Resume needs. If it is "", none does.
	JournalDir string
}

// Summary says how a run ended.
type Summary struct {
	// Failed and Lost are set if any host failed, or gave no answer.
	Failed, Lost bool
	// Journal is the file that Options.Resume would continue from, if there is one.
	Journal string
	// Unreached are the plays that the run ended before.
	Unreached []*playbook.Play
}

// run is one run of some playbooks.
type run struct {
	player   *Player
	runner   *taskexec.Runner // the player's
	options  Options
	progress progress
	ctx      context.Context
	// journalErr is why there is no journal, if one was wanted.
	journalErr error
	// reached counts the plays that have had their turn.
	reached int
	// playsSeen counts plays by their name and hosts.
	playsSeen map[resume.Digest]int
}

// progress is what outlasts a play.
type progress struct {
	statuses map[string]*hostStatus
	journal  *resume.Journal // nil if none is kept
	resuming bool
	stepping atomic.Bool
}

// hostStatus is how a host has fared, over all plays.
type hostStatus struct {
	event.Tally
	// Either keeps the host out of later plays.
	failed, lost bool
	// listed is set once the host has a line in the recap.
	listed bool
	trail  *resume.Trail
}

func (a *hostStatus) isOut() bool { return a.failed || a.lost }

// status returns a host's, and starts it if the host is new to the run.
func (p *progress) status(host string) *hostStatus {
	if p.statuses[host] == nil {
		p.statuses[host] = &hostStatus{Tally: event.Tally{Host: host}, trail: p.journal.Trail(host)}
	}
	return p.statuses[host]
}

// Run runs playbooks. A host that fails is no error: see Summary.
func (p *Player) Run(ctx context.Context, books []Book, options Options) (summary Summary, err error) {
	r := &run{player: p, runner: p.Runner, options: options, ctx: ctx, playsSeen: map[resume.Digest]int{}}
	r.progress.statuses = map[string]*hostStatus{}
	r.progress.stepping.Store(options.Step)
	if err := r.prepare(books); err != nil {
		return summary, err
	}
	for i, book := range books {
		if err = r.book(book, i == len(books)-1); err != nil {
			break
		}
		summary = r.summary()
		if summary.Failed || summary.Lost {
			break
		}
	}
	summary = r.summary()
	for _, book := range books {
		summary.Unreached = append(summary.Unreached, book.Plays...)
	}
	summary.Unreached = summary.Unreached[r.reached:]
	summary.Journal = r.closeJournal(err == nil && !summary.Failed && !summary.Lost)
	return summary, err
}

func (r *run) prepare(books []Book) error {
	if err := r.player.Verify(r.ctx, books); err != nil {
		return err
	}
	if r.options.Step && r.runner.Prompter == nil {
		return errors.New("--step needs a terminal to ask at")
	}
	if r.options.StartAtTask != "" && !slices.ContainsFunc(books, func(book Book) bool {
		return slices.ContainsFunc(book.Plays, func(play *playbook.Play) bool { return r.firstTask(r.player.newPlayScope(r.ctx, play)) != nil })
	}) {
		return fmt.Errorf("No matching task %q found: --start-at-task sees only tasks that --list-tasks shows", r.options.StartAtTask)
	}
	return r.openJournal(books)
}

func (r *run) book(book Book, isLast bool) error {
	for _, play := range book.Plays {
		r.reached++
		goOn, err := r.play(r.player.newPlayScope(r.ctx, play))
		if err != nil && r.ctx.Err() == nil {
			return err
		}
		if !goOn {
			break
		}
	}
	if isLast {
		r.stopUnfinished()
	}
	var tallies []event.Tally
	for _, name := range slices.Sorted(maps.Keys(r.progress.statuses)) {
		if status := r.progress.statuses[name]; status.listed {
			tallies = append(tallies, status.Tally)
		}
	}
	r.writeRetryFile(book)
	r.player.Emit(event.Recap{Tallies: tallies, Stats: r.runner.Stats()})
	return context.Cause(r.ctx)
}

// play runs one play, and reports whether the playbook goes on.
func (r *run) play(s *playScope) (goOn bool, err error) {
	if err := s.prompt(); err != nil {
		return false, err
	}
	r.identify(s)
	hosts, err := s.hosts()
	if err != nil {
		return false, err
	}
	batches, err := s.batches(hosts)
	if err != nil {
		return false, malformed(err)
	}
	name := s.name()
	first := r.firstTask(s)
	s.vars.SetName(name)
	if len(hosts) == 0 {
		r.player.Emit(event.PlayStarted{Name: name})
		r.player.Emit(event.NoHostsMatched{})
	}
	for _, host := range hosts {
		r.progress.status(host.Name)
	}
	if r.options.StartAtTask != "" && first == nil {
		r.player.Emit(event.PlayStarted{Name: name})
		return true, nil
	}
	r.options.StartAtTask = ""
	for _, some := range batches {
		r.player.Emit(event.PlayStarted{Name: name, Hosts: taskexec.Names(some)})
		if err := s.readVariables(some); err != nil {
			return false, err
		}
		b, err := r.newBatch(s, name, hosts, some, first)
		if err != nil {
			return false, malformed(err)
		}
		switch ending, err := b.perform(r.options.InDoubt); {
		case err != nil || ending == endPlaybook:
			return false, err
		case ending == endPlay:
			return true, nil
		}
	}
	return true, nil
}

func (r *run) summary() (summary Summary) {
	for _, status := range r.progress.statuses {
		summary.Failed = summary.Failed || status.failed
		summary.Lost = summary.Lost || status.lost
	}
	return summary
}

func (r *run) writeRetryFile(book Book) {
	if !r.runner.Config.RetryFilesEnabled {
		return
	}
	var names strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.progress.statuses)) {
		if r.progress.statuses[name].isOut() {
			names.WriteString(name + "\n")
		}
	}
	if names.Len() == 0 {
		return
	}
	dir := cmp.Or(r.runner.Config.RetryFilesSavePath, filepath.Dir(book.Name))
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(book.Name), filepath.Ext(book.Name))+".retry")
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(path, []byte(names.String()), 0o666)); err != nil {
		r.runner.Warn("the retry file was not written: " + err.Error())
	}
}
