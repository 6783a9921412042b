// Package apt manages Debian's packages. It reads dpkg's and apt's own files, and
// starts a program only to change something or to ask what the repositories offer.
package apt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Options govern how apt is run.
type Options struct {
	pkg.Options
	// DpkgOptions are long options of dpkg, without their dashes.
	DpkgOptions []string
	// AllowHeld changes packages that are on hold.
	AllowHeld bool
	// NoRemove fails rather than remove any package.
	NoRemove bool
	// NoNewPackages holds back an upgrade that needs a package which is not installed.
	NoNewPackages bool
	// ReplaceConflicts lets a file remove the packages that it conflicts with.
	ReplaceConflicts bool
	// FixBroken also repairs broken dependencies when packages are installed.
	FixBroken bool
	// Force turns off apt's safeguards.
	Force bool
	// PolicyCode, if set, is the exit code of policy-rc.d while packages change.
	PolicyCode *int
	// LockTimeout is how long to wait for another process to release apt.
	LockTimeout time.Duration
	// RefreshTries is how often to try to fetch the indexes. The wait between tries doubles up to RefreshMaxDelay.
	RefreshTries    int
	RefreshMaxDelay time.Duration
	// PartialRefresh accepts a refresh in which some servers could not be reached.
	PartialRefresh bool
}

// Defaults returns the options for an unattended run that keeps edited configuration files.
func Defaults(shared pkg.Options) Options {
	return Options{
		Options:         shared,
		DpkgOptions:     []string{"force-confdef", "force-confold"},
		LockTimeout:     time.Minute,
		RefreshTries:    5,
		RefreshMaxDelay: 12 * time.Second,
	}
}

// Manager is apt, as a pkg.Manager.
type Manager struct {
	// Last is the latest run of apt-get that could change packages, or nil.
	Last *Transaction

	host    resource.Host
	options Options
}

// New returns a host's apt.
func New(h resource.Host, options Options) *Manager { return &Manager{host: h, options: options} }

// Check returns an error if apt cannot take a goal. It starts no program.
func Check(goal pkg.Goal) error {
	_, err := parseGoal(goal)
	return err
}

// UpgradesAll reports whether a goal upgrades every package. Latest with the name * does, and installs nothing else.
func UpgradesAll(goal pkg.Goal) bool {
	return goal.State == pkg.Upgraded || goal.State == pkg.FullyUpgraded ||
		goal.State == pkg.Latest && slices.Contains(goal.Packages, pkg.Spec{Name: "*"})
}

func parseGoal(goal pkg.Goal) ([]request, error) {
	if UpgradesAll(goal) && len(goal.Packages) > 1 {
		return nil, errors.New("unable to install additional packages when upgrading all installed packages")
	}
	return parseRequests(goal.Packages)
}

// Ensure makes at most one transaction.
func (m *Manager) Ensure(ctx context.Context, goal pkg.Goal) (resource.Changes, error) {
	requests, err := parseGoal(goal)
	if err != nil {
		return nil, err
	}
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	switch {
	case goal.State == pkg.FullyUpgraded:
		return m.change(ctx, db, m.fetching("dist-upgrade"))
	case UpgradesAll(goal) && m.options.NoNewPackages:
		return m.change(ctx, db, m.fetching("upgrade"))
	case UpgradesAll(goal):
		return m.change(ctx, db, m.fetching("upgrade", "--with-new-pkgs"))
	case goal.State == pkg.Absent || goal.State == pkg.Purged:
		return m.remove(ctx, db, requests, goal.State == pkg.Purged)
	}
	return m.install(ctx, db, requests, goal.State == pkg.Latest)
}

func (m *Manager) remove(ctx context.Context, db *status, requests []request, purge bool) (resource.Changes, error) {
	if len(requests) == 0 && m.options.Autoremove {
		action := resource.Argv{"autoremove"}
		action.Flag(purge, "--purge")
		return m.change(ctx, db, action)
	}
	requests, err := expand(ctx, m.host, db, requests)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, r := range requests {
		e := db.find(r.name)
		isThere := e.unpacked() || purge && e.hasFiles()
		if isThere && r.accepts(e.version) {
			names = append(names, r.name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	action := resource.Argv{"remove"}
	action.Flag(purge, "--purge")
	return m.change(ctx, db, action, names...)
}

// Hold holds packages with dpkg. Releasing one that is not held changes nothing.
func (m *Manager) Hold(ctx context.Context, names []string, held bool) (resource.Changes, error) {
	if held {
		return m.setSelections(ctx, names, "hold", func(*entry) bool { return true })
	}
	return m.setSelections(ctx, names, "install", (*entry).held)
}

// Select tells dpkg what to do with a package: install, hold, deinstall or purge.
func (m *Manager) Select(ctx context.Context, name, selection string) (resource.Changes, error) {
	return m.setSelections(ctx, []string{name}, selection, func(*entry) bool { return true })
}

func (m *Manager) setSelections(ctx context.Context, names []string, selection string, applies func(*entry) bool) (resource.Changes, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	var changes resource.Changes
	var input strings.Builder
	for _, name := range names {
		e := db.find(name)
		if e == nil {
			return nil, fmt.Errorf("Failed to find package '%s' to perform selection '%s'.", name, selection)
		}
		if e.selection != selection && applies(e) {
			changes = append(changes, resource.Change{Subject: name, Property: pkg.SelectionProperty, Old: e.selection, New: selection})
			fmt.Fprintln(&input, db.nameOf(e), selection)
		}
	}
	if len(changes) == 0 || m.host.Check {
		return changes, nil
	}
	if _, err := m.host.Feed(ctx, input.String(), "dpkg", "--set-selections"); err != nil {
		return nil, err
	}
	return changes, nil
}
