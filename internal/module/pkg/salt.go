package pkg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

func (m managers) saltFunctions(root string) []*module.Module {
	return []*module.Module{
		function(m, root, "pkg.install name refresh fromrepo skip_verify", "Install packages, or upgrade them, and return the versions that changed.", install),
		function(m, root, "pkg.remove name pkgs", "Remove packages.", remover(false)),
		function(m, root, "pkg.purge name pkgs", "Remove packages and their configuration.", remover(true)),
		function(m, root, "pkg.upgrade refresh dist_upgrade", "Upgrade every package.", upgrade),
		function(m, root, "pkg.autoremove", "Remove dependencies that nothing needs.", autoremove),
		function(m, root, "pkg.refresh_db", "Update the lists of packages.", refreshDB),
		function(m, root, "pkg.list_pkgs versions_as_list", "Return the version of every installed package.", listPackages),
		function(m, root, "pkg.version "+module.RestParam, "Return the installed version of a package, or of each of several.", version),
		function(m, root, "pkg.latest_version "+module.RestParam, "Return the version that would be installed, or nothing if it already is.", latestVersion),
		function(m, root, "pkg.upgrade_available name", "Say whether a package could be installed or upgraded.", upgradeAvailable),
		function(m, root, "pkg.list_upgrades refresh", "Return the new version of each package that has one.", listUpgrades),
		function(m, root, "pkg.hold name pkgs", "Keep apt from changing packages.", m.selector("hold", "is now being held", "is already set to be held")),
		function(m, root, "pkg.unhold name pkgs", "Let apt change packages again.", m.selector("install", "is no longer being held", "is already set not to be held")),
	}
}

func function[A any](m managers, root, signature, summary string, run func(context.Context, *system, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		s, err := m.systemOf(tool.Host{Call: call, Root: root})
		if err != nil {
			return nil, err
		}
		return run(ctx, s, args)
	})
}

type targetArgs struct {
	Name []string `arg:"name" doc:"The package, or several with commas between them."`
	Pkgs []any    `arg:"pkgs" doc:"A list of packages, in place of name; each may be {NAME: VERSION}."`
}

// targets returns the packages, and whether any has a version.
func (a *targetArgs) targets(s *system, version string) (specs []string, pinned bool, err error) {
	add := func(name, version string) {
		if version != "" && version != "latest" {
			if pinned = true; !strings.ContainsAny(version[:1], "<=>") {
				name += s.pin
			}
			name += version
		}
		specs = append(specs, name)
	}
	for _, item := range a.Pkgs {
		versions, isDict := item.(*value.Dict)
		for name, v := range versions.Fields() {
			add(name, value.Str(v))
		}
		if !isDict {
			add(value.Str(item), "")
		}
	}
	if len(a.Pkgs) == 0 {
		for _, name := range a.Name {
			add(name, version)
		}
	}
	if len(specs) == 0 {
		err = errors.New("give a package's name, or pkgs")
	}
	return specs, pinned, err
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

func install(ctx context.Context, s *system, a *installArgs) (any, error) {
	specs, pinned, err := a.targets(s, a.Version)
	if err != nil {
		return nil, err
	}
	args := value.DictOf("name", specs, "state", "latest", "update_cache", a.Refresh)
	// apk lacks most of these, and will refuse them by name.
	set := func(given bool, forApt, forOthers string, v any) {
		if given {
			args.Set(map[bool]string{true: forApt, false: forOthers}[s.Name == "apt"], value.From(v))
		}
	}
	set(pinned && s.Name != "apk", "allow_downgrade", "allow_downgrade", true)
	set(a.SkipVerify, "allow_unauthenticated", "disable_gpg_check", true)
	set(a.InstallRecommends != nil, "install_recommends", "install_weak_deps", a.InstallRecommends)
	set(a.OnlyUpgrade, "only_upgrade", "update_only", true)
	set(a.FromRepo != "", "default_release", "enablerepo", a.FromRepo)
	set(a.FromRepo != "" && s.Name == "dnf", "", "disablerepo", "*")
	return s.change(ctx, args)
}

func remover(purge bool) func(context.Context, *system, *targetArgs) (any, error) {
	return func(ctx context.Context, s *system, a *targetArgs) (any, error) {
		specs, _, err := a.targets(s, "")
		if err != nil {
			return nil, err
		}
		args := value.DictOf("name", specs, "state", "absent")
		if purge && s.Name == "apt" { // the others know only one way to remove
			args.Set("purge", true)
		}
		return s.change(ctx, args)
	}
}

type refreshArgs struct {
	Refresh bool `arg:"refresh" default:"true" doc:"Update the lists of packages first."`
}

type upgradeArgs struct {
	refreshArgs
	Dist bool `arg:"dist_upgrade" doc:"Let apt remove packages that are in the way."`
}

func upgrade(ctx context.Context, s *system, a *upgradeArgs) (any, error) {
	args := value.DictOf(s.upgradeAll...)
	if args.Set("update_cache", a.Refresh); a.Dist && s.Name == "apt" {
		args.Set("upgrade", "dist")
	}
	return s.change(ctx, args)
}

func autoremove(ctx context.Context, s *system, _ *struct{}) (any, error) {
	return s.change(ctx, value.DictOf("autoremove", true))
}

func refreshDB(ctx context.Context, s *system, _ *struct{}) (any, error) {
	return true, s.refresh(ctx, true)
}

type listArgs struct {
	AsList bool `arg:"versions_as_list" doc:"Give each package a list of versions."`
}

func listPackages(ctx context.Context, s *system, a *listArgs) (any, error) {
	versions, err := s.versions(ctx)
	if !a.AsList {
		return versions, err
	}
	lists := map[string][]string{}
	for name, text := range versions {
		lists[name] = strings.Split(text, ",")
	}
	return lists, err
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

func version(ctx context.Context, s *system, a *namesArgs) (any, error) {
	installed, err := s.versions(ctx)
	versions := map[string]string{}
	for _, wanted := range a.Names {
		if !strings.Contains(wanted, "*") {
			versions[wanted] = installed[wanted]
			continue
		}
		for name, v := range installed {
			if pyre.Fnmatch(wanted, name) {
				versions[name] = v
			}
		}
	}
	return oneOrAll(a.Names, versions), err
}

type latestArgs struct {
	namesArgs
	refreshArgs
}

func latestVersion(ctx context.Context, s *system, a *latestArgs) (any, error) {
	if err := resource.CheckNames(a.Names...); err != nil {
		return nil, err
	}
	if err := s.refresh(ctx, a.Refresh); err != nil {
		return nil, err
	}
	installed, err := s.versions(ctx)
	if err != nil {
		return nil, err
	}
	candidates, err := s.candidates(ctx, s.Host, a.Names)
	versions := map[string]string{}
	for _, name := range a.Names {
		if versions[name] = candidates[name]; candidates[name] == installed[name] {
			versions[name] = ""
		}
	}
	return oneOrAll(a.Names, versions), err
}

type availableArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	refreshArgs
}

func upgradeAvailable(ctx context.Context, s *system, a *availableArgs) (any, error) {
	latest, err := latestVersion(ctx, s, &latestArgs{namesArgs{[]string{a.Name}}, a.refreshArgs})
	return latest != "", err
}

func listUpgrades(ctx context.Context, s *system, a *refreshArgs) (any, error) {
	if err := s.refresh(ctx, a.Refresh); err != nil {
		return nil, err
	}
	return s.upgrades(ctx, s.Host)
}

type selectionReturn struct {
	Name    string      `json:"name"`
	Changes *value.Dict `json:"changes"`
	Result  bool        `json:"result"`
	Comment string      `json:"comment"`
}

func (m managers) selector(selection, changed, unchanged string) func(context.Context, *system, *targetArgs) (any, error) {
	return func(ctx context.Context, s *system, a *targetArgs) (any, error) {
		names, _, err := a.targets(s, "")
		if err != nil {
			return nil, err
		}
		returns, anyChanged := map[string]selectionReturn{}, false
		for _, name := range names {
			result, err := m.Find("dpkg_selections").Run(ctx, s.Call, value.DictOf("name", name, "selection", selection))
			if err != nil {
				return nil, err
			}
			changes, comment := value.NewDict(0), unchanged
			if value.Truthy(result.Get("changed")) {
				changes, comment, anyChanged = value.DictOf("old", result.Get("before"), "new", selection), changed, true
			}
			returns[name] = selectionReturn{name, changes, true, fmt.Sprintf("Package %s %s.", name, comment)}
		}
		return module.Changed(anyChanged, returns), nil
	}
}
