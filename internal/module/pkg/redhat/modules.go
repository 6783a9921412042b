// Package redhat holds the modules for the repositories and keys of Red Hat's family.
package redhat

import (
	"example.com/drover/internal/module"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	return []*module.Module{
		module.DefineOn(root, module.Spec{
			Name: "yum_repository", Summary: "Manage a repository of dnf or yum.",
			Batchable: true,
		}, runRepository),
		module.DefineOn(root, module.Spec{
			Name: "rpm_key", Summary: "Add or remove a key that rpm trusts.",
			Batchable: true,
		}, runKey),
	}
}
