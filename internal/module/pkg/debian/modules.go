// Package debian holds the modules for apt's sources and keys, and for debconf.
package debian

import (
	"example.com/drover/internal/module"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	return []*module.Module{
		module.DefineWithCall(root, module.Spec{
			Name: "apt_repository", Summary: "Add or remove a line of apt's sources.",
			Batchable: true,
		}, runRepository),
		module.DefineOn(root, module.Spec{
			Name: "deb822_repository", Summary: "Manage a .sources file of apt, and its key.",
			Batchable: true,
		}, runDeb822),
		module.DefineOn(root, module.Spec{
			Name: "apt_key", Summary: "Add or remove a key that apt trusts.",
			Batchable: true,
		}, runKey),
		module.DefineWithCall(root, module.Spec{
			Name: "debconf", Summary: "Answer a package's configuration question.",
			Batchable: true,
		}, runDebconf),
	}
}
