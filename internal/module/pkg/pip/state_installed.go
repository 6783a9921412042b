package pip

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/pip"
)

type installedArgs struct {
	environmentArgs
	indexArgs
	Pkgs            []string `arg:"pkgs" doc:"A list of packages, in place of name. Each may have version specifiers."`
	PipBin          string   `arg:"pip_bin" doc:"The older name of bin_env."`
	Editable        []string `arg:"editable" doc:"Folders or checkouts to install in editable mode."`
	Upgrade         bool     `arg:"upgrade" doc:"Install the newest versions."`
	ForceReinstall  bool     `arg:"force_reinstall" doc:"Install them even if they are installed."`
	IgnoreInstalled bool     `arg:"ignore_installed" doc:"Install over what is installed."`
	ExistsAction    string   `arg:"exists_action" doc:"What to do with a path that exists: s, i, w or b."`
	Target          string   `arg:"target" doc:"The folder to install into."`
	Source          string   `arg:"source" doc:"The folder for editable checkouts."`
	Log             string   `arg:"log" doc:"A file for pip's log."`
	NoCacheDir      bool     `arg:"no_cache_dir" doc:"Use no cache."`
	CacheDir        string   `arg:"cache_dir" alias:"download_cache" doc:"The folder of pip's cache."`
	InstallOptions  []string `arg:"install_options" doc:"Options for setup.py install."`
	GlobalOptions   []string `arg:"global_options" doc:"Options for setup.py."`
}

func (a *installedArgs) options() resource.Argv {
	argv := a.installing()
	argv.Flag(a.Upgrade, "--upgrade")
	argv.Flag(a.ForceReinstall, "--force-reinstall")
	argv.Flag(a.IgnoreInstalled, "--ignore-installed")
	argv.Option("--exists-action=", a.ExistsAction)
	argv.Option("--target=", a.Target)
	argv.Option("--src=", a.Source)
	argv.Option("--log=", a.Log)
	argv.Flag(a.NoCacheDir, "--no-cache-dir")
	argv.Option("--cache-dir=", a.CacheDir)
	argv.Option("--install-option=", a.InstallOptions...)
	argv.Option("--global-option=", a.GlobalOptions...)
	argv.Option("--editable=", module.SplitNames(a.Editable...)...)
	return argv
}

func installed(ctx context.Context, call *module.Call, args *installedArgs) (*module.StateResult, error) {
	if len(args.Pkgs) == 0 {
		args.Pkgs = []string{args.Name}
	}
	binEnv := cmp.Or(args.BinEnv, args.PipBin)
	e, err := args.open(call, binEnv)
	switch {
	case awaitsPip(call, binEnv, err):
		return args.wouldInstall(), nil
	case err != nil:
		return nil, fmt.Errorf("Error installing '%s': %w", args.Name, err)
	case args.hasFiles() && call.Check:
		return args.wouldInstall(), nil
	case args.hasFiles():
		return args.installFiles(ctx, e)
	}
	if err := resource.CheckNames(args.Pkgs...); err != nil {
		return nil, fmt.Errorf("%w; pip's options go in extra_args", err)
	}
	have, targets, err := args.survey(ctx, e)
	if awaitsPip(call, binEnv, err) {
		return args.wouldInstall(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("Error installing '%s': %w", args.Name, err)
	}
	var comment strings.Builder
	for _, name := range args.Pkgs {
		if !slices.Contains(targets, name) {
			fmt.Fprintf(&comment, "Python package %s was already installed\n", name)
		}
	}
	switch {
	case len(targets) == 0 && args.Upgrade:
		return module.Unchanged("%sAll specified packages are already installed and up-to-date", &comment), nil
	case len(targets) == 0:
		return module.Unchanged("%sAll specified packages are already installed", &comment), nil
	case call.Check:
		return args.wouldInstall(), nil
	}
	after, err := e.install(ctx, append(args.options(), targets...), nil)
	if err != nil {
		return nil, fmt.Errorf("%sFailed to install packages: %s. Error: %w", &comment, strings.Join(targets, ", "), err)
	}
	return call.Changes(args.changes(targets, have, after), comment.String()+"All packages were successfully installed", ""), nil
}

func (a *installedArgs) hasFiles() bool {
	return len(a.Requirements)+len(a.Editable) > 0
}

// wouldInstall is the result of a dry run that has something to install.
func (a *installedArgs) wouldInstall() *module.StateResult {
	switch {
	case a.hasFiles():
		files, editable := strings.Join(a.Requirements, ","), strings.Join(a.Editable, ",")
		var comment resource.Argv
		comment.Flag(files != "", fmt.Sprintf("Requirements file '%s' will be processed.", files))
		comment.Flag(editable != "", fmt.Sprintf(`Package will be installed in editable mode (i.e. setuptools "develop mode") from %s.`, editable))
		return pending("%s", strings.Join(comment, " "))
	case len(a.Pkgs) > 1:
		return pending("Python package(s) set to be installed:\n%s", strings.Join(a.Pkgs, "\n"))
	}
	return pending("Python package %s is set to be installed", a.Pkgs[0])
}

// survey returns what is installed, and the packages that pip must be asked for.
func (a *installedArgs) survey(ctx context.Context, e *environment) (have pip.Installed, targets []string, err error) {
	if a.ForceReinstall || a.IgnoreInstalled {
		return nil, a.Pkgs, nil
	}
	var latest map[string]string
	isMet := func(name string) bool {
		r := pip.Requirement(name)
		newer := latest[pip.Canonical(r.Project())]
		return have.Meets(r) && (newer == "" || !r.Accepts(newer) && e.call.Check)
	}
	if a.Upgrade {
		latest, err = e.outdated(ctx, a.finding()...)
	}
	have = e.scan(ctx)
	if err == nil && len(slices.DeleteFunc(slices.Clone(a.Pkgs), isMet)) > 0 {
		have, err = e.list(ctx)
	}
	return have, slices.DeleteFunc(slices.Clone(a.Pkgs), isMet), err
}

func (a *installedArgs) changes(targets []string, before, after pip.Installed) *value.Dict {
	changes := value.NewDict(len(targets))
	for _, target := range targets {
		name := pip.Requirement(target).Project()
		key := pip.Canonical(name)
		if name == "" {
			changes.Set(target+"==???", "Installed")
		} else if after[key].Version != before[key].Version {
			changes.Set(strings.ReplaceAll(name, "_", "-")+"=="+after[key].Version, "Installed")
		}
	}
	return changes
}

// installFiles is for requirements and editable, of which only pip can tell whether they are met.
func (a *installedArgs) installFiles(ctx context.Context, e *environment) (*module.StateResult, error) {
	files, editable := strings.Join(a.Requirements, ","), strings.Join(a.Editable, ",")
	var comment resource.Argv
	before, err := e.list(ctx)
	if err != nil {
		return nil, err
	}
	after, err := e.install(ctx, a.options(), a.Requirements)
	if err != nil {
		return nil, fmt.Errorf("Unable to install from %s. Error: %w", cmp.Or(files, editable), err)
	}
	changes := value.NewDict(0)
	if files != "" && (len(after.Without(before)) > 0 || a.ForceReinstall || a.IgnoreInstalled || a.Target != "") {
		changes.Set("requirements", true)
		comment = append(comment, fmt.Sprintf("Successfully processed requirements file %s.", files))
	} else if files != "" {
		comment = append(comment, "Requirements were already installed.")
	}
	if editable != "" {
		changes.Set("editable", true)
		comment = append(comment, fmt.Sprintf("Package successfully installed from VCS checkout %s.", editable))
	}
	return e.call.Changes(changes, strings.Join(comment, " "), ""), nil
}
