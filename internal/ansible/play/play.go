// Package play runs playbooks: it decides which hosts run which task next, and
// keeps the account of how each host has fared.
package play

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Player runs, lists and checks playbooks.
type Player struct {
	Runner *taskexec.Runner
	Loader *playbook.Loader
	// Emit must be safe for concurrent use.
	Emit event.Sink
	// Hosts returns the hosts that patterns name, within the run's limit.
	Hosts func(patterns ...string) ([]*inventory.Host, error)
	// Keyring, if it has a password, seals what is kept for a resumed run.
	Keyring *vault.Keyring
}

// Book is a playbook that has been read.
type Book struct {
	Name  string // as it was given
	Plays []*playbook.Play
}

// MalformedError is a fault in a playbook that ends the whole run.
type MalformedError struct{ Err error }

func (e *MalformedError) Error() string { return e.Err.Error() }
func (e *MalformedError) Unwrap() error { return e.Err }

func malformed(err error) error {
	if err == nil || isUnavailable(err) {
		return err
	}
	return &MalformedError{err}
}

// isUnavailable reports whether a file is missing or locked, which says nothing against its content.
func isUnavailable(err error) bool {
	_, isMissing := errors.AsType[*playbook.NotFoundError](err)
	_, isLocked := errors.AsType[vault.PasswordError](err)
	return isMissing || isLocked
}

// Load reads playbooks, and all that they import.
func (p *Player) Load(names ...string) ([]Book, error) {
	books := make([]Book, len(names))
	for i, name := range names {
		plays, err := p.Loader.Load(name)
		if err != nil {
			return nil, malformed(err)
		}
		books[i] = Book{name, plays}
	}
	return books, nil
}

// Verify refuses books that are sure to reach a module which does not exist,
// before they change anything. One behind a condition only warns, so that a
// role's tasks for other systems do not keep it from this one.
func (p *Player) Verify(ctx context.Context, books []Book) error {
	for _, book := range books {
		for _, play := range book.Plays {
			if err := p.newPlayScope(ctx, play).verify(play.AllTasks()); err != nil {
				return malformed(err)
			}
		}
	}
	return nil
}

func (s *playScope) verify(tasks []*playbook.Task) error {
	var errs []error
	playbook.Walk(tasks, func(task *playbook.Task) {
		name, written := task.Module.(string)
		if !written || len(errs) > 0 {
			return
		}
		if _, err := s.runner.Catalogue.Find(name, &task.Frame, s.play.Dir); err == nil {
			return
		} else if selected, _ := s.selects(task); selected && len(task.When) == 0 {
			errs = append(errs, task.At.Errorf("%w", err))
		} else if selected {
			s.runner.Warn(fmt.Sprintf("%s: there is no module %s: the task will fail on hosts that reach it", task.At, value.Repr(name)))
		}
	})
	return errors.Join(errs...)
}
