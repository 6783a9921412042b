// Package service holds Ansible's modules and Salt's functions for services, as thin layers over resource/service.
package service

import (
	"example.com/drover/internal/module"
)

// Modules returns the package's modules.
func Modules() []*module.Module { return modulesAt("") }

func modulesAt(root string) []*module.Module {
	return append(saltFunctions(root),
		module.DefineOn(root, module.Spec{
			Name: "service", Summary: "Manage a service with the host's own service manager.",
			Effect: module.Restarts, Batchable: true, Backend: module.ServiceManager,
		}, runService),
		module.DefineOn(root, module.Spec{
			Name: "systemd_service", Aliases: []string{"systemd"}, Summary: "Manage a systemd unit.",
			Effect: module.Restarts, Batchable: true,
		}, runSystemd),
		module.DefineOn(root, module.Spec{
			Name: "sysvinit", Summary: "Manage a service by its init script.",
			Effect: module.Restarts,
		}, runSysvinit),
		module.DefineOn(root, module.Spec{
			Name: "service_facts", Summary: "List the services and their states, as the fact `services`.",
			Effect: module.Reads,
		}, runFacts),
	)
}
