// Package builtin lists the modules and functions that run on a host.
package builtin

import (
	"slices"
	"sync"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/account"
	"example.com/drover/internal/module/apache"
	"example.com/drover/internal/module/archive"
	"example.com/drover/internal/module/async"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/cron"
	"example.com/drover/internal/module/download"
	"example.com/drover/internal/module/edit"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/git"
	"example.com/drover/internal/module/pkg"
	"example.com/drover/internal/module/saltutil"
	"example.com/drover/internal/module/saltutil/beacons"
	"example.com/drover/internal/module/saltutil/schedules"
	"example.com/drover/internal/module/service"
	"example.com/drover/internal/module/slsutil"
	"example.com/drover/internal/module/status"
	"example.com/drover/internal/module/synchronize"
	"example.com/drover/internal/module/system"
	"example.com/drover/internal/module/wait"
)

// Shared returns one cached registry of Modules. Callers must not add to it.
var Shared = sync.OnceValue(Modules)

// Modules returns every module that runs on a host.
func Modules() *module.Registry {
	registry := module.NewRegistry(slices.Concat(
		account.Modules(), apache.Modules(), archive.Modules(), async.Modules(), command.Modules(), cron.Modules(), download.Modules(),
		edit.Modules(), file.Modules(), git.Modules(), pkg.Modules(), saltutil.Modules(), schedules.Modules(),
		beacons.Modules(), service.Modules(), slsutil.Modules(), synchronize.Modules(), system.Modules(), wait.Modules(),
	)...)
	registry.Add(status.Modules(registry)...)
	return registry
}
