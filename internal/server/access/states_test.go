package access

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

func TestAPatternDoesNotPermitStatesOfTheCallersOwn(t *testing.T) {
	apply, single := &job.Call{Function: "state.apply"}, &job.Call{Function: "state.single"}
	withPillar := &job.Call{Function: "state.apply", Kwargs: value.DictOf("pillar", value.DictOf("version", 2))}
	listed := value.DictOf("*", value.DictOf("state.apply", value.DictOf("kwargs", value.DictOf("pillar", nil))))
	for _, c := range []struct {
		permission any
		call       *job.Call
		want       bool
	}{
		{"state.*", apply, true},
		{"state.*", single, false},
		{"state.*", &job.Call{Function: "state.high"}, false},
		{"state.*", &job.Call{Function: "state.template"}, false},
		{"state.*", &job.Call{Function: "ansible.builtin.state.template_str"}, false},
		{".*template_str", &job.Call{Function: "state.template_str"}, false},
		{"state.*", withPillar, false},
		{"state.apply", withPillar, false},
		{listed, withPillar, true},
		{"state.single", single, true},
		{".*", single, true},
		{".*", withPillar, true},
	} {
		if got := With("ann", c.permission).May(Hosts, c.call); got != c.want {
			t.Errorf("%v permits %v: %v", c.permission, c.call, got)
		}
	}
}
