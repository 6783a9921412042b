package rpm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/draft"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/download"
	"example.com/drover/internal/module/tool"
)

type dnfResult struct {
	module.Result
	Msg      string   `json:"msg"`
	RC       int      `json:"rc"`
	Results  []string `json:"results"`
	Failures []string `json:"failures,omitempty"`
}

// task is one run of the dnf module.
type task struct {
	tool.Host
	*dnfArgs
	installed []Package
	downloads string // a temporary folder, once there is one
	result    dnfResult
}

func runDnf(ctx context.Context, h tool.Host, args *dnfArgs) (*dnfResult, error) {
	specs, err := args.specs()
	if err != nil {
		return nil, err
	}
	t := &task{Host: h, dnfArgs: args}
	defer func() { _ = os.RemoveAll(t.downloads) }()
	if err := t.run(ctx, specs); err != nil {
		t.result.RC = 1
		return &t.result, err
	}
	switch {
	case t.result.Changed && h.Check:
		t.result.Msg = "Check mode: No changes made, but would have if not in check mode"
	case args.UpdateCache && len(specs) == 0 && !args.Autoremove:
		t.result.Msg = "Cache updated"
	case !t.result.Changed:
		t.result.Msg = "Nothing to do"
	}
	return &t.result, nil
}

func (t *task) run(ctx context.Context, specs []string) (err error) {
	if t.UpdateCache && !t.Check {
		refresh := tool.Argv{"makecache"}
		refresh.Flag(program(t.Host, t.Backend) != "yum", "--refresh")
		if _, err := t.Output(ctx, slices.Concat([]string{program(t.Host, t.Backend), "-y"}, t.options(), refresh)...); err != nil {
			return err
		}
	}
	switch {
	case len(specs) == 0 && t.Autoremove:
		return t.transact(ctx, tool.Argv{"autoremove"})
	case len(specs) == 0:
		return nil
	case t.State == "latest" && slices.Equal(specs, []string{"*"}):
		return t.transact(ctx, t.fetching("upgrade"))
	}
	if t.installed, err = query(ctx, t.Host, "--root="+t.InstallRoot, "--all"); err != nil {
		return err
	}
	if t.Autoremove || t.State == "absent" || t.State == "removed" {
		return t.remove(ctx, specs)
	}
	return t.install(ctx, specs)
}

func isFile(spec string) bool {
	return strings.HasSuffix(spec, ".rpm") || strings.Contains(spec, "://")
}

// namesInstalled goes by the names of the installed packages, and not by what they provide.
func (t *task) namesInstalled(spec string) bool {
	return slices.ContainsFunc(t.installed, func(p Package) bool { return p.matches(spec) || p.meets(spec) })
}

// isPresent reports whether an installed package answers to a spec.
func (t *task) isPresent(ctx context.Context, spec string) (bool, error) {
	if t.namesInstalled(spec) {
		return true, nil
	}
	if strings.ContainsAny(spec, "@*?[<=>") {
		return false, nil
	}
	output, err := t.Run(ctx, "rpm", "--query", "--root="+t.InstallRoot, "--whatprovides", spec)
	return output.ExitCode == 0, err
}

func (t *task) install(ctx context.Context, specs []string) error {
	var installs, upgrades []string
	for _, spec := range specs {
		name := spec
		if isFile(spec) {
			var err error
			if spec, name, err = t.openFile(ctx, spec); err != nil {
				return err
			}
		}
		present, err := t.isPresent(ctx, name)
		if err != nil {
			return err
		}
		// A group or pattern may be installed in part, so only dnf can tell.
		isSet := strings.HasPrefix(name, "@") || strings.ContainsAny(name, "*?[")
		if t.State == "latest" && spec == name && (present || isSet) {
			upgrades = append(upgrades, spec)
		}
		outranked := !t.AllowDowngrade && slices.ContainsFunc(t.installed, func(p Package) bool { return p.outranks(name) })
		if (!present || isSet && t.State == "latest") && !outranked && (!t.UpdateOnly || t.State != "latest") {
			installs = append(installs, spec)
		}
	}
	if len(installs) > 0 {
		if err := t.transact(ctx, append(t.fetching("install"), installs...)); err != nil {
			return err
		}
	}
	if len(upgrades) == 0 || t.Check && slices.Equal(installs, upgrades) && t.result.Changed {
		return nil
	}
	return t.transact(ctx, append(t.fetching("upgrade"), upgrades...))
}

// openFile returns the path of a package's file, downloaded if need be, and its full name.
func (t *task) openFile(ctx context.Context, source string) (path, name string, err error) {
	if path = source; strings.Contains(source, "://") {
		if t.downloads == "" {
			if t.downloads, err = draft.Folder("", "rpm"); err != nil {
				return "", "", err
			}
		}
		file, err := os.CreateTemp(t.downloads, "*.rpm")
		if err != nil {
			return "", "", err
		}
		path = file.Name()
		if err := errors.Join(download.To(ctx, file, download.Request{URL: source, Env: t.Env, Insecure: !t.ValidateCerts}), file.Close()); err != nil {
			return "", "", err
		}
	}
	packages, err := query(ctx, t.Host, "--nosignature", "--nomanifest", "--package", path)
	if err != nil || len(packages) != 1 {
		return "", "", errors.Join(fmt.Errorf("%s is not an RPM package", filepath.Base(source)), err)
	}
	return path, packages[0].String(), nil
}

func (t *task) remove(ctx context.Context, specs []string) error {
	var present []string
	for _, spec := range specs {
		var err error
		if isFile(spec) {
			if _, spec, err = t.openFile(ctx, spec); err != nil {
				return err
			}
		}
		if t.namesInstalled(spec) || strings.HasPrefix(spec, "@") || strings.HasPrefix(spec, "/") {
			present = append(present, spec)
		}
	}
	if len(present) > 0 {
		action := tool.Argv{"remove", fmt.Sprintf("--setopt=clean_requirements_on_remove=%t", t.Autoremove)}
		if err := t.transact(ctx, append(action, present...)); err != nil {
			return err
		}
	}
	if t.Autoremove {
		return t.transact(ctx, tool.Argv{"autoremove"})
	}
	return nil
}

// transact runs one command; in a dry run it declines the transaction that is offered.
func (t *task) transact(ctx context.Context, action tool.Argv) error {
	argv := slices.Concat([]string{program(t.Host, t.Backend), map[bool]string{false: "-y", true: "--assumeno"}[t.Check]}, t.options(), action)
	output, err := t.Run(ctx, argv...)
	if err != nil {
		return err
	}
	said := output.Stdout + output.Stderr
	offered := strings.Contains(said, "\nTransaction Summary")
	if output.ExitCode != 0 && (!t.Check || !offered) {
		for line := range strings.Lines(said) {
			if spec, ok := strings.CutPrefix(strings.TrimSpace(line), "No match for argument: "); ok {
				t.result.Failures = append(t.result.Failures, "No package "+spec+" available.")
			}
		}
		if t.result.Failures != nil {
			return errors.New("Failed to install some of the specified packages")
		}
		return tool.Failure(argv, output)
	}
	steps := t.parseTransaction(output.Stdout)
	t.result.Results = append(t.result.Results, steps...)
	// A transaction without packages changes a group or a module, unless it only skips some.
	t.result.Changed = t.result.Changed || len(steps) > 0 || offered && !strings.Contains(said, "Nothing to do")
	return nil
}

// parseTransaction reads the table of what is to be done.
func (t *task) parseTransaction(stdout string) (steps []string) {
	table, _, _ := strings.Cut(stdout, "\nTransaction Summary")
	var verb string
	var row []string
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case line[0] != ' ':
			verb, row = map[string]string{
				"Installing": "Installed", "Upgrading": "Installed", "Updating": "Installed", "Downgrading": "Installed", "Removing": "Removed",
			}[strings.TrimSuffix(words[0], ":")], nil
			if verb == "Installed" && t.DownloadOnly {
				verb = "Downloaded"
			}
		case verb != "" && words[0] != "replacing":
			// The name, architecture, version, repository and size; a long name pushes the rest to the next line.
			if row = append(row, words...); len(row) >= 5 && isDigit(row[2][0]) {
				steps, row = append(steps, fmt.Sprintf("%s: %s-%s.%s", verb, row[0], strings.TrimPrefix(row[2], "0:"), row[1])), nil
			}
		}
	}
	return steps
}
