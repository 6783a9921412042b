package taskexec

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
)

var errTimedOut = errors.New("timed out")

// clock applies the task's timeout to a step, its templates included. A nil clock never runs out.
type clock struct {
	timeout time.Duration
	// ctx is what the step evaluates under.
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

// startClock times the step's evaluation from now on, if its task has a timeout.
func (s *step) startClock() {
	if s.Task.Timeout == nil && s.runner.Config.TaskTimeout <= 0 {
		return
	}
	settings := Settings{Eval: s.settings.Eval} // attempts reports any error
	timeout := settings.Seconds(s.Task.Timeout, s.runner.Config.TaskTimeout)
	if timeout <= 0 {
		return
	}
	c := &clock{timeout: timeout}
	c.ctx, c.cancel = context.WithCancelCause(s.ctx)
	c.timer = time.AfterFunc(timeout, func() { c.cancel(errTimedOut) })
	s.clock = c
	s.scope = s.scope.WithContext(c.ctx)
	s.settings.Eval = s.scope.Evaluator()
}

// context returns the context that ends when the step's time is up.
func (s *step) context() context.Context {
	if s.clock == nil {
		return s.ctx
	}
	return s.clock.ctx
}

// restart gives the next piece of work the whole timeout.
func (c *clock) restart() {
	if c != nil {
		c.timer.Reset(c.timeout)
	}
}

// pause stops the clock for a wait that does not count, such as the delay between retries.
func (c *clock) pause() {
	if c != nil {
		c.timer.Stop()
	}
}

func (c *clock) stop() {
	if c != nil {
		c.timer.Stop()
		c.cancel(nil)
	}
}

func (c *clock) ranOut() bool { return c != nil && errors.Is(context.Cause(c.ctx), errTimedOut) }

// timeOut makes a result that of a task which took too long. err is how its work ended.
func (d draft) timeOut(timeout time.Duration, err error) {
	d.Data = value.DictOf("changed", false, "timedout", value.DictOf("period", int64(timeout.Seconds())))
	code := wire.CodeOf(err)
	message := fmt.Sprintf("Task failed: Timed out after %g second(s).", timeout.Seconds())
	if code == wire.Unknown {
		message += " But " + err.Error()
	}
	d.fail(&wire.Error{Code: code, Message: message})
	d.Code = CodeTimeout
}

// markTimeout turns a template's failure into a timeout, if that is what caused it.
func (s *step) markTimeout(result draft) draft {
	if s.clock.ranOut() && result.Outcome == event.Failed && result.Code == "" {
		result.timeOut(s.clock.timeout, nil)
	}
	return result
}
