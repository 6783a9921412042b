package pkg

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/detect"
)

func saltFunctions(root string) []*module.Module {
	return append(slices.Concat(catalogFunctions(root), repoFunctions(root)),
		function(root, "pkg.install name refresh fromrepo skip_verify",
			"Install packages, or upgrade them, and return the versions that changed.", install),
		function(root, "pkg.remove name pkgs", "Remove packages.", remover(pkg.Absent)),
		function(root, "pkg.purge name pkgs", "Remove packages and their configuration.", remover(pkg.Purged)),
		function(root, "pkg.upgrade refresh dist_upgrade", "Upgrade every package.", upgrade),
		function(root, "pkg.autoremove", "Remove dependencies that nothing needs.", autoremove),
		function(root, "pkg.refresh_db", "Update the lists of packages.", refreshDB),
		function(root, "pkg.list_pkgs versions_as_list", "Return the version of every installed package.", listPackages),
		function(root, "pkg.version "+module.RestParam, "Return the installed version of a package, or of each of several.", version),
		function(root, "pkg.latest_version "+module.RestParam,
			"Return the version that would be installed, or nothing if it already is.", latestVersion),
		function(root, "pkg.available_version "+module.RestParam, "The same as pkg.latest_version.", latestVersion),
		function(root, "pkg.upgrade_available name", "Say whether a package could be installed or upgraded.", upgradeAvailable),
		function(root, "pkg.list_upgrades refresh", "Return the new version of each package that has one.", listUpgrades),
		function(root, "pkg.hold name pkgs", "Keep packages at their versions.", holder(true)),
		function(root, "pkg.unhold name pkgs", "Let packages change their versions again.", holder(false)),
	)
}

func function[A any](root, signature, summary string, run func(context.Context, resource.Host, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		return run(ctx, call.HostAt(root), args)
	})
}

// openManager returns the host's package manager, with fresh indexes if refresh is set.
func openManager(ctx context.Context, h resource.Host, options pkg.Options, refresh bool) (pkg.Manager, error) {
	m, err := detect.Manager(h, options)
	if err != nil || !refresh {
		return m, err
	}
	return m, m.Refresh(ctx)
}

type versionChange struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// versionChanges returns the old and new version of each package that has changed, as Salt gives them.
func versionChanges(changes resource.Changes) map[string]versionChange {
	versions := map[string]versionChange{}
	for _, c := range changes {
		if c.Property == pkg.VersionProperty {
			before, _ := c.Old.(pkg.Versions)
			after, _ := c.New.(pkg.Versions)
			versions[c.Subject] = versionChange{Old: before.String(), New: after.String()}
		}
	}
	return versions
}

func ensure(ctx context.Context, h resource.Host, goal pkg.Goal, options pkg.Options, refresh bool) (any, error) {
	m, err := openManager(ctx, h, options, refresh)
	if err != nil {
		return nil, err
	}
	changes, err := m.Ensure(ctx, goal)
	if err != nil {
		return nil, err
	}
	return module.Changed(len(changes) > 0, versionChanges(changes)), nil
}

type targetArgs struct {
	Name []string `arg:"name" doc:"The package, or several with commas between them."`
	Pkgs []any    `arg:"pkgs" doc:"A list of packages, in place of name; each may be {NAME: VERSION}."`
}

// specs returns the packages to act on. version applies only to those given in name.
func (a *targetArgs) specs(version string) (specs []pkg.Spec, err error) {
	add := func(name, version string) {
		if version == "latest" {
			version = ""
		}
		name = strings.TrimSpace(name)
		if name != "" {
			specs = append(specs, pkg.Spec{Name: name, Version: version})
		}
	}
	for _, item := range a.Pkgs {
		versions, isDict := item.(*value.Dict)
		if !isDict {
			add(value.Str(item), "")
			continue
		}
		for name, v := range versions.Fields() {
			if v == nil {
				v = ""
			}
			add(name, value.Str(v))
		}
	}
	if len(a.Pkgs) == 0 {
		for _, name := range a.Name {
			add(name, version)
		}
	}
	if len(specs) == 0 {
		return nil, errors.New("give a package's name, or pkgs")
	}
	return specs, resource.CheckNames(namesOf(specs)...)
}

func namesOf(specs []pkg.Spec) (names []string) {
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}

type installArgs struct {
	targetArgs
	Version           string `arg:"version" doc:"The version of name to install."`
	Refresh           bool   `arg:"refresh" doc:"Update the lists of packages first."`
	FromRepo          string `arg:"fromrepo" doc:"The release, for apt, or the repository to install from."`
	SkipVerify        bool   `arg:"skip_verify" doc:"Do not check signatures."`
	InstallRecommends *bool  `arg:"install_recommends" doc:"Whether to install recommended packages."`
	OnlyUpgrade       bool   `arg:"only_upgrade" doc:"Pass over packages that are not installed."`
}

func install(ctx context.Context, h resource.Host, a *installArgs) (any, error) {
	specs, err := a.specs(a.Version)
	if err != nil {
		return nil, err
	}
	options := pkg.Options{
		Repository:     a.FromRepo,
		SkipVerify:     a.SkipVerify,
		Recommends:     a.InstallRecommends,
		OnlyUpgrade:    a.OnlyUpgrade,
		AllowDowngrade: slices.ContainsFunc(specs, func(spec pkg.Spec) bool { return spec.Version != "" }),
	}
	return ensure(ctx, h, pkg.Goal{State: pkg.Latest, Packages: specs}, options, a.Refresh)
}

func remover(state pkg.State) func(context.Context, resource.Host, *targetArgs) (any, error) {
	return func(ctx context.Context, h resource.Host, a *targetArgs) (any, error) {
		specs, err := a.specs("")
		if err != nil {
			return nil, err
		}
		return ensure(ctx, h, pkg.Goal{State: state, Packages: specs}, pkg.Options{}, false)
	}
}

type refreshArgs struct {
	Refresh bool `arg:"refresh" default:"true" doc:"Update the lists of packages first."`
}

type upgradeArgs struct {
	refreshArgs
	Dist bool `arg:"dist_upgrade" doc:"Let apt remove packages that are in the way."`
}

func upgrade(ctx context.Context, h resource.Host, a *upgradeArgs) (any, error) {
	goal := pkg.Goal{State: pkg.Upgraded}
	if a.Dist {
		goal.State = pkg.FullyUpgraded
	}
	return ensure(ctx, h, goal, pkg.Options{}, a.Refresh)
}

func autoremove(ctx context.Context, h resource.Host, _ *struct{}) (any, error) {
	return ensure(ctx, h, pkg.Goal{State: pkg.Absent}, pkg.Options{Autoremove: true}, false)
}

func refreshDB(ctx context.Context, h resource.Host, _ *struct{}) (any, error) {
	_, err := openManager(ctx, h, pkg.Options{}, true)
	return true, err
}

type selectionReturn struct {
	Name    string      `json:"name"`
	Changes *value.Dict `json:"changes"`
	Result  bool        `json:"result"`
	Comment string      `json:"comment"`
}

func holder(held bool) func(context.Context, resource.Host, *targetArgs) (any, error) {
	return func(ctx context.Context, h resource.Host, a *targetArgs) (any, error) {
		specs, err := a.specs("")
		if err != nil {
			return nil, err
		}
		m, err := new(managerArgs).openOn(h)
		if err != nil {
			return nil, err
		}
		changed, unchanged, err := m.setHolds(ctx, namesOf(specs), held)
		if err != nil {
			return nil, err
		}
		returns := map[string]selectionReturn{}
		for _, report := range slices.Concat(changed, unchanged) {
			returns[report.Name] = report
		}
		return module.Changed(len(changed) > 0, returns), nil
	}
}
