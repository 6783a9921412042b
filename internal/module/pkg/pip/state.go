package pip

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/pip"
)

// States returns Salt's states for Python's packages and environments. The arguments that they lack, pip has dropped.
func States() []*module.Module {
	const dropped = "use_wheel no_use_wheel process_dependency_links "
	return []*module.Module{
		module.State("pip.installed", "Have Python packages installed.", installed).
			Lacking(dropped + "mirrors build download no_install no_download allow_all_external allow_external allow_unverified"),
		module.State("pip.removed", "Have a Python package not installed.", removed).Lacking("requirements"),
		module.State("pip.uptodate", "Have every Python package in its newest version.", uptodate),
		module.State("virtualenv.managed", "Have a virtual environment, with packages in it.", managedEnvironment).Lacking(dropped + "pip_download"),
		module.State("virtualenv.manage", "The same as virtualenv.managed.", managedEnvironment).Lacking(dropped + "pip_download"),
	}
}

type environmentArgs struct {
	launchArgs
	Name   string `arg:"name,required" doc:"The package."`
	BinEnv string `arg:"bin_env" doc:"A virtual environment, a Python or a pip; by default the host's python3."`
}

func pending(format string, args ...any) *module.StateResult {
	return &module.StateResult{Verdict: module.Pending, Comment: fmt.Sprintf(format, args...)}
}

func removed(ctx context.Context, call *module.Call, args *environmentArgs) (*module.StateResult, error) {
	var have pip.Installed
	e, err := args.open(call, args.BinEnv)
	if err == nil {
		have, err = e.list(ctx)
	}
	if awaitsPip(call, args.BinEnv, err) {
		err = nil
		if e != nil {
			have = e.scan(ctx)
		}
	}
	project, isInstalled := have[pip.Canonical(args.Name)]
	switch {
	case err != nil:
		return nil, fmt.Errorf("Error uninstalling '%s': %w", args.Name, err)
	case !isInstalled:
		return module.Unchanged("Package is not installed."), nil
	case call.Check:
		return pending("Package %s is set to be removed", args.Name), nil
	}
	said, err := e.runPip(ctx, "uninstall", "--yes", "--", args.Name)
	if err == nil {
		have, err = e.list(ctx)
	}
	if err == nil && have[pip.Canonical(args.Name)] == project { // pip leaves what is outside its environment, and exits with 0
		err = errors.New(said)
	}
	if err != nil {
		return nil, fmt.Errorf("Could not remove package: %w", err)
	}
	return call.Changes(value.DictOf(args.Name, "Removed"), "Package was successfully removed.", ""), nil
}

func uptodate(ctx context.Context, call *module.Call, args *environmentArgs) (*module.StateResult, error) {
	var outdated map[string]string
	e, err := args.open(call, args.BinEnv)
	if err == nil {
		outdated, err = e.outdated(ctx)
	}
	switch {
	case awaitsPip(call, args.BinEnv, err):
		return pending("System update will be performed"), nil
	case err != nil:
		return nil, err
	case len(outdated) == 0:
		return module.Unchanged("System is already up-to-date."), nil
	case call.Check:
		return pending("System update will be performed"), nil
	}
	before, err := e.list(ctx)
	if err != nil {
		return nil, err
	}
	after, err := e.install(ctx, append([]string{"--upgrade"}, slices.Sorted(maps.Keys(outdated))...), nil)
	changes := value.NewDict(0)
	for _, project := range after.Without(before) {
		changes.Set(project.Name, value.DictOf("old", before[pip.Canonical(project.Name)].Version, "new", project.Version))
	}
	return call.Changes(value.DictOf("changes", changes, "comment", "", "result", true), "Upgrade successful.", ""), err
}

// indexArgs are the options of pip install that both pip.installed and virtualenv.managed have under one name.
type indexArgs struct {
	Requirements  []string `arg:"requirements" doc:"Files of requirements: salt:// addresses, paths or URLs."`
	IndexURL      string   `arg:"index_url" doc:"The index, in place of PyPI."`
	ExtraIndexURL string   `arg:"extra_index_url" doc:"A further index."`
	NoIndex       bool     `arg:"no_index" doc:"Use no index."`
	FindLinks     []string `arg:"find_links" doc:"Folders or pages that have packages."`
	TrustedHost   string   `arg:"trusted_host" doc:"A host to trust without a valid certificate."`
	Cert          string   `arg:"cert" doc:"The authorities to trust."`
	Proxy         any      `arg:"proxy" doc:"The proxy."`
	Timeout       string   `arg:"timeout" doc:"The seconds to wait for a connection."`
	PreReleases   bool     `arg:"pre_releases" doc:"Accept versions that are not final."`
	NoDeps        bool     `arg:"no_deps" doc:"Install no dependencies."`
	NoBinary      []string `arg:"no_binary" doc:"Packages to build from source, or :all:."`
	ExtraArgs     []any    `arg:"extra_args" doc:"Further options for pip, each a word or {OPTION: VALUE}."`
}

// finding returns the options that say where packages come from.
func (a *indexArgs) finding() (argv resource.Argv) {
	argv.Option("--index-url=", a.IndexURL)
	argv.Option("--extra-index-url=", a.ExtraIndexURL)
	argv.Flag(a.NoIndex, "--no-index")
	argv.Option("--find-links=", module.SplitNames(a.FindLinks...)...)
	argv.Option("--trusted-host=", a.TrustedHost)
	argv.Option("--cert=", a.Cert)
	argv.Flag(value.Truthy(a.Proxy), "--proxy="+value.Str(a.Proxy))
	argv.Option("--timeout=", a.Timeout)
	argv.Flag(a.PreReleases, "--pre")
	return argv
}

func (a *indexArgs) installing() resource.Argv {
	argv := a.finding()
	argv.Flag(a.NoDeps, "--no-deps")
	argv.Option("--no-binary=", a.NoBinary...)
	for _, item := range a.ExtraArgs {
		pairs, isDict := item.(*value.Dict)
		argv.Flag(!isDict, value.Str(item))
		for option, v := range pairs.Fields() {
			argv = append(argv, option, value.Str(v))
		}
	}
	return argv
}
