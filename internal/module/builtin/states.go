package builtin

import (
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/pkg"
	"example.com/drover/internal/module/saltutil"
	"example.com/drover/internal/module/service"
	"example.com/drover/internal/module/status"
)

// States returns Salt's states. They have a registry of their own, since cmd.run is both a function and a state.
func States() *module.Registry {
	return module.NewRegistry(slices.Concat(
		command.States(),
		saltutil.States(),
		file.States(),
		pkg.States(),
		service.States(),
		status.States(),
	)...)
}
