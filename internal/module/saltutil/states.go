package saltutil

import (
	"slices"

	"example.com/drover/internal/module"
)

// States returns the states that act on the agent, and those that call its functions.
func States() []*module.Module {
	return slices.Concat(moduleStates(), grainStates(), []*module.Module{
		module.State("environ.setenv", "Set variables for the rest of this run.", setEnvironment).Lacking("update_minion"),
		module.State("test.check_pillar", "Fail unless the pillar has some keys, of the right types.", checkPillar),
	})
}
