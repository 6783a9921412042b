package pkg

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/detect"
)

func installedVersions(ctx context.Context, h resource.Host) (map[string]pkg.Versions, error) {
	m, err := detect.Manager(h, pkg.Options{})
	if err != nil {
		return nil, err
	}
	packages, err := m.Installed(ctx)
	return pkg.ByName(packages), err
}

type listArgs struct {
	AsList bool `arg:"versions_as_list" doc:"Give each package a list of versions."`
}

func listPackages(ctx context.Context, h resource.Host, a *listArgs) (any, error) {
	installed, err := installedVersions(ctx, h)
	if a.AsList {
		return installed, err
	}
	versions := map[string]string{}
	for name, v := range installed {
		versions[name] = v.String()
	}
	return versions, err
}

type namesArgs struct {
	Names []string `arg:"_args,required" doc:"The packages."`
}

// oneOrAll returns the bare version if one package was asked for.
func oneOrAll(names []string, versions map[string]string) any {
	if len(names) == 1 && !strings.Contains(names[0], "*") {
		return versions[names[0]]
	}
	return versions
}

func version(ctx context.Context, h resource.Host, a *namesArgs) (any, error) {
	installed, err := installedVersions(ctx, h)
	versions := map[string]string{}
	for _, wanted := range a.Names {
		if !strings.Contains(wanted, "*") {
			versions[wanted] = installed[wanted].String()
			continue
		}
		for name, v := range installed {
			if pyre.Fnmatch(wanted, name) {
				versions[name] = v.String()
			}
		}
	}
	return oneOrAll(a.Names, versions), err
}

type latestArgs struct {
	namesArgs
	refreshArgs
	FromRepo string `arg:"fromrepo" doc:"The release, for apt, or the repository to look in."`
}

func latestVersion(ctx context.Context, h resource.Host, a *latestArgs) (any, error) {
	if err := resource.CheckNames(a.Names...); err != nil {
		return nil, err
	}
	m, err := openManager(ctx, h, pkg.Options{Repository: a.FromRepo}, a.Refresh)
	if err != nil {
		return nil, err
	}
	packages, err := m.Installed(ctx)
	if err != nil {
		return nil, err
	}
	installed := pkg.ByName(packages)
	candidates, err := m.Candidates(ctx, a.Names)
	versions := map[string]string{}
	for _, name := range a.Names {
		versions[name] = candidates[name]
		if candidates[name] == installed[name].String() {
			versions[name] = ""
		}
	}
	return oneOrAll(a.Names, versions), err
}

type availableArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	refreshArgs
}

func upgradeAvailable(ctx context.Context, h resource.Host, a *availableArgs) (any, error) {
	latest, err := latestVersion(ctx, h, &latestArgs{namesArgs: namesArgs{[]string{a.Name}}, refreshArgs: a.refreshArgs})
	return latest != "", err
}

func listUpgrades(ctx context.Context, h resource.Host, a *refreshArgs) (any, error) {
	m, err := openManager(ctx, h, pkg.Options{}, a.Refresh)
	if err != nil {
		return nil, err
	}
	return m.Upgrades(ctx)
}
