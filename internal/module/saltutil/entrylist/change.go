package entrylist

import (
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/statefile"
)

// Mode says how a change is made.
type Mode struct {
	// Persist keeps the change after the daemon restarts.
	Persist bool
	// Dry only finds out whether it can be made.
	Dry bool
}

// change applies edit to the live entries and, with mode.Persist, to the stored ones. Nothing changes
// if validate or saving fails. Both callbacks run with r.mu held.
func (r *Roster) change(mode Mode, validate func() error, edit func(e *edits, isLive bool)) error {
	defer r.Changed()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := validate(); err != nil || mode.Dry {
		return err
	}
	if mode.Persist {
		next := stored{r.stored.Pillar, r.stored.clone()}
		edit(&next.edits, false)
		if err := statefile.Save(r.Path, format, next); err != nil {
			return err
		}
		r.stored = next
	}
	edit(&r.live, true)
	return nil
}

// Missing is the error for a name that no entry has.
func (r *Roster) Missing(name string) error {
	return fmt.Errorf("%s does not exist: %s.list shows what does", name, r.Key)
}

func (r *Roster) editable(name string) error {
	switch entry, found := r.find(name); {
	case !found:
		return r.Missing(name)
	case entry.Origin == Pillar:
		return fmt.Errorf("%s is configured in the pillar: change it there, or disable it", name)
	}
	return nil
}

// Add makes an entry.
func (r *Roster) Add(name string, config any, mode Mode) error {
	return r.put(name, config, mode, func() error {
		if _, found := r.find(name); found {
			return fmt.Errorf("%s already exists: use %s.modify", name, r.Key)
		} else if r.live.Entries.Len() >= maxEntries {
			return fmt.Errorf("%d have been added already: delete some", maxEntries)
		}
		return nil
	})
}

// Replace gives an entry new settings.
func (r *Roster) Replace(name string, config any, mode Mode) error {
	return r.put(name, config, mode, func() error { return r.editable(name) })
}

func (r *Roster) put(name string, config any, mode Mode, validate func() error) error {
	if err := r.check(name, config, RunTime); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return r.change(mode, validate, func(e *edits, _ bool) {
		if _, existed := r.find(name); !existed || Settings(config).Has(enabledKey) {
			delete(e.Switches, name)
		}
		e.Entries.Set(name, config)
	})
}

// Delete removes an entry. An entry from the configuration file comes back after a restart.
func (r *Roster) Delete(name string, mode Mode) error {
	return r.change(mode, func() error { return r.editable(name) }, func(e *edits, isLive bool) {
		e.Entries.Delete(name)
		delete(e.Switches, name)
		if isLive && r.file.Has(name) {
			r.hidden[name] = true
		}
	})
}

// Clear deletes all entries but the pillar's, and names them.
func (r *Roster) Clear(mode Mode) (names []string, err error) {
	all, _ := r.Entries()
	for _, entry := range all {
		if entry.Origin != Pillar {
			if err := r.Delete(entry.Name, mode); err != nil {
				return names, err
			}
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

// Switch enables or disables an entry, of any origin.
func (r *Roster) Switch(name string, on bool, mode Mode) (changed bool, err error) {
	err = r.change(mode, func() error {
		entry, found := r.find(name)
		changed = entry.Enabled != on
		if !found {
			return r.Missing(name)
		}
		return nil
	}, func(e *edits, _ bool) { e.Switches[name] = on })
	return changed, err
}

// SwitchAll enables or disables the roster, and leaves each entry's own switch as it is.
func (r *Roster) SwitchAll(on bool, mode Mode) (changed bool, err error) {
	err = r.change(mode, func() error {
		changed = r.isEnabled(enabledKey, r.file, r.stored.Pillar) != on
		return nil
	}, func(e *edits, _ bool) { e.Switches[enabledKey] = on })
	return changed, err
}

// Save stores all changes so far, so that they survive a restart.
func (r *Roster) Save(dry bool) error {
	return r.change(Mode{Persist: true, Dry: dry}, func() error { return nil }, func(e *edits, _ bool) { *e = r.live.clone() })
}

// ChangeArgs are those of every function that changes a roster.
type ChangeArgs struct {
	Persist bool `arg:"persist" default:"true" doc:"Keep the change after a restart."`
	Test    bool `arg:"test" doc:"Change nothing, as in check mode."`
}

// NameArgs are those of a function that changes one entry.
type NameArgs struct {
	Name string `arg:"name,required" doc:"The entry's name."`
	ChangeArgs
}

// Mode is how a call wants its change made.
func (a ChangeArgs) Mode(call *module.Call) Mode {
	return Mode{Persist: a.Persist, Dry: a.Test || call.Check}
}

// Answer builds the dict with which Salt's functions report a change. changes may be nil.
func (m Mode) Answer(changed bool, err error, comment string, changes *value.Dict) (any, error) {
	if err != nil {
		return value.DictOf("comment", err.Error(), "result", false), err
	}
	if m.Dry {
		comment = "Only a test: " + comment
	}
	answer := value.DictOf("comment", comment, "result", true)
	if changes != nil {
		answer.Set("changes", changes)
	}
	return module.Changed(changed, answer), nil
}
