package job

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

const withheld = "(not kept in the job history)"

// SaltFunction is Salt's `fun`: a name, or a list of them.
func (w *Work) SaltFunction() any {
	if len(w.Calls) == 1 {
		return w.Calls[0].Function
	}
	return value.Strings(w.Functions())
}

// SaltArguments is Salt's `arg` if marked, and its `fun_args` if not.
func (w *Work) SaltArguments(marked bool) any {
	all := value.NewList()
	for _, call := range w.Calls {
		args := value.NewList(slices.Clone(call.Positional())...)
		if call.Kwargs.Len() > 0 {
			named := value.NewDict(call.Kwargs.Len() + 1)
			if marked {
				named.Set("__kwarg__", true)
			}
			named.Update(call.Kwargs)
			args.Append(named)
		}
		if len(w.Calls) == 1 {
			return args
		}
		all.Append(args)
	}
	return all
}

// SaltTarget is Salt's `tgt` and `tgt_type`.
func (t *Target) SaltTarget() (target any, kind string) {
	switch t.Match {
	case "":
		return t.Expression, "glob"
	case "list":
		return value.Strings(strings.Split(t.Expression, ",")), t.Match
	}
	return t.Expression, t.Match
}

// SaltMinions is Salt's `minions`, which leaves out the names that are `missing`.
func (j *Job) SaltMinions() []string {
	return j.Hosts[:max(len(j.Hosts)-len(j.Missing), 0)] // the server puts those last
}

// SaltReturn is Salt's `return`, `retcode` and `success`. With several calls,
// each is a dict by function, in which a repeated one is numbered.
func (w *Work) SaltReturn(r *Return) (returned, retcode, success any) {
	if len(r.Results) == 0 || len(w.Calls) == 1 {
		v, code := r.Answer(0)
		return v, code, code == 0
	}
	values := value.NewDict(0)
	codes := value.NewDict(0)
	successes := value.NewDict(0)
	for i, call := range w.Calls {
		name := call.Function
		for repeat := 2; values.Has(name); repeat++ {
			name = fmt.Sprintf("%s#%d", call.Function, repeat)
		}
		v, code := r.Answer(i)
		values.Set(name, v)
		codes.Set(name, code)
		successes.Set(name, code == 0)
	}
	return values, codes, successes
}

// Answer returns one call's bare value, or all the fields of a module's result, and its retcode.
func (r *Return) Answer(call int) (any, int64) {
	if call >= len(r.Results) {
		var code int64
		if r.Code != "" || r.Outcome == event.Failed || r.Outcome.Lost() {
			code = 1
		}
		if r.Withheld {
			return withheld, code
		}
		return r.Message, code
	}
	result := r.Results[call]
	v, isBare := result.Field("return")
	switch {
	case v == nil && value.Truthy(result.Get("failed")) && (isBare || result.Len() <= len([]string{"changed", "failed", "msg"})):
		v = result.Get("msg")
	case !isBare:
		v = result
	}
	return v, Retcode(result)
}
