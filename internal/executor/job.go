package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/async"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
	"example.com/drover/internal/sys/statefile"
)

// jobOrder is what a job's process reads from its stdin, which keeps the
// arguments off the disk and out of the process table.
type jobOrder struct {
	Call     wire.Call `json:"call"`
	Path     string    `json:"path"`
	Contents [][]byte  `json:"contents,omitempty"` // of the call's files
}

// inJob is the key that marks the context of a background job.
type inJob struct{}

// startJob runs a call in a process that outlives the connection.
func (e *Executor) startJob(call *module.Call, request *wire.Call) (*async.State, error) {
	self, err := e.self()
	if err != nil {
		return nil, err
	}
	dir := call.ExpandPath(request.Async.Dir)
	id := fmt.Sprintf("j%d.%d", rand.Int64N(1e12), os.Getpid())
	order := jobOrder{Call: *request, Path: filepath.Join(dir, id)}
	order.Call.Become = nil
	order.Contents, err = jobContents(call, request)
	if err != nil {
		return nil, err
	}
	state := &async.State{Started: true, ID: id, ResultsFile: order.Path}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot keep the job's state: %w; set ansible_async_dir to a folder that this user can write", err)
	}
	if err := saveJob(order.Path, module.Outcome(state, nil)); err != nil {
		return nil, err
	}
	if err := launch(self.Path, &order); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the job: %w", err), os.Remove(order.Path))
	}
	state.Changed = true
	return state, nil
}

// jobContents fetches the call's files now: the job cannot ask for them later.
func jobContents(call *module.Call, request *wire.Call) ([][]byte, error) {
	if request.Python != nil {
		return pythonContents(call)
	}
	contents, all := make([][]byte, len(call.Files)), make([]int, len(call.Files))
	for i := range all {
		all[i] = i
	}
	return contents, call.Receive(all, func(i int, content io.Reader) (err error) {
		contents[i], err = io.ReadAll(content)
		return err
	})
}

func launch(program string, order *jobOrder) error {
	// The job inherits a lock on its first state, so that one which was killed
	// can be told from one that still runs.
	lock, err := os.Open(order.Path)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := statefile.Lock(lock, statefile.Exclusive); err != nil {
		return err
	}
	cmd := exec.Command(program, helper.Mode, "job")
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := process.Start(cmd); err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(stdin).Encode(order), stdin.Close())
	go func() { _ = cmd.Wait() }() // only to reap it: the job reports through its file
	return err
}

// runJob is the main function of a job's process.
func (e *Executor) runJob(ctx context.Context, stdin io.Reader) error {
	const lockDescriptor = 3
	syscall.CloseOnExec(lockDescriptor)
	var order jobOrder
	if err := json.NewDecoder(stdin).Decode(&order); err != nil {
		return err
	}
	limit := order.Call.Async.Limit
	order.Call.Async = nil
	limited, cancel := context.WithTimeout(context.WithValue(ctx, inJob{}, true), limit)
	defer cancel()
	result, err := e.Call(limited, &order.Call, wire.Streams{Upload: func(indexes []int, w io.Writer) error {
		for _, i := range indexes {
			if _, err := w.Write(order.Contents[i]); err != nil {
				return err
			}
		}
		return nil
	}})
	if wire.CodeOf(err) == wire.Stopped && ctx.Err() == nil {
		err = fmt.Errorf("async task did not complete within the requested time - %gs", limit.Seconds())
	}
	result = module.Outcome(result, err)
	result.Set("finished", true)
	return saveJob(order.Path, result)
}

func saveJob(path string, state *value.Dict) error {
	state.Set(async.FormatKey, int64(async.Format))
	data, err := state.MarshalJSON()
	if err != nil {
		return err
	}
	return statefile.Write(path, data, 0o600)
}
