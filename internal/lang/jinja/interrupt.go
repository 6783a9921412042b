package jinja

import "context"

// Slow marks a filter that can take seconds without checking the context. It runs in a goroutine that
// is abandoned if the context ends, so it must have no side effects.
func (f Filter) Slow() Filter { return f.SlowIf(func(*Call, any) bool { return true }) }

// SlowIf is Slow for the calls that isSlow accepts. The others run without a goroutine.
func (f Filter) SlowIf(isSlow func(c *Call, input any) bool) Filter {
	run := f.run
	f.run = func(c *Call, input any) (any, error) {
		ctx := c.Context()
		if ctx.Done() == nil || !isSlow(c, input) {
			return run(c, input)
		}
		var result any
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			result, err = run(c, input)
		}()
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return f
}

// SlowIf is Filter.SlowIf for a test.
func (t Test) SlowIf(isSlow func(c *Call, input any) bool) Test { return Test{t.filter.SlowIf(isSlow)} }
