package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/debian"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
)

type aptArgs struct {
	Name    []string `arg:"name" alias:"package,pkg" doc:"The packages: foo, foo=1.0 or foo>=1.0. Names and versions may hold wildcards."`
	State   string   `arg:"state" choices:"absent,build-dep,fixed,latest,present" default:"present" doc:"What should hold of them."`
	Deb     string   `arg:"deb,path" doc:"The path or URL of a .deb file to install."`
	Upgrade string   `arg:"upgrade" choices:"dist,full,no,safe,yes" default:"no" doc:"Upgrade every package; dist and full may also remove some."`

	UpdateCache    *bool `arg:"update_cache" alias:"update-cache" doc:"Update the lists of packages first."`
	CacheValidTime int   `arg:"cache_valid_time" doc:"Update the lists if they are older than this many seconds."`
	debian.RetryArgs

	Purge      bool `arg:"purge" doc:"Remove configuration files too."`
	Autoremove bool `arg:"autoremove" doc:"Remove dependencies that nothing needs."`
	Autoclean  bool `arg:"autoclean" doc:"Delete downloaded files that can no longer be downloaded."`
	Clean      bool `arg:"clean" doc:"Delete all downloaded files first."`

	DefaultRelease       string `arg:"default_release" alias:"default-release" doc:"The release to prefer."`
	InstallRecommends    *bool  `arg:"install_recommends" alias:"install-recommends" doc:"Whether to install recommended packages; the system decides if this is not given."`
	OnlyUpgrade          bool   `arg:"only_upgrade" doc:"Pass over packages that are not installed."`
	AllowDowngrade       bool   `arg:"allow_downgrade" alias:"allow-downgrade,allow_downgrades,allow-downgrades" doc:"Let an older version replace a newer."`
	AllowUnauthenticated bool   `arg:"allow_unauthenticated" alias:"allow-unauthenticated" doc:"Accept packages that are not signed."`
	AllowHeld            bool   `arg:"allow_change_held_packages" doc:"Change packages that are on hold."`
	FailOnAutoremove     bool   `arg:"fail_on_autoremove" doc:"Fail rather than remove any package."`
	Force                bool   `arg:"force" doc:"Pass --force-yes, which turns off apt's safeguards."`
	DpkgOptions          string `arg:"dpkg_options" default:"force-confdef,force-confold" doc:"Options for dpkg, with commas between them."`
	PolicyRcD            *int   `arg:"policy_rc_d" doc:"The exit code of policy-rc.d during the task; 101 keeps services from starting."`
	LockTimeout          int    `arg:"lock_timeout" default:"60" doc:"How many seconds to wait for another process to release apt."`
	ForceAptGet          bool   `arg:"force_apt_get" doc:"Use apt-get rather than aptitude, as Drover always does."`
	AutoInstall          bool   `arg:"auto_install_module_deps" default:"true" doc:"Where python3-apt is missing, update the lists if they lack a package, as Ansible's installing it would have."`
}

type aptResult struct {
	module.Result
	*module.Transcript
	*cacheInfo
	Diff *prepared `json:"diff,omitempty"`
}

type cacheInfo struct {
	Updated bool  `json:"cache_updated"`
	Time    int64 `json:"cache_update_time"`
}

type prepared struct {
	Text string `json:"prepared,omitempty"`
}

// goal checks the arguments, and returns what they ask for.
func (a *aptArgs) goal() (pkg.Goal, error) {
	goal := pkg.Goal{Packages: pkg.Named(module.Names(a.Name)...)}
	switch {
	case a.Deb != "" && a.Name != nil, a.Upgrade != "no" && (a.Deb != "" || a.Name != nil):
		return goal, errors.New("parameters are mutually exclusive: deb|package|upgrade")
	case a.Deb != "" && a.State != "present":
		return goal, errors.New("deb only supports state=present")
	case a.Upgrade == "dist" || a.Upgrade == "full":
		goal.State = pkg.FullyUpgraded
	case a.Upgrade != "no":
		goal.State = pkg.Upgraded
	case a.State == "absent":
		goal.State = a.removed()
	case a.State == "latest":
		goal.State = pkg.Latest
	}
	return goal, apt.Check(goal)
}

func (a *aptArgs) removed() pkg.State {
	if a.Purge {
		return pkg.Purged
	}
	return pkg.Absent
}

func (a *aptArgs) options() apt.Options {
	options := a.Options(pkg.Options{
		Repository:     a.DefaultRelease,
		SkipVerify:     a.AllowUnauthenticated,
		Recommends:     a.InstallRecommends,
		OnlyUpgrade:    a.OnlyUpgrade,
		AllowDowngrade: a.AllowDowngrade,
		Autoremove:     a.Autoremove,
	})
	options.DpkgOptions = module.SplitNames(a.DpkgOptions)
	options.AllowHeld = a.AllowHeld
	options.NoRemove = a.FailOnAutoremove
	options.FixBroken = a.State == "fixed"
	options.Force = a.Force
	options.PolicyCode = a.PolicyRcD
	options.LockTimeout = time.Duration(a.LockTimeout) * time.Second
	return options
}

// aptTask is one run of the apt module.
type aptTask struct {
	*aptArgs
	call    *module.Call
	manager *apt.Manager
	cache   cacheInfo
	result  aptResult
}

func runApt(ctx context.Context, call *module.Call, h resource.Host, args *aptArgs) (*aptResult, error) {
	t := &aptTask{aptArgs: args, call: call, manager: apt.New(h, args.options())}
	err := t.run(ctx)
	if errors.Is(err, apt.ErrLocked) {
		err = fmt.Errorf("%w%s", err, lockAdvice)
	}
	return &t.result, err
}

func (t *aptTask) run(ctx context.Context) error {
	goal, err := t.goal()
	if err != nil {
		return err
	}
	idle := len(goal.Packages) == 0 && t.Upgrade == "no" && t.Deb == ""
	if t.Clean {
		if err := t.clean(ctx); err != nil || idle {
			return err
		}
	}
	refreshed := t.manager.Refreshed()
	t.cache.Time = refreshed.Unix()
	updates := t.CacheValidTime > 0 || t.UpdateCache != nil && *t.UpdateCache
	if updates && time.Since(refreshed) >= time.Duration(t.CacheValidTime)*time.Second {
		if err := t.update(ctx); err != nil {
			return err
		}
	}
	switch {
	case apt.UpgradesAll(goal):
		return t.upgrade(ctx, goal)
	case t.Deb != "":
		return t.installFiles(ctx)
	case idle && (t.Autoremove || t.Autoclean):
		return t.tidy(ctx)
	case idle && updates && t.State != "fixed":
		t.result.Changed = t.cache.Updated
		t.result.cacheInfo = &t.cache
		return nil
	case t.State == "absent":
		return t.ensure(ctx, goal)
	case t.State == "build-dep" && !idle:
		t.result.cacheInfo = &t.cache
		_, err := t.manager.InstallBuildDependencies(ctx, goal.Packages)
		t.report()
		return err
	}
	return t.install(ctx, goal)
}

func (t *aptTask) ensure(ctx context.Context, goal pkg.Goal) error {
	_, err := t.manager.Ensure(ctx, goal)
	t.report()
	return err
}

// report puts the last transaction into the result. As in Ansible, changed and diff come from
// apt-get's output, not from the changes that the resource reports.
func (t *aptTask) report() {
	last := t.manager.Last
	if last == nil {
		return
	}
	t.result.Transcript = module.Transcribe(last.Output)
	if last.Failed {
		return
	}
	t.result.Changed = last.HadWork()
	t.result.Diff = &prepared{}
	if t.call.Diff {
		t.result.Diff.Text = last.Plan()
	}
}

func (t *aptTask) install(ctx context.Context, goal pkg.Goal) error {
	err := t.ensure(ctx, goal)
	if isUnknown(err) && t.ansibleWouldUpdate(ctx) {
		err = t.update(ctx)
		if err == nil {
			err = t.ensure(ctx, goal)
		}
	}
	if !isUnknown(err) {
		t.result.cacheInfo = &t.cache
	}
	return err
}

func isUnknown(err error) bool {
	_, unknown := errors.AsType[apt.UnknownError](err)
	return unknown
}

// ansibleWouldUpdate reports whether Ansible would have updated the package lists in order to install
// python3-apt. On fresh images, many roles unknowingly depend on that update.
func (t *aptTask) ansibleWouldUpdate(ctx context.Context) bool {
	if !t.AutoInstall || t.UpdateCache != nil || t.call.Check || t.cache.Updated {
		return false
	}
	installed, err := t.manager.Installed(ctx)
	return err == nil && !slices.ContainsFunc(installed, func(p pkg.Package) bool { return p.Name == "python3-apt" })
}

func (t *aptTask) installFiles(ctx context.Context) error {
	sources := []string{t.Deb}
	if !strings.Contains(t.Deb, "://") {
		sources = strings.Split(t.Deb, ",")
	}
	_, err := t.manager.InstallFiles(ctx, sources)
	t.report()
	if err == nil && t.manager.Last == nil {
		t.result.Transcript = &module.Transcript{}
		t.result.Diff = &prepared{}
	}
	return err
}

func (t *aptTask) upgrade(ctx context.Context, goal pkg.Goal) error {
	if err := t.ensure(ctx, goal); err != nil {
		return err
	}
	t.result.Msg = t.result.Stdout
	if !t.result.Changed {
		t.result.Diff = nil
	}
	return nil
}

func (t *aptTask) update(ctx context.Context) error {
	before := t.manager.Refreshed()
	if err := t.manager.Refresh(ctx); err != nil {
		return err
	}
	after := t.manager.Refreshed()
	t.cache = cacheInfo{Updated: t.call.Check || !after.Equal(before), Time: after.Unix()}
	return nil
}

func (t *aptTask) clean(ctx context.Context) error {
	t.result.Changed = true
	output, err := t.manager.Clean(ctx)
	if output != nil {
		t.result.Transcript = module.Transcribe(*output)
	}
	return err
}

func (t *aptTask) tidy(ctx context.Context) error {
	if t.Autoremove {
		if err := t.ensure(ctx, pkg.Goal{State: t.removed()}); err != nil || !t.Autoclean {
			return err
		}
	}
	removed := t.result.Changed
	deleted, err := t.manager.Autoclean(ctx)
	t.report()
	t.result.Changed = removed || deleted
	return err
}
