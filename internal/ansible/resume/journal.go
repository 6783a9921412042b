// Package resume keeps a run's calls on disk as they are made, so that a run
// which fails or is killed can be continued.
//
// A resumed run goes through the playbook from the top and evaluates everything
// again. Each host continues after its last checkpoint: a call, such as a
// command, that is not safe to repeat. Up to there, a recorded result stands in
// for a call with the same inputs, unless chooseRechecks says otherwise. From there on, all runs as in a fresh run,
// except that a check keeps its first answer once the run has changed the host after it.
package resume

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/redact"
)

// Choice is what the operator wants done with calls that are in doubt.
type Choice string

// The choices.
const (
	Stop   Choice = "stop"
	Repeat Choice = "repeat"
	Skip   Choice = "skip"
)

// Options say which journal is meant.
type Options struct {
	Dir string
	// Run is any text that is the same for a run and the run that continues it.
	Run string
	// Keyring, if it has a password, seals the journal.
	Keyring *vault.Keyring
	// Secrets are kept out of a journal that is not sealed.
	Secrets *redact.Secrets
	// ReadOnly leaves an opened journal as it is, for a dry run.
	ReadOnly bool
	InDoubt  Choice
	// MayBeCommand reports whether a module's calls can be checkpoints. Format 1 does not say which were.
	MayBeCommand func(module string) bool
	Warn         func(string)
}

func (o Options) path() string { return filepath.Join(o.Dir, string(digestOf(o.Run))+".journal") }

// Journal is safe for concurrent use.
type Journal struct {
	options Options
	seed    uint64
	resumed bool

	mu     sync.Mutex
	trails map[string]*Trail
	// declared has the Name of each task that has been read, by file.
	declared map[string]map[Digest]bool
	// blocks is the last number given to a block.
	blocks  int
	answers answers
	// delegated has the entries of earlier runs by the other host that did the work, and by play.
	delegated map[string]map[Digest][]*entry
	file      *file
	err       error // the first failure to write
}

// Create starts a journal, in place of any that an earlier run left.
func Create(options Options) (*Journal, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(options.path() + draftSuffix) // there is one only if a run was killed in Open
	seed := rand.Uint64()
	f, err := createFile(options.path(), options.Keyring, seed)
	if err != nil {
		return nil, err
	}
	return &Journal{options: options, file: f, seed: seed, answers: newAnswers(nil), trails: map[string]*Trail{}}, nil
}

// Open reads the journal that an earlier run left, and goes on writing it.
func Open(options Options) (*Journal, error) {
	j := &Journal{options: options, resumed: true, declared: map[string]map[Digest]bool{}, trails: map[string]*Trail{}}
	j.delegated = map[string]map[Digest][]*entry{}
	if err := j.load(); err != nil {
		return nil, fmt.Errorf("cannot resume from %s: %w", options.path(), err)
	}
	return j, nil
}

// Seed returns a random number that is the same for a run and those that continue it.
func (j *Journal) Seed() uint64 {
	if j == nil {
		return rand.Uint64()
	}
	return j.seed
}

// Trail returns a host's part of the journal. A nil Journal gives a nil Trail, which records nothing.
func (j *Journal) Trail(host string) *Trail {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.trail(host)
}

func (j *Journal) trail(host string) *Trail {
	if j.trails[host] == nil {
		j.trails[host] = &Trail{
			journal: j, host: host, calls: map[Digest]int{}, seen: map[Digest]int{},
			overruled: map[Digest]Digest{}, sources: map[string]*source{},
		}
	}
	return j.trails[host]
}

// write appends a record. The caller holds mu.
func (j *Journal) write(r record) {
	if j.options.ReadOnly || j.err != nil {
		return
	}
	data, _ := json.Marshal(r) // it holds only text and numbers
	j.err = j.file.append(data)
	if j.err != nil {
		// Resuming from what is there would repeat finished work, and the run may be killed before Close.
		_ = os.Remove(j.options.path())
	}
}

// Close ends the journal, and returns its path if it is kept.
func (j *Journal) Close(keep, interrupted bool) (path string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if keep {
		j.write(record{Ended: true, Interrupted: interrupted})
	}
	switch {
	case j.options.ReadOnly:
		return j.options.path(), j.file.Close()
	case j.err != nil:
		return "", errors.Join(j.err, j.file.Close())
	case keep:
		return j.options.path(), errors.Join(j.file.Sync(), j.file.Close())
	}
	return "", errors.Join(os.Remove(j.options.path()), j.file.Close())
}
