package play

import (
	"errors"
	"slices"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/value"
)

// readVariables loads the hosts' group_vars and host_vars, so that one which cannot be read stops the run before their first task.
func (s *playScope) readVariables(hosts []*inventory.Host) error {
	s.runner.Vars.WarnOfReserved(s.play.PlayVars, s.vars.Prompted)
	s.runner.Vars.WarnOfReserved(s.runner.Vars.Extra...)
	seen := map[*value.Dict]bool{}
	for _, host := range hosts {
		layers, err := s.runner.Inventory.Layers(host, []string{s.play.Dir})
		if err != nil {
			return &MalformedError{err}
		}
		if err := s.unlockVarsFiles(host); err != nil {
			return err
		}
		for _, layer := range layers {
			if !seen[layer.Vars] {
				seen[layer.Vars] = true
				s.runner.Vars.WarnOfReserved(layer.Vars)
			}
		}
	}
	return nil
}

// unlockVarsFiles fails if one of vars_files needs another vault password.
// Other errors are ignored here, since they may go away once facts are gathered.
func (s *playScope) unlockVarsFiles(host *inventory.Host) error {
	if !slices.ContainsFunc(s.play.VarsFiles, value.HasDeferred) {
		return nil
	}
	_, err := s.runner.Vars.Scope(s.ctx, s.vars, &s.play.Frame, host)
	if _, isLocked := errors.AsType[vault.PasswordError](err); isLocked {
		return err
	}
	return nil
}
