package wire

import (
	"sync/atomic"

	"example.com/drover/internal/lang/value"
)

// Changes counts the calls that may have changed a host. It is what a caller puts in Call.Changes.
type Changes struct{ count atomic.Uint64 }

// Note counts a call by its answer, unless that shows it changed nothing.
func (c *Changes) Note(result *value.Dict, err error) {
	if CodeOf(err) == Unreachable {
		return
	}
	if err != nil || value.Truthy(result.Get("changed")) || value.Truthy(result.Get("failed")) || value.Truthy(result.Get("finished")) {
		c.count.Add(1)
	}
}

// Stamp returns a copy of call that carries the count, mixed with any that it had.
func (c *Changes) Stamp(call *Call) *Call {
	stamped := *call
	const mix = 0x9e3779b97f4a7c15 // a plain sum would hide one count rising as another restarts
	stamped.Changes = call.Changes*mix + c.count.Load()
	return &stamped
}
