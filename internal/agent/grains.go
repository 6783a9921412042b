package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/statefile"
)

const grainsFormat = 1

// grainStore merges the grains. Those set at run time win over static ones, which win over collected ones.
type grainStore struct {
	host *Host

	mu                sync.Mutex
	collected, merged *value.Dict
	read              os.FileInfo // of the grains file, when merged was built
}

func openGrains(ctx context.Context, host *Host) (*grainStore, error) {
	s := &grainStore{host: host, collected: host.collectGrains(ctx)}
	return s, s.change(nil)
}

func (s *grainStore) path() string {
	return filepath.Join(cmp.Or(s.host.config.sharedDir, s.host.config.Dir), "grains.json")
}

// change reads the stored grains anew, since `drover call` and the daemon share them.
func (s *grainStore) change(edit func(stored *value.Dict)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	config, stored := s.host.config, value.NewDict(0)
	path := s.path()
	s.read, _ = os.Stat(path) // nil if there are none
	if _, err := statefile.Load(path, grainsFormat, stored); err != nil {
		return err
	}
	if edit != nil {
		edit(stored)
	}
	merged := s.collected.Clone()
	merged.Update(config.Grains)
	merged.Update(stored)
	merged.Set("id", s.host.id)
	if content, err := merged.MarshalJSON(); err != nil || len(content) > link.MaxGrains {
		return fmt.Errorf("the grains must fit in %d KiB of JSON", link.MaxGrains>>10)
	}
	if edit != nil {
		if err := os.MkdirAll(config.Dir, 0o700); err != nil {
			return err
		}
		if err := statefile.Save(path, grainsFormat, stored); err != nil {
			return err
		}
	}
	s.merged = merged
	return nil
}

// Grains implements module.Agent.
func (s *grainStore) Grains() *value.Dict {
	now, err := os.Stat(s.path())
	s.mu.Lock()
	stale := err == nil && (s.read == nil || !os.SameFile(now, s.read) || !now.ModTime().Equal(s.read.ModTime()))
	s.mu.Unlock()
	if stale {
		_ = s.change(nil) // the next refresh says what is wrong
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.merged
}

// SetGrains implements module.Agent.
func (s *grainStore) SetGrains(ctx context.Context, set *value.Dict, drop ...string) error {
	err := s.change(func(stored *value.Dict) {
		stored.Update(set)
		for _, name := range drop {
			stored.Delete(name)
		}
	})
	if err != nil {
		return err
	}
	return s.host.announceIfStale(ctx)
}

// RefreshGrains implements module.Agent.
func (s *grainStore) RefreshGrains(ctx context.Context) error {
	collected := s.host.collectGrains(ctx)
	if ctx.Err() != nil { // some probes have given up
		return context.Cause(ctx)
	}
	s.mu.Lock()
	s.collected = collected
	s.mu.Unlock()
	if err := s.change(nil); err != nil {
		return err
	}
	return s.host.announceIfStale(ctx)
}
