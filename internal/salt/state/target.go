package state

import (
	"cmp"
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/match"
)

// Matches implements module.StateSystem.
func (*System) Matches(ctx context.Context, call *module.Call, target module.Target) (bool, error) {
	return matches(ctx, call.Agent, target)
}

func matches(ctx context.Context, agent module.Agent, target module.Target) (bool, error) {
	config := agent.Config()
	matcher, err := match.Compile(ctx, target.Kind, target.Expression, match.Options{Delimiter: target.Delimiter, Nodegroups: config.Dict("nodegroups")})
	if err != nil {
		return false, err
	}
	pillar := func() (pillar *value.Dict) {
		pillar, err = agent.Pillar(ctx)
		return pillar
	}
	verdict := matcher.Match(match.Host{ID: cmp.Or(target.ID, config.Text("id")), Grains: agent.Grains(), Pillar: pillar})
	return verdict == match.Yes, err
}
