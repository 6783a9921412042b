// Package pkg holds the modules that work with whichever package manager a host
// has. Each manager's own modules are in the folders below.
package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/apk"
	"example.com/drover/internal/module/pkg/apt"
	"example.com/drover/internal/module/pkg/pip"
	"example.com/drover/internal/module/pkg/rpm"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/facts"
)

// Modules returns the package's modules, and those of every manager.
func Modules() []*module.Module { return modulesAt("") }

// managers are the modules that package and Salt's functions hand their work to.
type managers struct{ *module.Registry }

func modulesAt(root string) []*module.Module {
	own := slices.Concat(apt.Modules(root), rpm.Modules(root), apk.Modules(root))
	m := managers{module.NewRegistry(own...)}
	return slices.Concat(own, pip.Modules(root), m.saltFunctions(root), []*module.Module{
		tool.Define(root, module.Spec{Name: "package", Summary: "Install or remove packages with the host's own package manager."}, m.runPackage),
		tool.Define(root, module.Spec{Name: "package_facts", Summary: "List the installed packages, as the fact `packages`."}, runFacts),
	})
}

type packageArgs struct {
	Use    string      `arg:"use" default:"auto" doc:"The module to use: apt, dnf, dnf5, yum or apk."`
	Others *value.Dict `arg:"*" doc:"name, state and any other argument of that module."`
}

func (m managers) runPackage(ctx context.Context, h tool.Host, args *packageArgs) (*value.Dict, error) {
	name := args.Use
	if name == "auto" {
		name = facts.PackageManager(h.Root, h.Env)
	}
	if name == "unknown" {
		return nil, errors.New("Could not detect a package manager. Try using the 'use' option.")
	}
	manager := m.Find(name)
	if manager == nil {
		return nil, fmt.Errorf("Could not find a matching action for the %q package manager: package knows apt, dnf, yum and apk, so call that manager's own module", name)
	}
	return manager.Run(ctx, h.Call, args.Others)
}
