// Package builtin lists the modules and functions that run on a host.
package builtin

import (
	"slices"
	"sync"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/account"
	"example.com/drover/internal/module/archive"
	"example.com/drover/internal/module/async"
	"example.com/drover/internal/module/beacons"
	"example.com/drover/internal/module/command"
	"example.com/drover/internal/module/control"
	"example.com/drover/internal/module/cron"
	"example.com/drover/internal/module/diagnostic"
	"example.com/drover/internal/module/download"
	"example.com/drover/internal/module/edit"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/fileops"
	"example.com/drover/internal/module/git"
	"example.com/drover/internal/module/health"
	"example.com/drover/internal/module/hostdata"
	"example.com/drover/internal/module/ini"
	"example.com/drover/internal/module/kernel"
	"example.com/drover/internal/module/machine"
	"example.com/drover/internal/module/network"
	"example.com/drover/internal/module/pkg"
	"example.com/drover/internal/module/schedules"
	"example.com/drover/internal/module/service"
	"example.com/drover/internal/module/sshkeys"
	"example.com/drover/internal/module/synchronize"
	"example.com/drover/internal/module/system"
	"example.com/drover/internal/module/wait"
)

// Shared is Modules, made once, for those who add nothing to it.
var Shared = sync.OnceValue(Modules)

// Modules returns every module that runs on a host.
func Modules() *module.Registry {
	registry := module.NewRegistry(slices.Concat(
		account.Modules(), command.Modules(), edit.Modules(), file.Modules(), system.Modules(),
		control.Modules(), fileops.Modules(), hostdata.Modules(), network.Modules(), health.Modules(),
		pkg.Modules(), service.Modules(), schedules.Modules(), beacons.Modules(), async.Modules(),
		download.Modules(), archive.Modules(), git.Modules(), ini.Modules(), wait.Modules(),
		cron.Modules(), kernel.Modules(), machine.Modules(), sshkeys.Modules(), synchronize.Modules(),
	)...)
	registry.Add(diagnostic.Modules(registry)...)
	return registry
}
