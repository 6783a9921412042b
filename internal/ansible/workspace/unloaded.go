package workspace

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"example.com/drover/internal/ansible/python"
)

// refuseUnloaded refuses the plugins that any command of Ansible's would use by
// itself, with or without a playbook. Callbacks wait for RefuseCallbacks.
func refuseUnloaded(library *python.Library) error {
	return python.RefuseActive(slices.DeleteFunc(unloadedAtStart(library), isCallback))
}

// RefuseCallbacks returns an error if Ansible would run a callback from the
// settings that Drover lacks.
func (w *Workspace) RefuseCallbacks() error {
	library := w.Catalogue.Library
	warnings, err := library.EnabledCallbacks()
	for _, warning := range warnings {
		w.Warn(warning)
	}
	callbacks := slices.DeleteFunc(unloadedAtStart(library), func(u python.Unloaded) bool { return !isCallback(u) })
	return errors.Join(err, python.RefuseActive(callbacks))
}

func isCallback(u python.Unloaded) bool { return u.Kind == "callback" }

func unloadedAtStart(library *python.Library) []python.Unloaded {
	plugins := library.UnloadedConfigured()
	if dir, err := filepath.Abs(library.Config.PlaybookDir); err == nil && library.Config.PlaybookDir != "" {
		plugins = append(plugins, library.UnloadedIn(dir)...)
	}
	return plugins
}

// admitter returns the Loader's Admit, which looks at each folder once.
func (w *Workspace) admitter(library *python.Library) func(dir string) error {
	configured := sync.OnceValue(w.RefuseCallbacks)
	admitted := map[string]bool{} // the Loader's lock covers it
	return func(dir string) error {
		if admitted[dir] {
			return nil
		}
		if err := configured(); err != nil {
			return err
		}
		err := python.RefuseActive(library.UnloadedIn(dir))
		admitted[dir] = err == nil
		return err
	}
}
