// Package pkg holds Ansible's modules and Salt's functions for packages, as thin layers over
// resource/pkg. The modules for repositories, keys and pip are in its subpackages.
package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/debian"
	"example.com/drover/internal/module/pkg/pip"
	"example.com/drover/internal/module/pkg/redhat"
	"example.com/drover/internal/resource/facts"
)

// Modules returns the package's modules, and those of every manager.
func Modules() []*module.Module { return modulesAt("") }

// lockAdvice follows a manager's own message about a lock, which ends in a newline.
const lockAdvice = "To wait longer, raise lock_timeout"

func modulesAt(root string) []*module.Module {
	managers := []*module.Module{
		module.DefineWithCall(root, module.Spec{
			Name: "apt", Summary: "Install, upgrade and remove Debian packages.",
			Batchable: true, MindsProcesses: module.WhenRemoving,
		}, runApt),
		module.DefineOn(root, module.Spec{
			Name: "dnf", Aliases: []string{"dnf5", "yum"}, Summary: "Install, upgrade and remove RPM packages.",
			Batchable: true, MindsProcesses: module.WhenRemoving,
		}, runDnf),
		module.DefineOn(root, module.Spec{
			Name: "apk", Aliases: []string{"community.general.apk"}, Summary: "Install, upgrade and remove Alpine packages.",
			MindsProcesses: module.WhenRemoving,
		}, runApk),
	}
	generic := packageModule{root: root, managers: module.NewRegistry(managers...)}
	others := []*module.Module{
		module.Define(module.Spec{
			Name: "package", Summary: "Install or remove packages with the host's own package manager.",
			Batchable: true, MindsProcesses: module.WhenRemoving,
			Backend: module.PackageManager, VariableArg: module.VariableArg{Name: "use", Variable: "ansible_package_use"},
		}, generic.run),
		module.DefineOn(root, module.Spec{
			Name: "package_facts", Summary: "List the installed packages, as the fact `packages`.",
			Effect: module.Reads,
		}, runFacts),
		module.DefineOn(root, module.Spec{
			Name: "dpkg_selections", Summary: "Hold a package, or release it.",
			Batchable: true,
		}, runSelections),
	}
	return slices.Concat(managers, others, module.MindingProcesses(saltFunctions(root)), alternativesFunctions(),
		debian.Modules(root), redhat.Modules(root), pip.Modules(root))
}

// packageModule is Ansible's generic package module. It passes its arguments on to the module for the
// host's package manager.
type packageModule struct {
	root     string
	managers *module.Registry
}

type packageArgs struct {
	Use    string      `arg:"use" default:"auto" doc:"The module to use: apt, dnf, dnf5, yum or apk."`
	Others *value.Dict `arg:"*" doc:"name, state and any other argument of that module."`
}

func (p packageModule) run(ctx context.Context, call *module.Call, args *packageArgs) (*value.Dict, error) {
	name := args.Use
	if name == "auto" {
		name = facts.PackageManager(p.root, call.Env)
	}
	if name == "unknown" {
		return nil, errors.New("Could not detect a package manager. Try using the 'use' option.")
	}
	manager := p.managers.Find(name)
	if manager == nil {
		return nil, fmt.Errorf("Could not find a matching action for the %q package manager: "+
			"package knows apt, dnf, yum and apk, so call that manager's own module", name)
	}
	return manager.Run(ctx, call, args.Others)
}
