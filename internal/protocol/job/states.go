package job

import (
	"slices"
	"strings"
)

// MaskedField is in the result of a state run that quotes its pillar. It has the fields to store in place of the real ones.
// Only the host knows the pillar that the run had.
const MaskedField = "masked"

// IsStateFunction reports whether a function is one of state.*.
func IsStateFunction(name string) bool { return strings.HasPrefix(name, "state.") }

// AppliesStates reports whether a function returns the results of states, or else why they did not compile.
func AppliesStates(function string) bool {
	name, found := strings.CutPrefix(function, "state.")
	return found && slices.Contains(strings.Fields("apply test highstate sls sls_id top single high template template_str"), name)
}

// MaskStates puts each result's MaskedField in its place, and marks the return as withheld if there is one.
func (r *Return) MaskStates() {
	r.Results = slices.Clone(r.Results)
	for i, result := range r.Results {
		if masked := result.Dict(MaskedField); masked != nil && result.Has("return") {
			r.Results[i] = result.Clone()
			r.Results[i].Delete(MaskedField)
			r.Results[i].Update(masked)
			r.Withheld = true
		}
	}
}
