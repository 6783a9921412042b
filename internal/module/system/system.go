// Package system holds the modules that concern the host as a whole: its facts, its name, time
// zone, locales and alternatives, and its kernel's settings, modules and mounts.
package system

import (
	"slices"

	"example.com/drover/internal/module"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return slices.Concat([]*module.Module{SetupModule()}, settingModules(""), kernelModules(""), saltFunctions())
}
