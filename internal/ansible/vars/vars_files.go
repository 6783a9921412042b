package vars

import (
	"errors"
	"io/fs"
	"slices"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// addVarsFiles lays the play's vars_files over the scope so far. Their names
// may depend on the host, and on the files before them.
func (s *Scope) addVarsFiles() error {
	s.play.mu.RLock()
	shared := s.play.files
	s.play.mu.RUnlock()
	if shared != nil {
		s.low = append(s.low, shared...)
		return nil
	}
	first := len(s.low)
	for _, entry := range s.play.VarsFiles {
		variables, err := s.varsFile(entry)
		if err != nil && s.mayResolveLater(entry, err) {
			continue
		}
		if err != nil {
			return s.play.At.Errorf("vars_files: %w", err)
		}
		s.store.WarnOfReserved(variables...)
		s.low = add(s.low, "play vars_files", variables...)
	}
	if !slices.ContainsFunc(s.play.VarsFiles, value.HasDeferred) {
		s.play.mu.Lock()
		defer s.play.mu.Unlock()
		s.play.files = slices.Clone(s.low[first:])
	}
	return nil
}

// mayResolveLater reports whether a vars_files entry may have failed only because there is no host yet, or no facts.
func (s *Scope) mayResolveLater(entry any, err error) bool {
	if s.host == nil {
		return value.HasDeferred(entry)
	}
	return templating.IsUndefined(err) && !s.store.Gathered(s.host.Name)
}

// varsFile loads the first that exists of an entry's files.
func (s *Scope) varsFile(entry any) ([]*value.Dict, error) {
	resolved, err := s.Evaluator().Resolve(entry)
	if err != nil {
		return nil, err
	}
	for _, name := range value.AsList(resolved) {
		var path string
		path, err = loader.Find([]string{s.play.Dir}, "vars", value.Str(name))
		if err == nil {
			return s.store.Files.LoadVarsList(path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil, err
}
