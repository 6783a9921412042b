package pip

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/pip"
)

type virtualenvArgs struct {
	launchArgs
	indexArgs
	Name               string   `arg:"name,required" doc:"The environment's folder."`
	VenvBin            string   `arg:"venv_bin" doc:"The program that creates it; by default the setting venv_bin, or virtualenv."`
	Python             string   `arg:"python" doc:"The Python to create it with."`
	SystemSitePackages bool     `arg:"system_site_packages" doc:"Let a new environment see the system's packages."`
	Clear              bool     `arg:"clear" doc:"Create it anew on every run."`
	ExtraSearchDir     []string `arg:"extra_search_dir" doc:"Folders with wheels of pip and setuptools."`
	NeverDownload      bool     `arg:"never_download" doc:"Download no newer pip or setuptools."`
	Prompt             string   `arg:"prompt" doc:"The prompt of a shell that has activated it."`
	Pkgs               []string `arg:"pip_pkgs" doc:"Packages to install."`
	Upgrade            bool     `arg:"pip_upgrade" doc:"Install their newest versions."`
	IgnoreInstalled    bool     `arg:"pip_ignore_installed" doc:"Install over what is installed."`
	ExistsAction       string   `arg:"pip_exists_action" doc:"What to do with a path that exists: s, i, w or b."`
	NoCacheDir         bool     `arg:"pip_no_cache_dir" doc:"Use no cache."`
	CacheDir           string   `arg:"pip_cache_dir" alias:"pip_download_cache" doc:"The folder of pip's cache."`
}

func managedEnvironment(ctx context.Context, call *module.Call, args *virtualenvArgs) (*module.StateResult, error) {
	if !filepath.IsAbs(args.Name) {
		return nil, fmt.Errorf("%s is not an absolute path", args.Name)
	}
	exists := managed.Peek(filepath.Join(args.Name, "bin/python"), true) != nil
	result := &module.StateResult{Changes: value.NewDict(0), Comment: "virtualenv exists"}
	switch {
	case call.Check && !exists:
		return pending("Virtualenv %s is set to be created", args.Name), nil
	case call.Check && args.Clear:
		return pending("Virtualenv %s is set to be cleared", args.Name), nil
	case call.Check:
		return module.Unchanged("Virtualenv %s is already created", args.Name), nil
	case !exists || args.Clear:
		if err := args.create(ctx, call); err != nil {
			return nil, fmt.Errorf("Failed to create virtualenv: %w", err)
		}
		// Salt means to give Python's version, but looks for it where Python 3 does not print it.
		result.Changes.Set("new", "")
		result.Comment = "Created new virtualenv"
		if args.Clear {
			result.Comment = "Cleared existing virtualenv"
		}
	}
	return result, args.fill(ctx, call, result.Changes)
}

func (a *virtualenvArgs) create(ctx context.Context, call *module.Call) error {
	program, err := call.Value(ctx, "config.get", []any{"venv_bin", "virtualenv"}, value.NewDict(0))
	if err != nil {
		return err
	}
	argv := resource.Argv{cmp.Or(a.VenvBin, value.Str(program))}
	argv.Option("--python=", a.Python)
	argv.Option("--extra-search-dir=", module.SplitNames(a.ExtraSearchDir...)...)
	argv.Flag(a.NeverDownload, "--never-download")
	argv.Option("--prompt=", a.Prompt)
	argv.Flag(a.Clear, "--clear")
	argv.Flag(a.SystemSitePackages, "--system-site-packages")
	creator := &environment{launchArgs: a.launchArgs, call: call}
	creator.Cwd = "" // it may be the folder that is about to be made
	_, err = creator.run(ctx, append(argv, a.Name)...)
	return err
}

// fill installs the packages, and adds what that changed.
func (a *virtualenvArgs) fill(ctx context.Context, call *module.Call, changes *value.Dict) error {
	if len(a.Pkgs)+len(a.Requirements) == 0 {
		return nil
	}
	e, err := a.open(call, a.Name)
	if err != nil {
		return err
	}
	wanted := parseRequirements(a.Pkgs)
	if len(a.Requirements) == 0 && !a.Upgrade && !a.IgnoreInstalled && changes.Len() == 0 {
		have := e.scan(ctx)
		needsPip := func(r pip.Requirement) bool { return !have.Meets(r) || strings.ContainsAny(string(r), "[/") }
		if !slices.ContainsFunc(wanted, needsPip) {
			return nil
		}
	}
	before, err := e.list(ctx)
	if err != nil {
		return err
	}
	after, err := e.install(ctx, a.arguments(wanted), a.Requirements)
	if added, gone := after.Without(before), before.Without(after); err == nil && len(added)+len(gone) > 0 {
		changes.Set("packages", value.DictOf("new", listOrBlank(added), "old", listOrBlank(gone)))
	}
	return err
}

func (a *virtualenvArgs) arguments(wanted []pip.Requirement) resource.Argv {
	argv := a.installing()
	argv.Flag(a.Upgrade, "--upgrade")
	argv.Flag(a.IgnoreInstalled, "--ignore-installed")
	argv.Option("--exists-action=", a.ExistsAction)
	argv.Flag(a.NoCacheDir, "--no-cache-dir")
	argv.Option("--cache-dir=", a.CacheDir)
	for _, r := range wanted {
		argv = append(argv, string(r))
	}
	return argv
}

func listOrBlank(projects []pip.Project) any {
	if len(projects) == 0 {
		return ""
	}
	var lines []string
	for _, project := range projects {
		lines = append(lines, project.String())
	}
	return value.Strings(lines)
}
