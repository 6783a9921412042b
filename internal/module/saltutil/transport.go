package saltutil

import (
	"context"
	"errors"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func transportStats() *module.Module {
	return function("transport.stats", "Count the agent's messages, bytes and reconnects since it started, and what waits in its queues.",
		func(_ context.Context, call *module.Call, _ *struct{}) (any, error) {
			if daemon, counts := call.Agent.(interface{ TransportStats() (*value.Dict, error) }); counts {
				return daemon.TransportStats()
			}
			return nil, errors.New("this host has no connection to count")
		})
}
