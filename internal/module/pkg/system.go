package pkg

import (
	"context"
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/apk"
	"example.com/drover/internal/module/pkg/apt"
	"example.com/drover/internal/module/pkg/rpm"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/facts"
)

// system is a host's package manager, as Salt's functions use it.
type system struct {
	tool.Host
	*module.Module
	// pin goes between a name and its version.
	pin        string
	upgradeAll []any // the module's arguments for that
	upgrades   func(context.Context, tool.Host) (map[string]string, error)
	candidates func(context.Context, tool.Host, []string) (map[string]string, error)
}

func (m managers) systemOf(h tool.Host) (*system, error) {
	switch name := facts.PackageManager(h.Root, h.Env); name {
	case "apt":
		return &system{h, m.Find(name), "=", []any{"upgrade", "safe"}, apt.Upgrades, apt.Candidates}, nil
	case "dnf", "dnf5", "yum":
		return &system{h, m.Find(name), "-", []any{"name", "*", "state", "latest"}, rpm.Upgrades, rpm.Candidates}, nil
	case "apk":
		return &system{h, m.Find(name), "=", []any{"upgrade", true}, apk.Upgrades, apk.Candidates}, nil
	default:
		return nil, fmt.Errorf("the pkg functions support apt, dnf, yum and apk, and this host's package manager is %s", name)
	}
}

// versions returns the installed versions of each package, with commas between them.
func (s *system) versions(ctx context.Context) (versions map[string]string, err error) {
	versions = map[string]string{}
	add := func(name, version string) {
		if earlier, ok := versions[name]; ok {
			version = earlier + "," + version
		}
		versions[name] = version
	}
	switch s.Name {
	case "apt":
		packages, err := apt.Installed(ctx, s.Host)
		for _, p := range packages {
			add(p.Name, p.Version)
		}
		return versions, err
	case "dnf":
		packages, err := rpm.Installed(ctx, s.Host)
		for _, p := range packages {
			add(p.Name, p.FullVersion())
		}
		return versions, err
	}
	packages, err := apk.Installed(s.Host)
	for _, p := range packages {
		add(p.Name, p.Version)
	}
	return versions, err
}

// run runs the manager's module, and reports whether it changed anything.
func (s *system) run(ctx context.Context, args *value.Dict) (bool, error) {
	result, err := s.Module.Run(ctx, s.Call, args)
	return value.Truthy(result.Get("changed")), err
}

func (s *system) refresh(ctx context.Context, wanted bool) (err error) {
	if wanted {
		_, err = s.run(ctx, value.DictOf("update_cache", true))
	}
	return err
}

type versionChange struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// change runs the manager's module, and returns how each package's version changed.
func (s *system) change(ctx context.Context, args *value.Dict) (any, error) {
	before, err := s.versions(ctx)
	if err != nil {
		return nil, err
	}
	changed, err := s.run(ctx, args)
	if err != nil {
		return nil, err
	}
	after, err := s.versions(ctx)
	changes := map[string]versionChange{}
	for _, versions := range []map[string]string{before, after} {
		for name := range versions {
			if before[name] != after[name] {
				changes[name] = versionChange{before[name], after[name]}
			}
		}
	}
	return module.Changed(changed, changes), err
}
