package jinja

import "context"

type lookingKey struct{}

// OnLooking returns a context under which Looking calls before, which may be nil.
func OnLooking(ctx context.Context, before func()) context.Context {
	return context.WithValue(ctx, lookingKey{}, before)
}

// Looking must be called by a plugin before it reads or changes outside state, such as a file, a
// program or the clock.
func Looking(ctx context.Context) {
	if before, _ := ctx.Value(lookingKey{}).(func()); before != nil {
		before()
	}
}
