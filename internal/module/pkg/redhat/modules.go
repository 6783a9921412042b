// Package redhat holds the modules for the repositories and keys of Red Hat's family.
package redhat

import (
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	return []*module.Module{
		tool.Define(root, module.Spec{
			Name: "yum_repository", Summary: "Manage a repository of dnf or yum.",
			Batchable: true,
		}, runRepository),
		tool.Define(root, module.Spec{
			Name: "rpm_key", Summary: "Add or remove a key that rpm trusts.",
			Batchable: true,
		}, runKey),
	}
}
