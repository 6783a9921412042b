// Package rpm holds the modules for the packages of Red Hat's family, their
// repositories and their keys. They drive dnf, dnf5 or yum by its command line.
package rpm

import (
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	return []*module.Module{
		tool.Define(root, module.Spec{Name: "dnf", Aliases: []string{"dnf5", "yum"}, Summary: "Install, upgrade and remove RPM packages."}, runDnf),
		tool.Define(root, module.Spec{Name: "yum_repository", Summary: "Manage a repository of dnf or yum."}, runRepository),
		tool.Define(root, module.Spec{Name: "rpm_key", Summary: "Add or remove a key that rpm trusts."}, runKey),
	}
}
