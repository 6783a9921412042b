package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/process"
)

// askTimeout bounds asking a device what it is.
const askTimeout = 30 * time.Second

// driver reaches a device through the operator's program, which is run once for each request.
type driver struct {
	id, dir string
	argv    []string
	options *value.Dict
	log     *slog.Logger
	// turn lets one request run at a time, since many devices take only one session.
	turn  chan struct{}
	known atomic.Pointer[description] // nil until it has described the device
}

type request struct {
	ID       string      `json:"id"`
	Proxy    *value.Dict `json:"proxy"`
	Function string      `json:"function"`
	Args     *value.Dict `json:"args"`
	Check    bool        `json:"check"`
}

type description struct {
	Grains    *value.Dict `json:"grains"`
	Functions []string    `json:"functions"`
	CheckMode bool        `json:"check_mode"`
}

func newDriver(id string, options *value.Dict, file string, log *slog.Logger) (*driver, error) {
	argv, err := conf.Argv(options.Get("cmd"))
	if err != nil {
		return nil, fmt.Errorf("cmd: %w", err)
	}
	return &driver{id: id, dir: conf.Beside(file, "."), argv: argv, options: options, log: log, turn: make(chan struct{}, 1)}, nil
}

// ask decodes the program's output into answer. An error has a wire.Code unless the program has said that it failed.
func (d *driver) ask(ctx context.Context, function string, args *value.Dict, check bool, answer any) error {
	input, err := json.Marshal(request{ID: d.id, Proxy: d.options, Function: function, Args: args.Clone(), Check: check})
	if err != nil {
		return err
	}
	leave, err := wire.Enter(ctx, d.turn)
	if err != nil {
		return wire.NotStarted(ctx)
	}
	defer leave()
	started := false
	stdin := bytes.NewReader(append(input, '\n'))
	output, err := process.Run(ctx, process.Command{Argv: d.argv, Dir: d.dir, Stdin: stdin, Started: func(int) { started = true }})
	switch {
	case !started:
		return wire.Errorf(wire.Unreachable, "cannot start the driver: %v", err)
	case err != nil:
		return wire.Errorf(wire.Unknown, "the driver was ended, and the device may have done the work: %v", err)
	case output.ExitCode != 0:
		return fmt.Errorf("the driver exited with %d: %.2000s", output.ExitCode, strings.TrimSpace(output.Stderr))
	}
	if err := json.Unmarshal([]byte(output.Stdout), answer); err != nil {
		return wire.Errorf(wire.Unknown, "the driver must print one JSON object: %v", err)
	}
	return nil
}

func (d *driver) describe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	described := new(description)
	err := d.ask(ctx, "describe", nil, false, described)
	if err == nil {
		d.known.Store(described)
	}
	return err
}

func (d *driver) Grains(ctx context.Context) *value.Dict {
	if err := d.describe(ctx); err != nil {
		d.log.Warn("cannot collect the grains", "reason", err)
	}
	grains := value.DictOf("proxytype", "driver")
	if known := d.known.Load(); known != nil {
		grains.Update(known.Grains)
	}
	return grains
}

func (d *driver) Functions() []string {
	if known := d.known.Load(); known != nil {
		return known.Functions
	}
	return nil
}

func (d *driver) Call(ctx context.Context, call *wire.Call, _ wire.Streams) (*value.Dict, error) {
	if d.known.Load() == nil {
		if err := d.describe(ctx); err != nil {
			return nil, wire.Errorf(wire.Unreachable, "the driver cannot describe the device: %v", err)
		}
	}
	switch known := d.known.Load(); {
	case call.Shell != nil || !slices.Contains(known.Functions, call.Function):
		return agent.NotOnDevice(call.Function), nil
	case call.Become != nil || len(call.Env)+len(call.Files) > 0:
		return module.Outcome(nil, errors.New("a driver takes no become, environment or files")), nil
	case call.Check && !known.CheckMode:
		return module.Outcome(module.Skipped("the driver has no check mode"), nil), nil
	}
	answer := new(value.Dict)
	err := d.ask(ctx, call.Function, call.Args, call.Check, answer)
	switch {
	case wire.CodeOf(err) != "":
		return nil, err
	case err != nil:
		return module.Outcome(nil, err), nil
	case !answer.Has("return"):
		return nil, wire.Errorf(wire.Unknown, `the driver's answer lacks "return"`)
	}
	return module.Outcome(module.Changed(value.Truthy(answer.Get("changed")), answer.Get("return")), nil), nil
}

func (*driver) Close() error { return nil }
