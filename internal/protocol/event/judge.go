package event

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// HasFailed reports whether a module's result says that it failed, or is silent on that and has an rc other than 0.
func HasFailed(result *value.Dict) bool {
	if failed, isSaid := result.Field("failed"); isSaid {
		return value.Truthy(failed)
	}
	rc := result.Get("rc")
	return rc != nil && value.Str(rc) != "0"
}

// Judge returns the outcome of a call that was answered, by whichever path.
func Judge(result *value.Dict) Outcome {
	switch {
	case HasFailed(result):
		return Failed
	case value.Truthy(result.Get("skipped")):
		return Skipped
	case value.Truthy(result.Get("changed")):
		return Changed
	}
	return OK
}

// severity ranks outcomes. Failed is above Unreachable, which would say that nothing has started.
var severity = []Outcome{Skipped, OK, Changed, Unreachable, Failed, Unknown}

// WorseThan reports whether o is more severe than other. A loop, a job or a run has its most severe outcome.
func (o Outcome) WorseThan(other Outcome) bool {
	return slices.Index(severity, o) > slices.Index(severity, other)
}
