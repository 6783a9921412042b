package taskexec

import (
	"strings"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

// The values of event.Result.Code that are not a wire.Code.
const (
	CodeTimeout     = "timeout"
	CodeInterrupted = "interrupted"
	// CodeInDoubt marks a call that a resumed run can neither pass over nor make again.
	CodeInDoubt = "in_doubt"
	// CodeRestartBlock marks a call that a resumed run can make only from the top of its block.
	CodeRestartBlock = "restart_block"
)

// draft is a result that is still being written.
type draft struct{ *event.Result }

func (d draft) skip(condition any) draft {
	d.Outcome, d.Ignored = event.Skipped, false
	d.Data = value.DictOf("changed", false, "skipped", true, "skip_reason", "Conditional result was False", "false_condition", condition)
	return d
}

// fail records an error, beside whatever data there is.
func (d draft) fail(err error) draft {
	if d.Data == nil {
		d.Data = value.DictOf("changed", false)
	}
	code := wire.CodeOf(err)
	d.Code = string(code)
	d.Outcome = job.Unanswered(code)
	if d.Outcome.Lost() {
		d.Data.Set("unreachable", true)
	} else {
		d.Data.Set("failed", true)
	}
	d.Data.Set("msg", err.Error())
	return d
}

// keepPartial adds what a call had done when it was stopped.
func (d draft) keepPartial(err error) {
	partial := wire.PartialOf(err)
	for _, key := range []string{"changed", "return", "retcode"} {
		if partial.Has(key) {
			d.Data.Set(key, partial.Get(key))
		}
	}
}

// noTraceback is the exception of a failure that has none.
const noTraceback = "(traceback unavailable)"

// noteException gives a failure the field that rescues often print.
func (d draft) noteException() {
	if value.Truthy(d.Data.Get("failed")) && !d.Data.Has("exception") {
		d.Data.Set("exception", noTraceback)
	}
}

// applyFailedWhen applies failed_when.
func (d draft) applyFailedWhen(failed bool) {
	d.noteException()
	d.Data.Set("failed", failed)
	d.Data.Set("failed_when_result", failed)
	if failed {
		return
	}
	if exception, found := d.Data.Delete("exception"); found {
		d.Data.Set("failed_when_suppressed_exception", exception)
	}
}

// accept takes a module's answer, and fills in what every result has.
func (d draft) accept(data *value.Dict, gives action.Output) {
	d.Data = data
	if data == nil {
		d.Data = value.NewDict(2)
	}
	if gives == action.IncludedVariables && d.Data.Has("_ansible_no_log") {
		d.NoLog = true
	}
	// These are the controller's to say, and a module might forge them.
	for _, key := range d.Data.Keys() {
		if name := value.Str(key); strings.HasPrefix(name, "_ansible_") && gives != action.Variables || name == "unreachable" {
			d.Data.Delete(key)
		}
	}
	if job.IsStateFunction(d.Module) {
		d.Data.Delete(job.MaskedField)
	}
	for _, stream := range []string{"stdout", "stderr"} {
		if text, ok := d.Data.Get(stream).(string); ok && !d.Data.Has(stream+"_lines") {
			d.Data.Set(stream+"_lines", value.LineList(text))
		}
	}
	if !d.Data.Has("failed") {
		d.Data.Set("failed", event.HasFailed(d.Data))
	}
	if !d.Data.Has("changed") {
		d.Data.Set("changed", false)
	}
}

// judge sets the outcome from the data.
func (d draft) judge() { d.Outcome = event.Judge(d.Data) }
