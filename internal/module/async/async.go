// Package async holds async_status, which reads the file of a background job. The executor writes it.
package async

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

// Format versions a job's file. The file is the JSON that Ansible's own
// async_status reads, with this number under FormatKey.
const (
	Format    = 1
	FormatKey = "drover_format"
)

// State is a job as its file, and async_status, describe it.
type State struct {
	module.Result
	Started     bool   `json:"started"`
	Finished    bool   `json:"finished"`
	ID          string `json:"ansible_job_id"`
	ResultsFile string `json:"results_file,omitempty"`
	Erased      string `json:"erased,omitempty"`
}

type asyncStatusArgs struct {
	ID   string  `arg:"jid,required" doc:"The job's ansible_job_id."`
	Mode string  `arg:"mode" choices:"status,cleanup" default:"status" doc:"Report on the job, or erase its record."`
	Dir  string  `arg:"_async_dir,path" default:"~/.ansible_async"`
	Wait float64 `arg:"_wait"` // the most seconds to wait for the job to finish
}

// Modules returns the package's modules.
func Modules() []*module.Module {
	return []*module.Module{module.Define(module.Spec{Name: "async_status", Summary: "Report on a background job."}, asyncStatus)}
}

func asyncStatus(ctx context.Context, _ *module.Call, args *asyncStatusArgs) (any, error) {
	if args.ID != filepath.Base(args.ID) {
		return nil, fmt.Errorf("%q is not a job id", args.ID)
	}
	path := filepath.Join(args.Dir, args.ID)
	missing := State{Started: true, Finished: true, ID: args.ID, ResultsFile: path}
	if args.Mode == "cleanup" {
		if err := os.Remove(path); errors.Is(err, os.ErrNotExist) {
			return missing, errors.New("could not find job")
		} else if err != nil {
			return nil, err
		}
		return withOutput(module.Outcome(State{ID: args.ID, Erased: path}, nil)), nil
	}
	deadline := time.Now().Add(time.Duration(args.Wait * float64(time.Second)))
	for {
		state, err := readJob(path)
		if errors.Is(err, os.ErrNotExist) {
			return withOutput(module.Outcome(missing, nil)), errors.New("could not find job")
		} else if err != nil {
			return missing, err
		}
		if value.Truthy(state.Get("finished")) || !time.Now().Before(deadline) || ctx.Err() != nil {
			state.Update(value.DictOf("started", true, "ansible_job_id", args.ID, "results_file", path))
			return withOutput(state), nil
		}
		_ = delay.Sleep(ctx, 20*time.Millisecond) // if ctx ends, the state is read once more
	}
}

// withOutput adds an empty stdout and stderr where they are missing, because playbooks read them
// before the job has finished.
func withOutput(state *value.Dict) *value.Dict {
	for _, name := range []string{"stdout", "stderr"} {
		if !state.Has(name) {
			state.Set(name, "")
		}
	}
	return state
}

func readJob(path string) (*value.Dict, error) {
	state, isLocked, err := readJobFile(path)
	if err == nil && !isLocked && !value.Truthy(state.Get("finished")) {
		state, isLocked, err = readJobFile(path) // it may have finished just then
	}
	if err != nil {
		return nil, err
	}
	format, ours := state.Delete(FormatKey)
	switch {
	case !ours: // Ansible's jobs drop "started" when they finish
		state.Set("finished", !state.Has("started") || value.Truthy(state.Get("finished")))
	case format != int64(Format):
		return nil, fmt.Errorf("%s is in format %v, from a later release: upgrade drover to read it", path, format)
	case !isLocked && !value.Truthy(state.Get("finished")):
		return nil, errors.New("the job ended without a result: it was killed, or the host restarted")
	}
	return state, nil
}

// readJobFile also reports whether a job's process still holds the file.
func readJobFile(path string) (state *value.Dict, isLocked bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	isLocked = statefile.TryLock(file, statefile.Shared) != nil
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, false, err
	}
	state = new(value.Dict)
	if err := state.UnmarshalJSON(data); err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	return state, isLocked, nil
}
