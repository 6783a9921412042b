package event

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// State is the result of one of Salt's states, as the reports read it.
type State struct {
	// Function is as in file.managed.
	Function, ID, Name string
	// Outcome is Failed, Changed or OK. A change that a dry run has only predicted is also Pending.
	Outcome Outcome
	Pending bool
	Comment string
	Changes *value.Dict
	// Source is the file and line of a state that failed.
	Source   string
	Warnings []string

	Number  int64
	Started string
	// Duration is in milliseconds.
	Duration float64
}

// StateKeySeparator joins the module, ID, name and function in the key of a state's result.
const StateKeySeparator = "_|-"

// ReadState reads one entry of the value of a state run.
func ReadState(key string, v any) (s State, ok bool) {
	parts := strings.Split(key, StateKeySeparator)
	result, _ := v.(*value.Dict)
	if len(parts) < 4 || !result.Has("result") {
		return s, false
	}
	s = State{
		Function: parts[0] + "." + parts[len(parts)-1], ID: cmp.Or(result.Text("__id__"), parts[1]), Name: cmp.Or(result.Text("name"), parts[2]),
		Outcome: OK, Pending: result.Get("result") == nil, Comment: result.Text("comment"), Changes: result.Dict("changes"),
		Source: result.Text("__source__"), Started: result.Text("start_time"),
	}
	s.Number, _ = value.ToInt(result.Get("__run_num__")) // both are 0 if they are missing
	s.Duration, _ = value.ToFloat(result.Get("duration"))
	warnings, _ := value.Items(result.Get("warnings"))
	for _, warning := range warnings {
		s.Warnings = append(s.Warnings, value.Str(warning))
	}
	if result.Get("result") == false {
		s.Outcome = Failed
	} else if s.Pending || s.Changes.Len() > 0 {
		s.Outcome = Changed
	}
	return s, true
}

// ReadStates returns the states of a run in their order, if v is the value of one.
func ReadStates(v any) (states []State, ok bool) {
	results, isDict := v.(*value.Dict)
	for key, result := range results.Fields() {
		s, isState := ReadState(key, result)
		if !isState {
			return nil, false
		}
		states = append(states, s)
	}
	slices.SortStableFunc(states, func(a, b State) int { return cmp.Compare(a.Number, b.Number) })
	return states, isDict
}
