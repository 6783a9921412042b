package args

import (
	"errors"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/job"
)

// ErrCompound is the error of a job whose functions and argument lists differ in number.
var ErrCompound = errors.New("Cannot execute compound command without defining all arguments.")

// Calls reads one function and its words, or several: their names with commas
// between, and a word that is only the separator between the words of each.
func Calls(known *module.Registry, functions string, words []string, separator string, verbatim ...string) ([]job.Call, error) {
	names, lists := strings.Split(functions, ","), [][]string{nil}
	for _, word := range words {
		if word == separator && len(names) > 1 {
			lists = append(lists, nil)
		} else {
			lists[len(lists)-1] = append(lists[len(lists)-1], word)
		}
	}
	if len(lists) != len(names) {
		return nil, ErrCompound
	}
	calls := make([]job.Call, len(names))
	for i, name := range names {
		positional, named := Parse(known.Find(name), lists[i], verbatim...)
		calls[i] = NewCall(name, positional, named)
	}
	return calls, nil
}

// NewCall returns a call whose Args and Kwargs are nil rather than empty.
func NewCall(function string, positional []any, named *value.Dict) job.Call {
	call := job.Call{Function: function}
	if len(positional) > 0 {
		call.Args = value.NewList(positional...)
	}
	if named.Len() > 0 {
		call.Kwargs = named
	}
	return call
}

// Unbind is the inverse of m.Bind: it returns the call that a user would type to give m these arguments.
func Unbind(m *module.Module, args *value.Dict) job.Call {
	var positional []any
	named := args.Clone()
	first := module.RawParams
	if len(m.Positional) > 0 {
		first = m.Positional[0]
	}
	if named.Has(first) {
		v, _ := named.Delete(first)
		positional = []any{v}
		if first == module.RestParam {
			positional, _ = value.Items(v)
		}
	}
	return NewCall(m.Name, positional, named)
}
