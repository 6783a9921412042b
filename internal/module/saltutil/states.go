package saltutil

import "example.com/drover/internal/module"

// States returns the states that act on the agent, and those that call its functions.
func States() []*module.Module { return moduleStates() }
