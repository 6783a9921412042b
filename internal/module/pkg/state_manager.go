package pkg

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apk"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/detect"
	"example.com/drover/internal/resource/pkg/rpm"
)

// managerArgs are what Salt's states hand on to the package manager. Each manager ignores those of another.
type managerArgs struct {
	Refresh           *bool    `arg:"refresh" doc:"Update the lists of packages first. By default that is done once in a run, if there is work."`
	CacheValidTime    int      `arg:"cache_valid_time" doc:"The seconds for which apt's lists need no update."`
	FromRepo          string   `arg:"fromrepo" alias:"repo" doc:"The release, for apt, or the repository to install from."`
	SkipVerify        bool     `arg:"skip_verify" doc:"Do not check signatures."`
	InstallRecommends *bool    `arg:"install_recommends" doc:"Whether apt installs recommended packages."`
	OnlyUpgrade       bool     `arg:"only_upgrade" doc:"Have apt pass over packages that are not installed."`
	ForceYes          bool     `arg:"force_yes" doc:"Turn off apt's safeguards."`
	ForceConfNew      bool     `arg:"force_conf_new" doc:"Have dpkg replace configuration files that were edited."`
	EnableRepo        []string `arg:"enablerepo" doc:"Repositories for dnf to use too."`
	DisableRepo       []string `arg:"disablerepo" doc:"Repositories for dnf not to use."`
	DisableExcludes   string   `arg:"disableexcludes" doc:"Whose exclusions dnf ignores: all, main or a repository's."`
	Exclude           []string `arg:"exclude" alias:"excludes" doc:"Packages for dnf to leave alone."`
	SetOpt            []string `arg:"setopt" doc:"Settings for dnf, each as NAME=VALUE."`
	Env               any      `arg:"env" doc:"Variables for the manager's environment."`
}

// manager is the host's package manager, as the states use it.
type manager struct {
	backend
	family detect.Family
	args   *managerArgs
	memory *sync.Map

	isDry, hasRefreshed bool
}

type backend interface {
	pkg.Manager
	pkg.Catalog
	Reinstall(context.Context, []pkg.Spec) error
	InstallFiles(ctx context.Context, paths []string) (resource.Changes, error)
}

// archiver is a backend that also knows its packages' files. apk does not.
type archiver interface {
	Download(context.Context, []pkg.Spec) error
	Downloaded(context.Context) ([]pkg.Package, error)
	FileVersion(ctx context.Context, path string) (string, error)
	Owner(ctx context.Context, path string) (string, error)
}

func (a *managerArgs) open(call *module.Call) (*manager, error) {
	h := call.Host()
	variables, err := module.Variables(a.Env)
	if err != nil {
		return nil, err
	}
	for _, dict := range variables {
		for name, v := range dict.Fields() {
			h.Env = h.Env.With(name + "=" + value.Str(v))
		}
	}
	m, err := a.openOn(h)
	if err == nil {
		m.memory = call.State.Memory
	}
	return m, err
}

func (a *managerArgs) openOn(h resource.Host) (*manager, error) {
	family, err := detect.HostFamily(h)
	if err != nil {
		return nil, err
	}
	m := &manager{family: family, args: a, memory: new(sync.Map), isDry: h.Check}
	shared := pkg.Options{Repository: a.FromRepo, SkipVerify: a.SkipVerify, AllowDowngrade: true}
	switch family {
	case detect.Deb:
		h.Env = h.Env.With("APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1")
		m.backend = apt.New(h, a.aptOptions(shared))
	case detect.RPM:
		m.backend = rpm.New(h, a.rpmOptions(shared))
	case detect.APK:
		m.backend = apk.New(h, apk.Defaults(shared))
	}
	return m, nil
}

func (a *managerArgs) aptOptions(shared pkg.Options) apt.Options {
	options := apt.Defaults(shared)
	options.Recommends, options.OnlyUpgrade, options.Force = a.InstallRecommends, a.OnlyUpgrade, a.ForceYes
	options.NoNewPackages, options.ReplaceConflicts = true, true
	options.PartialRefresh, options.RefreshTries = true, 1
	if a.ForceConfNew {
		options.DpkgOptions = []string{"force-confnew"}
	}
	return options
}

func (a *managerArgs) rpmOptions(shared pkg.Options) rpm.Options {
	options := rpm.Defaults(shared)
	options.HostTrust, options.HostCleanup = true, true
	options.EnableRepos, options.DisableRepos = module.SplitNames(a.EnableRepo...), module.SplitNames(a.DisableRepo...)
	options.Exclude, options.DisableExcludes, options.Settings = a.Exclude, a.DisableExcludes, a.SetOpt
	return options
}

// refreshedKey is in a run's memory while its lists of packages are fresh.
type refreshedKey struct{}

func (m *manager) isRefreshDue() bool {
	if debian, isApt := m.backend.(*apt.Manager); isApt && time.Since(debian.Refreshed()) < time.Duration(m.args.CacheValidTime)*time.Second {
		return false
	}
	if m.args.Refresh != nil {
		return *m.args.Refresh
	}
	_, isFresh := m.memory.Load(refreshedKey{})
	return !isFresh
}

// refreshIfDue fetches the lists of packages, at most once for a state.
func (m *manager) refreshIfDue(ctx context.Context) error {
	if m.hasRefreshed || !m.isRefreshDue() {
		return nil
	}
	if err := m.Refresh(ctx); err != nil {
		return err
	}
	// A prerequisite is tried dry within a real run.
	if !m.isDry {
		m.memory.Store(refreshedKey{}, true)
	}
	m.hasRefreshed = true
	return nil
}

// inventory is what is installed. States share it, and do not change it.
type inventory struct {
	// stamp describes the database's files as they were before it was read.
	stamp string
	// whole leaves out the packages whose installation broke off, and all has them too.
	whole, all map[string]pkg.Versions
	packages   []pkg.Package
}

type inventoryKey struct{}

// inventory reads the database only if its files have changed since a state last did, by whatever means.
func (m *manager) inventory(ctx context.Context) (*inventory, error) {
	var stamp strings.Builder
	for _, path := range m.Database() {
		// Even a query touches SQLite's empty log.
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	remembered, _ := m.memory.Load(inventoryKey{})
	if known, ok := remembered.(*inventory); ok && known.stamp == stamp.String() && known.stamp != "" {
		return known, nil
	}
	packages, err := m.Installed(ctx)
	if err != nil {
		return nil, err
	}
	all := pkg.ByName(packages)
	packages = slices.DeleteFunc(packages, func(p pkg.Package) bool { return p.Broken || p.Name == "gpg-pubkey" })
	current := &inventory{stamp: stamp.String(), whole: pkg.ByName(packages), all: all, packages: packages}
	m.memory.Store(inventoryKey{}, current)
	return current, nil
}

// since returns the inventory after a transaction, and its changes in Salt's shape.
func (m *manager) since(ctx context.Context, before *inventory) (*inventory, *value.Dict, error) {
	m.memory.Delete(inventoryKey{})
	after, err := m.inventory(context.WithoutCancel(ctx))
	if err != nil {
		return before, value.NewDict(0), err
	}
	return after, stateChanges(pkg.Compare(before.packages, after.packages)), nil
}

func stateChanges(changes resource.Changes) *value.Dict {
	dict, versions := value.NewDict(len(changes)), versionChanges(changes)
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		dict.Set(name, oldAndNew(versions[name].Old, versions[name].New))
	}
	return dict
}

func oldAndNew(old, current any) *value.Dict { return value.DictOf("old", old, "new", current) }
