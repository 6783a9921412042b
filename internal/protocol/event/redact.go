package event

import (
	"sync"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

const censored = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"

// Serialised returns a sink that may be called concurrently. Each distinct
// warning passes once.
func Serialised(next Sink) Sink {
	var mu sync.Mutex
	warned := map[Warning]bool{}
	return func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		if warning, ok := e.(Warning); ok {
			if warned[warning] {
				return
			}
			warned[warning] = true
		}
		next(e)
	}
}

// Redacted returns a sink that hides secrets and no_log results from next. It
// stands before every output. A Task's name is masked by whoever makes it.
func Redacted(secrets *redact.Secrets, next Sink) Sink {
	return func(e Event) {
		switch e := e.(type) {
		case PlayStarted:
			e.Name = secrets.Text(e.Name)
			next(e)
		case Output:
			e.Line = secrets.Text(e.Line)
			next(e)
		case ItemDone:
			e.Result = e.Result.redacted(secrets)
			next(e)
		case HostDone:
			e.Result = e.Result.redacted(secrets)
			next(e)
		case Included:
			e.Name, e.Label = secrets.Text(e.Name), secrets.Value(e.Label)
			next(e)
		case Recap:
			if e.Stats != nil {
				e.Stats, _ = secrets.Value(e.Stats).(*value.Dict)
			}
			next(e)
		case Warning:
			next(Warning{secrets.Text(e.Text)})
		default:
			next(e)
		}
	}
}

func (r *Result) redacted(secrets *redact.Secrets) *Result {
	safe := *r
	safe.LoopVars = nil
	safe.Notify = nil
	safe.Items = nil
	for _, item := range r.Items {
		safe.Items = append(safe.Items, item.redacted(secrets))
	}
	if r.NoLog {
		safe.Data = value.DictOf("censored", censored, "changed", value.Truthy(r.Data.Get("changed")))
		safe.Label = "(censored due to no_log)"
		safe.ShowDiff = false
		safe.ShowData = false
		return &safe
	}
	safe.Data, _ = secrets.Value(r.Data).(*value.Dict)
	safe.Label = secrets.Value(r.Label)
	safe.Delegate = secrets.Text(r.Delegate)
	return &safe
}
