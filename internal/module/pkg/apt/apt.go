package apt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

type aptArgs struct {
	Name    []string `arg:"name" alias:"package,pkg" doc:"The packages: foo, foo=1.0 or foo>=1.0. Names and versions may hold wildcards."`
	State   string   `arg:"state" choices:"absent,build-dep,fixed,latest,present" default:"present" doc:"What should hold of them."`
	Deb     string   `arg:"deb,path" doc:"The path or URL of a .deb file to install."`
	Upgrade string   `arg:"upgrade" choices:"dist,full,no,safe,yes" default:"no" doc:"Upgrade every package; dist and full may also remove some."`

	UpdateCache    *bool `arg:"update_cache" alias:"update-cache" doc:"Update the lists of packages first."`
	CacheValidTime int   `arg:"cache_valid_time" doc:"Update the lists if they are older than this many seconds."`
	retryArgs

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
	*tool.Transcript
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

// task is one run of the apt module.
type task struct {
	tool.Host
	*aptArgs
	cache  cacheInfo
	result aptResult
}

func runApt(ctx context.Context, h tool.Host, args *aptArgs) (*aptResult, error) {
	t := &task{Host: h, aptArgs: args}
	return &t.result, t.run(ctx)
}

func (t *task) run(ctx context.Context) error {
	requests, err := t.requests()
	if err != nil {
		return err
	}
	idle := len(requests) == 0 && t.Upgrade == "no" && t.Deb == ""
	if t.Clean {
		if err := t.clean(ctx); err != nil || idle {
			return err
		}
	}
	t.cache.Time = listsTime(t.Host).Unix()
	updates := t.CacheValidTime > 0 || t.UpdateCache != nil && *t.UpdateCache
	if updates && time.Since(listsTime(t.Host)) >= time.Duration(t.CacheValidTime)*time.Second {
		if err := t.update(ctx); err != nil {
			return err
		}
	}
	switch {
	case t.Upgrade != "no":
		return t.upgrade(ctx)
	case t.Deb != "":
		return t.installFile(ctx)
	case idle && (t.Autoremove || t.Autoclean):
		return t.tidy(ctx)
	case idle && updates && t.State != "fixed":
		t.result.Changed, t.result.cacheInfo = t.cache.Updated, &t.cache
		return nil
	case t.State == "absent":
		return t.remove(ctx, requests)
	}
	return t.install(ctx, requests)
}

// requests checks the arguments, and returns the packages that they name.
func (t *task) requests() (requests []request, err error) {
	names := tool.Names(t.Name)
	if t.Deb != "" && t.Name != nil || t.Upgrade != "no" && (t.Deb != "" || t.Name != nil) {
		return nil, errors.New("parameters are mutually exclusive: deb|package|upgrade")
	}
	if t.Deb != "" && t.State != "present" {
		return nil, errors.New("deb only supports state=present")
	}
	if t.State == "latest" && slices.Contains(names, "*") {
		if len(names) > 1 {
			return nil, errors.New("unable to install additional packages when upgrading all installed packages")
		}
		t.Upgrade = "yes"
		return nil, nil
	}
	for _, name := range names {
		r, err := parseRequest(name)
		if err != nil {
			return nil, err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func (t *task) update(ctx context.Context) error {
	before := listsTime(t.Host)
	if !t.Check {
		if err := t.updateLists(ctx, t.Host, t.LockTimeout); err != nil {
			return err
		}
	}
	after := listsTime(t.Host)
	t.cache = cacheInfo{Updated: t.Check || !after.Equal(before), Time: after.Unix()}
	return nil
}

func (t *task) clean(ctx context.Context) error {
	if t.result.Changed = true; t.Check {
		return nil
	}
	argv := []string{"apt-get", "clean"}
	output, err := runUnlocked(ctx, t.Host, t.LockTimeout, argv...)
	t.result.Transcript = tool.Transcribe(output)
	return errors.Join(err, resource.Failure(argv, output))
}

func (t *task) upgrade(ctx context.Context) error {
	action := t.fetching("upgrade", "--with-new-pkgs")
	if t.Upgrade == "dist" || t.Upgrade == "full" {
		action = t.fetching("dist-upgrade")
	}
	if err := t.transact(ctx, action); err != nil {
		return err
	}
	if t.result.Msg = t.result.Stdout; !t.result.Changed {
		t.result.Diff = nil
	}
	return nil
}

func (t *task) tidy(ctx context.Context) error {
	if t.Autoremove {
		action := resource.Argv{"autoremove"}
		action.Flag(t.Purge, "--purge")
		if err := t.transact(ctx, action); err != nil || !t.Autoclean {
			return err
		}
	}
	removed := t.result.Changed
	t.Autoremove = false // autoclean refuses the option
	if err := t.transact(ctx, resource.Argv{"autoclean"}); err != nil {
		return err
	}
	t.result.Changed = removed || strings.Contains(t.result.Stdout, "\nDel ")
	return nil
}

func (t *task) remove(ctx context.Context, requests []request) error {
	db, err := readStatus(ctx, t.Host)
	if err != nil {
		return err
	}
	if requests, err = expand(ctx, t.Host, db, requests); err != nil {
		return err
	}
	var names []string
	for _, r := range requests {
		if e := db.find(r.name); (e.unpacked() || t.Purge && e.hasFiles()) && r.accepts(e.version) {
			names = append(names, r.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	action := resource.Argv{"remove"}
	action.Flag(t.Purge, "--purge")
	return t.transact(ctx, action, names...)
}
