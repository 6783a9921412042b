package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/grains"
)

// Device is what a proxy agent stands for, in place of the machine that it runs on.
// It is safe for concurrent use.
type Device interface {
	// Handler answers with NotOnDevice what the device cannot do.
	wire.Handler
	// Grains asks the device. If it does not answer, they are the last that are known.
	Grains(ctx context.Context) *value.Dict
	Functions() []string
	Close() error
}

// NotOnDevice is the result of a call that a device cannot do.
func NotOnDevice(function string) *value.Dict {
	function = cmp.Or(strings.TrimPrefix(function, "_"), "raw") // as the operator knows it
	return module.Outcome(nil, fmt.Errorf("'%s' is not available on this device: sys.list_functions lists what is", function))
}

func (h *Host) collectGrains(ctx context.Context) *value.Dict {
	if device := h.config.Device; device != nil {
		return device.Grains(ctx)
	}
	collected := grains.Collect(ctx)
	collected.Set("server_id", grains.ServerID(h.id))
	collected.Set("master", h.Config().Get("master"))
	return collected
}

func (h *Host) deviceFunctions() []string {
	names := append([]string{"sys.list_functions"}, h.config.Device.Functions()...)
	for _, m := range builtin.Shared().All() {
		if m.Agent&module.ForDevices != 0 {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *Host) callDevice(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	switch {
	case call.Program != nil || call.Python != nil || call.Async != nil:
		return NotOnDevice(call.Function), nil
	case call.Shell != nil:
	case call.Function == "sys.list_functions":
		return module.Outcome(&module.Return{Value: h.deviceFunctions()}, nil), nil
	case call.Function == "event.send" && value.Truthy(call.Args.Get("with_env")):
		return module.Outcome(nil, errors.New("with_env is not available on a device, which has no environment")), nil
	case hasUse(call.Function, module.ForDevices) && h.automation == nil && hasUse(call.Function, module.InDaemon):
		return h.askDaemon(ctx, call), nil
	case hasUse(call.Function, module.ForDevices):
		// A new call, so that nothing else in this one can reach the executor.
		return h.executor.Call(ctx, &wire.Call{Function: call.Function, Args: call.Args, Check: call.Check, Diff: call.Diff}, wire.Streams{})
	}
	return h.config.Device.Call(ctx, call, streams)
}
