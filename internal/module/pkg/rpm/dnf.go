package rpm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

type dnfArgs struct {
	Name        []string `arg:"name" alias:"pkg" doc:"The packages: foo, foo-1.0, 'foo >= 1.0', a pattern, a @group, or the path or URL of an .rpm file."`
	State       string   `arg:"state" choices:"absent,installed,latest,present,removed" doc:"What should hold of them: present, unless autoremove is set."`
	Autoremove  bool     `arg:"autoremove" doc:"Remove dependencies that nothing needs."`
	UpdateCache bool     `arg:"update_cache" alias:"expire-cache" doc:"Fetch the repositories' metadata first."`
	List        string   `arg:"list" doc:"Change nothing, and list: installed, updates, available, repos, or the packages of a name."`
	options
	AutoInstall bool `arg:"auto_install_module_deps" doc:"For Ansible's own library, which Drover does not need."`
}

type dnfResult struct {
	module.Result
	Msg      string    `json:"msg"`
	RC       int       `json:"rc"`
	Results  []string  `json:"results"`
	Failures *[]string `json:"failures,omitempty"`
}

func runDnf(ctx context.Context, h tool.Host, args *dnfArgs) (any, error) {
	specs, err := args.specs()
	if err != nil {
		return nil, err
	}
	m := newManager(h, args.options)
	defer m.close()
	if args.UpdateCache && !h.Check {
		if err := m.refresh(ctx); err != nil {
			return failure(err)
		}
	}
	if args.List != "" {
		return runList(ctx, m, args.List)
	}
	if len(specs) == 0 && args.UpdateCache && !args.Autoremove {
		return &dnfResult{Msg: "Cache updated"}, nil
	}
	changes, err := m.apply(ctx, func() error {
		switch {
		case args.Autoremove || args.State == "absent" || args.State == "removed":
			return m.remove(ctx, specs, args.Autoremove)
		case args.State == "latest" && slices.Equal(specs, []string{"*"}):
			return m.upgrade(ctx)
		}
		return m.install(ctx, specs, args.State == "latest")
	})
	if err != nil {
		return failure(err)
	}
	r := &dnfResult{Results: describe(changes, args.DownloadOnly)}
	r.Changed = len(changes) > 0 || m.streamsChanged
	switch {
	case !r.Changed:
		r.Msg = "Nothing to do"
	case h.Check:
		r.Msg = "Check mode: No changes made, but would have if not in check mode"
	}
	return r, nil
}

func (a *dnfArgs) specs() ([]string, error) {
	specs := tool.SplitNames(a.Name...)
	switch {
	case a.Best != nil && a.NoBest != nil:
		return nil, errors.New("parameters are mutually exclusive: best|nobest")
	case a.List != "" && len(specs) > 0:
		return nil, errors.New("parameters are mutually exclusive: name|list")
	case a.Autoremove && a.State != "" && a.State != "absent" && a.State != "removed":
		return nil, errors.New("Autoremove should be used alone or with state=absent")
	case len(specs) == 1 && strings.Contains(specs[0], " ") && !strings.ContainsAny(specs[0], "@<=>/("):
		return nil, errors.New("It appears that a space separated string of packages was passed in as an argument. To operate on several packages, pass a comma separated string of packages or a list of packages.")
	case !managed.Peek(a.InstallRoot, true).IsFolder():
		return nil, fmt.Errorf("Installroot %s must be a directory", a.InstallRoot)
	}
	for _, spec := range specs {
		if err := resource.CheckNames(strings.TrimPrefix(spec, "@")); err != nil {
			return nil, err
		}
	}
	return specs, resource.CheckNames(a.List)
}

func describe(changes []change, downloadOnly bool) (lines []string) {
	verb := "Installed: "
	if downloadOnly {
		verb = "Downloaded: "
	}
	for _, c := range changes {
		if c.new != nil {
			lines = append(lines, verb+c.new.String())
		}
	}
	for _, c := range changes {
		if c.old != nil {
			lines = append(lines, "Removed: "+c.old.String())
		}
	}
	return lines
}

// failure gives an error the words that playbooks test for.
func failure(err error) (*dnfResult, error) {
	failures := []string{}
	if missing, ok := errors.AsType[missingError](err); ok {
		for _, spec := range missing {
			failures = append(failures, "No package "+spec+" available.")
		}
		err = errors.New("Failed to install some of the specified packages")
	}
	return &dnfResult{RC: 1, Failures: &failures}, err
}

type listResult struct {
	module.Result
	Msg     string `json:"msg"`
	Results []any  `json:"results"`
}

type listedPackage struct {
	Name    string `json:"name"`
	Arch    string `json:"arch"`
	Epoch   string `json:"epoch"`
	Version string `json:"version"`
	Release string `json:"release"`
	Repo    string `json:"repo"`
	ENVRA   string `json:"envra"`
	NEVRA   string `json:"nevra"`
	State   string `json:"yumstate"`
}

type listedRepository struct {
	ID    string `json:"repoid"`
	State string `json:"state"`
}

func runList(ctx context.Context, m *manager, what string) (*listResult, error) {
	var offers []offer
	var err error
	r := &listResult{}
	switch what {
	case "repos", "repositories":
		ids, err := m.repositories(ctx)
		for _, id := range ids {
			r.Results = append(r.Results, listedRepository{id, "enabled"})
		}
		return r, err
	case "updates", "upgrades":
		offers, err = m.list(ctx, "updates", "--showduplicates")
	case "installed", "available":
		offers, err = m.list(ctx, what, "--showduplicates")
	default:
		offers, err = m.list(ctx, "", "--showduplicates", what)
	}
	for _, o := range offers {
		full := fmt.Sprintf("%d:%s-%s-%s%s", o.epoch(), o.Name, o.Version, o.Release, o.dotArch())
		listed := listedPackage{o.Name, *o.Arch, strconv.Itoa(o.epoch()), o.Version, o.Release, o.repository, full, full, "available"}
		if o.installed {
			listed.Repo, listed.State = "@System", "installed"
		}
		r.Results = append(r.Results, listed)
	}
	return r, err
}
