// Package runlock keeps two runs of states from overlapping on a host, whichever processes they are in.
// Each run holds a lock on an empty file, so one that is killed leaves nothing that counts.
package runlock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

// Folder is the name, in an agent's folder, of the one that has the locks. Its number is the format's version.
const Folder = "states.1"

const pollInterval = 50 * time.Millisecond

// Run is one that is going on, or waiting for its turn.
type Run struct {
	Function, JobID string
	PID             int
	Began           time.Time
}

// String returns Salt's words for a run that is in the way.
func (r Run) String() string {
	const format = `The function "%s" is running as PID %d and was started at %s with jid %s`
	return fmt.Sprintf(format, r.Function, r.PID, r.Began.UTC().Format("2006, Jan 02 15:04:05.000000"), r.JobID)
}

func (r Run) fileName() string {
	return fmt.Sprintf("%d %d %s %s", r.Began.UnixNano(), r.PID, r.Function, r.JobID)
}

func parseName(name string) (Run, bool) {
	fields := strings.Fields(name)
	if len(fields) != 4 {
		return Run{}, false
	}
	began, errBegan := strconv.ParseInt(fields[0], 10, 64)
	pid, errPID := strconv.Atoi(fields[1])
	return Run{Began: time.Unix(0, began), PID: pid, Function: fields[2], JobID: fields[3]}, errBegan == nil && errPID == nil
}

// Policy says what a run does if there are others.
type Policy int

// The policies.
const (
	Refuse Policy = iota
	// Queue waits for those that came before.
	Queue
	Concurrent
)

// BusyError is the refusal of a run.
type BusyError struct{ Runs []Run }

func (e *BusyError) Error() string { return e.Runs[0].String() }

// Locks is the path of a host's Folder.
type Locks string

type jobKey struct{}

// WithJobID returns a context whose runs go by that id.
func WithJobID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, jobKey{}, id)
}

// JobID returns the id that WithJobID has set, if any.
func JobID(ctx context.Context) string {
	id, _ := ctx.Value(jobKey{}).(string)
	return id
}

// Enter returns once a run may begin. The error of one that is refused is a *BusyError.
func (l Locks) Enter(ctx context.Context, function string, policy Policy) (leave func(), err error) {
	earlier, leave, err := l.register(Run{Function: function, JobID: JobID(ctx), PID: os.Getpid()}, policy)
	if err != nil {
		return nil, err
	}
	for policy == Queue && slices.ContainsFunc(earlier, l.isAlive) {
		if delay.Sleep(ctx, pollInterval) != nil {
			leave()
			return nil, context.Cause(ctx)
		}
	}
	return leave, nil
}

func (l Locks) register(run Run, policy Policy) (earlier []Run, leave func(), err error) {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return nil, nil, err
	}
	earlier, unlock, err := l.survey()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if policy == Refuse && len(earlier) > 0 {
		return nil, nil, &BusyError{earlier}
	}
	run.Began = time.Now()
	if run.JobID == "" {
		run.JobID = job.NewID(run.Began)
	}
	file, err := os.OpenFile(l.path(run), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, nil, err
	}
	leave = func() {
		_ = os.Remove(file.Name()) // without its lock, one that stays is passed over
		file.Close()
	}
	if err := statefile.Lock(file, statefile.Exclusive); err != nil {
		leave()
		return nil, nil, err
	}
	return earlier, leave, nil
}

// Running returns the runs that there are, oldest first.
func (l Locks) Running() ([]Run, error) {
	runs, unlock, err := l.survey()
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	unlock()
	return runs, nil
}

// survey removes the files of runs that were killed, and returns the others. No run is added until unlock is called.
func (l Locks) survey() (runs []Run, unlock func(), err error) {
	folder, err := os.Open(string(l))
	if err != nil {
		return nil, nil, err
	}
	var names []string
	if err = statefile.Lock(folder, statefile.Exclusive); err == nil {
		names, err = folder.Readdirnames(-1)
	}
	if err != nil {
		folder.Close()
		return nil, nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		if run, isOurs := parseName(name); isOurs && l.isAlive(run) {
			runs = append(runs, run)
		} else if isOurs {
			_ = os.Remove(l.path(run)) // the next survey passes over it too
		}
	}
	return runs, func() { folder.Close() }, nil
}

func (l Locks) path(run Run) string { return filepath.Join(string(l), run.fileName()) }

// isAlive counts a run whose file cannot be opened, such as another user's.
func (l Locks) isAlive(run Run) bool {
	file, err := os.Open(l.path(run))
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	defer file.Close()
	return statefile.TryLock(file, statefile.Shared) != nil
}
