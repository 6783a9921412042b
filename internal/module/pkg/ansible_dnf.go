package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/rpm"
)

type dnfArgs struct {
	Name        []string `arg:"name" alias:"pkg" doc:"The packages: foo, foo-1.0, 'foo >= 1.0', a pattern, a @group, or the path or URL of an .rpm file."`
	State       string   `arg:"state" choices:"absent,installed,latest,present,removed" doc:"What should hold of them: present, unless autoremove is set."`
	Autoremove  bool     `arg:"autoremove" doc:"Remove dependencies that nothing needs."`
	UpdateCache bool     `arg:"update_cache" alias:"expire-cache" doc:"Fetch the repositories' metadata first."`
	List        string   `arg:"list" doc:"Change nothing, and list: installed, updates, available, repos, or the packages of a name."`
	dnfOptions
	AutoInstall bool `arg:"auto_install_module_deps" doc:"For Ansible's own library, which Drover does not need."`
}

// dnfOptions govern how packages are chosen and fetched.
type dnfOptions struct {
	UpdateOnly bool `arg:"update_only" doc:"Upgrade the packages that are installed, and pass over the others."`
	Security   bool `arg:"security" doc:"With latest, take only security updates."`
	Bugfix     bool `arg:"bugfix" doc:"With latest, take only bug fixes."`

	AllowDowngrade  bool   `arg:"allow_downgrade" doc:"Let an older version replace a newer."`
	AllowErasing    bool   `arg:"allowerasing" doc:"Remove packages that are in the way."`
	SkipBroken      bool   `arg:"skip_broken" doc:"Pass over packages that cannot be installed."`
	Best            *bool  `arg:"best" doc:"Fail unless the newest version can be installed."`
	NoBest          *bool  `arg:"nobest" doc:"The opposite of best."`
	InstallWeakDeps bool   `arg:"install_weak_deps" default:"true" doc:"Install recommended packages too."`
	DownloadOnly    bool   `arg:"download_only" doc:"Download the packages, and install none."`
	DownloadDir     string `arg:"download_dir" doc:"Where download_only puts them."`

	EnableRepo      []string `arg:"enablerepo" doc:"Repositories to enable for this task."`
	DisableRepo     []string `arg:"disablerepo" doc:"Repositories to disable for this task."`
	EnablePlugin    []string `arg:"enable_plugin" doc:"Plugins to enable for this task."`
	DisablePlugin   []string `arg:"disable_plugin" doc:"Plugins to disable for this task."`
	Exclude         []string `arg:"exclude" doc:"Packages to leave alone."`
	DisableExcludes string   `arg:"disable_excludes" doc:"Lift the configured excludes: all, main, or a repository's."`
	DisableGPGCheck bool     `arg:"disable_gpg_check" doc:"Do not check signatures."`
	SSLVerify       bool     `arg:"sslverify" default:"true" doc:"Check the repositories' certificates."`
	ValidateCerts   bool     `arg:"validate_certs" default:"true" doc:"Check the certificate of a URL in name."`
	CacheOnly       bool     `arg:"cacheonly" doc:"Use only the metadata that is cached."`
	ConfFile        string   `arg:"conf_file" doc:"The configuration file to use."`
	InstallRoot     string   `arg:"installroot" default:"/" doc:"The root of the system to change."`
	ReleaseVer      string   `arg:"releasever" doc:"The release to install from."`
	Backend         string   `arg:"use_backend" choices:"auto,dnf,dnf4,dnf5,yum,yum4" default:"auto" doc:"The program to run."`
	LockTimeout     int      `arg:"lock_timeout" default:"30" doc:"How many seconds to wait for rpm's lock. dnf 4 and yum wait for their own, up to the task's timeout."`
}

func (a *dnfArgs) options() rpm.Options {
	best := a.Best
	if a.NoBest != nil {
		best = new(!*a.NoBest)
	}
	return rpm.Options{
		Options: pkg.Options{
			SkipVerify:     a.DisableGPGCheck,
			Recommends:     &a.InstallWeakDeps,
			OnlyUpgrade:    a.UpdateOnly,
			AllowDowngrade: a.AllowDowngrade,
			Autoremove:     a.Autoremove,
		},
		Security:        a.Security,
		Bugfix:          a.Bugfix,
		AllowErasing:    a.AllowErasing,
		SkipBroken:      a.SkipBroken,
		Best:            best,
		DownloadOnly:    a.DownloadOnly,
		DownloadDir:     a.DownloadDir,
		EnableRepos:     module.SplitNames(a.EnableRepo...),
		DisableRepos:    module.SplitNames(a.DisableRepo...),
		EnablePlugins:   module.SplitNames(a.EnablePlugin...),
		DisablePlugins:  module.SplitNames(a.DisablePlugin...),
		Exclude:         module.SplitNames(a.Exclude...),
		DisableExcludes: a.DisableExcludes,
		InsecureRepos:   !a.SSLVerify,
		InsecureURLs:    !a.ValidateCerts,
		CacheOnly:       a.CacheOnly,
		ConfFile:        a.ConfFile,
		InstallRoot:     a.InstallRoot,
		Release:         a.ReleaseVer,
		Dnf5:            a.Backend == "dnf5",
		LockTimeout:     time.Duration(a.LockTimeout) * time.Second,
	}
}

type dnfResult struct {
	module.Result
	Msg      string    `json:"msg"`
	RC       int       `json:"rc"`
	Results  []string  `json:"results"`
	Failures *[]string `json:"failures,omitempty"`
}

func runDnf(ctx context.Context, h resource.Host, args *dnfArgs) (any, error) {
	goal, err := args.goal()
	if err != nil {
		return nil, err
	}
	m := rpm.New(h, args.options())
	if args.UpdateCache {
		if err := m.Refresh(ctx); err != nil {
			return dnfFailure(err)
		}
	}
	if args.List != "" {
		return runDnfList(ctx, m, args.List)
	}
	if len(goal.Packages) == 0 && args.UpdateCache && !args.Autoremove {
		return &dnfResult{Msg: "Cache updated"}, nil
	}
	changes, err := m.Ensure(ctx, goal)
	if err != nil {
		return dnfFailure(err)
	}
	r := &dnfResult{Results: describeTransaction(m.Last, args.DownloadOnly)}
	r.Changed = len(changes) > 0 || len(r.Results) > 0 // a change of architecture alone is only in the results
	switch {
	case !r.Changed:
		r.Msg = "Nothing to do"
	case h.Check:
		r.Msg = "Check mode: No changes made, but would have if not in check mode"
	}
	return r, nil
}

// goal checks the arguments, and returns what they ask for.
func (a *dnfArgs) goal() (pkg.Goal, error) {
	specs := module.SplitNames(a.Name...)
	goal := pkg.Goal{Packages: pkg.Named(specs...)}
	removes := a.State == "absent" || a.State == "removed"
	root, statErr := os.Stat(a.InstallRoot)
	switch {
	case a.Best != nil && a.NoBest != nil:
		return goal, errors.New("parameters are mutually exclusive: best|nobest")
	case a.List != "" && len(specs) > 0:
		return goal, errors.New("parameters are mutually exclusive: name|list")
	case a.Autoremove && a.State != "" && !removes:
		return goal, errors.New("Autoremove should be used alone or with state=absent")
	case len(specs) == 1 && strings.Contains(specs[0], " ") && !strings.ContainsAny(specs[0], "@<=>/("):
		return goal, errors.New("It appears that a space separated string of packages was passed in as an argument. " +
			"To operate on several packages, pass a comma separated string of packages or a list of packages.")
	case statErr != nil || !root.IsDir():
		return goal, fmt.Errorf("Installroot %s must be a directory", a.InstallRoot)
	case a.Autoremove || removes:
		goal.State = pkg.Absent
	case a.State == "latest":
		goal.State = pkg.Latest
	}
	return goal, cmp.Or(rpm.Check(goal), resource.CheckNames(a.List))
}

func describeTransaction(t rpm.Transaction, downloadOnly bool) (lines []string) {
	verb := "Installed: "
	if downloadOnly {
		verb = "Downloaded: "
	}
	for _, p := range t.Added {
		lines = append(lines, verb+p.String())
	}
	for _, p := range t.Removed {
		lines = append(lines, "Removed: "+p.String())
	}
	return lines
}

// dnfFailure rewords an error to match what playbooks test for, or adds the argument that would help.
func dnfFailure(err error) (*dnfResult, error) {
	switch {
	case errors.Is(err, rpm.ErrNoRepositories):
		err = fmt.Errorf("%w: enable one, or take it out of disablerepo", err)
	case errors.Is(err, rpm.ErrSignature):
		err = fmt.Errorf("%wImport the package's key with rpm_key, or set disable_gpg_check", err)
	case errors.Is(err, rpm.ErrLocked):
		err = fmt.Errorf("%w%s", err, lockAdvice)
	}
	failures := []string{}
	if missing, ok := errors.AsType[rpm.MissingError](err); ok {
		for _, spec := range missing {
			failures = append(failures, "No package "+spec+" available.")
		}
		err = errors.New("Failed to install some of the specified packages")
	}
	return &dnfResult{RC: 1, Failures: &failures}, err
}
