// Package local runs calls on the controller itself.
package local

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/executor"
	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

var errClosed = wire.Errorf(wire.Unreachable, "not started: the connection was closed")

// Dialer is the local transport.
type Dialer struct{ Helpers *locate.Helpers }

// Dial implements transport.Dialer. Calls run inside this process, unless they need
// another working folder or an agent, which only another process can give them.
func (d Dialer) Dial(_ context.Context, endpoint transport.Endpoint) (transport.Conn, error) {
	current, _ := os.Getwd()
	endpoint.WorkDir = cmp.Or(endpoint.WorkDir, current)
	full := keep(d.Helpers.Full, endpoint)
	if endpoint.WorkDir == current {
		open, cancel := context.WithCancel(context.Background())
		return &inProcess{executor: executor.New(d.Helpers.Native, endpoint.HelperDir), full: full, open: open, cancel: cancel}, nil
	}
	if _, err := d.Helpers.Native(); err != nil {
		return nil, err
	}
	return &viaHelper{Keeper: keep(d.Helpers.For, endpoint), full: full}, nil
}

func keep(find func(platform string) (*helper.Binary, error), endpoint transport.Endpoint) *helper.Keeper {
	options := helper.Options{Dir: endpoint.HelperDir, Timeout: cmp.Or(endpoint.Timeout, transport.DefaultTimeout)}
	return helper.Keep(func(ctx context.Context) (*wire.Client, error) {
		binary, err := find(helper.Native)
		if err != nil {
			return nil, wire.Errorf(wire.NoHelper, "%v", err)
		}
		shell, err := helper.StartShell(exec.Command("/bin/sh"))
		if err != nil {
			return nil, wire.Errorf(wire.Unreachable, "%v", err)
		}
		return helper.StartInPlace(ctx, shell, binary.Path, endpoint.WorkDir, options)
	})
}

// viaHelper runs calls in another folder.
type viaHelper struct {
	*helper.Keeper
	full   *helper.Keeper
	closed atomic.Bool
}

func (c *viaHelper) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if !c.Alive() {
		return nil, errClosed
	}
	if call.Guest != nil {
		return c.full.Call(ctx, call, streams)
	}
	return c.Keeper.Call(ctx, call, streams)
}

func (c *viaHelper) Alive() bool { return !c.closed.Load() }

func (c *viaHelper) Close() error {
	c.closed.Store(true)
	return errors.Join(c.Keeper.Close(), c.full.Close())
}

// Close implements transport.Dialer.
func (Dialer) Close() error { return nil }

type inProcess struct {
	executor *executor.Executor
	full     *helper.Keeper
	open     context.Context
	cancel   context.CancelFunc
	running  sync.RWMutex // read-locked by each call
}

func (c *inProcess) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	c.running.RLock()
	defer c.running.RUnlock()
	if !c.Alive() {
		return nil, errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	if call.Guest != nil {
		return c.full.Call(ctx, call, streams)
	}
	return c.executor.Call(ctx, call, streams)
}

func (c *inProcess) Alive() bool { return c.open.Err() == nil }

func (c *inProcess) Close() error {
	c.cancel()
	c.running.Lock()
	defer c.running.Unlock()
	return errors.Join(c.executor.Close(), c.full.Close())
}
