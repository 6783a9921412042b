package builtin

import (
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/account"
	"example.com/drover/internal/module/apache"
	"example.com/drover/internal/module/archive"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/cron"
	"example.com/drover/internal/module/edit"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/git"
	"example.com/drover/internal/module/pkg"
	"example.com/drover/internal/module/postgres"
	"example.com/drover/internal/module/saltutil"
	"example.com/drover/internal/module/saltutil/schedules"
	"example.com/drover/internal/module/service"
	"example.com/drover/internal/module/status"
	"example.com/drover/internal/module/system"
)

// States returns Salt's states. They have a registry of their own, since cmd.run is both a function and a state.
func States() *module.Registry {
	return module.NewRegistry(slices.Concat(
		account.States(),
		apache.States(),
		archive.States(),
		command.States(),
		cron.States(),
		edit.States(),
		file.States(),
		git.States(),
		pkg.States(),
		postgres.States(),
		saltutil.States(),
		schedules.States(),
		service.States(),
		status.States(),
		system.States(),
	)...)
}
