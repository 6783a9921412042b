// Package apk manages Alpine's packages.
package apk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/sys/process"
)

// Options govern how apk is run.
type Options struct {
	pkg.Options
	// Repositories are used in place of the system's.
	Repositories []string
	// NoCache uses no local cache.
	NoCache bool
	// Available makes an upgrade take what the repositories offer, even if it is older.
	Available bool
	// World is the file that lists the packages that were asked for by name.
	World string
}

// Defaults returns the options of a standard system.
func Defaults(shared pkg.Options) Options { return Options{Options: shared, World: "/etc/apk/world"} }

// check refuses the shared options that apk lacks. AllowDowngrade is accepted, since apk downgrades
// without being told to.
func (o Options) check() error {
	switch {
	case o.Repository != "":
		return errors.New("apk cannot choose a repository by name")
	case o.SkipVerify:
		return errors.New("Drover does not skip apk's check of signatures")
	case o.Recommends != nil:
		return errors.New("apk has no recommended packages")
	case o.OnlyUpgrade:
		return errors.New("apk cannot skip the packages that are not installed")
	case o.Autoremove:
		return errors.New("apk has no command to remove unneeded dependencies: it does so by itself")
	}
	return nil
}

// Manager is apk, as a pkg.Manager.
type Manager struct {
	// Last is the latest run of apk that could change the host, or nil.
	Last *Transaction

	host    resource.Host
	options Options
}

// Transaction is one run of apk, or its simulation.
type Transaction struct {
	process.Output
	// Names are the packages that apk was given.
	Names []string
	Steps []Step
}

// New returns a host's apk.
func New(h resource.Host, options Options) *Manager { return &Manager{host: h, options: options} }

// Installed reads apk's database.
func (m *Manager) Installed(context.Context) ([]pkg.Package, error) {
	db, err := m.readDatabase()
	if err != nil {
		return nil, err
	}
	return db.packages, nil
}

// Candidates searches the indexes.
func (m *Manager) Candidates(ctx context.Context, names []string) (map[string]string, error) {
	text, err := m.host.Output(ctx, append(m.command("search", "--exact", "--"), names...)...)
	versions := map[string]string{}
	for line := range strings.FieldsSeq(text) { // NAME-VERSION-RELEASE
		parts := strings.Split(line, "-")
		if n := len(parts) - 2; n > 0 {
			versions[strings.Join(parts[:n], "-")] = strings.Join(parts[n:], "-")
		}
	}
	return versions, err
}

// Upgrades simulates an upgrade.
func (m *Manager) Upgrades(ctx context.Context) (map[string]string, error) {
	text, err := m.host.Output(ctx, m.command("--simulate", "upgrade")...)
	upgrades := map[string]string{}
	for _, s := range parseSteps(text) {
		if s.Verb == "Upgrading" {
			upgrades[s.Name] = s.Version
		}
	}
	return upgrades, err
}

// Refresh fetches the indexes.
func (m *Manager) Refresh(ctx context.Context) error {
	if m.host.Check {
		return nil
	}
	return m.transact(ctx, resource.Argv{"update"})
}

// Hold is not supported.
func (m *Manager) Hold(context.Context, []string, bool) (resource.Changes, error) {
	return nil, fmt.Errorf("%w: apk has no holds; install an exact version to keep it", errors.ErrUnsupported)
}

// Reinstall installs packages again, in the versions that they have.
func (m *Manager) Reinstall(ctx context.Context, specs []pkg.Spec) error {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return m.transact(ctx, resource.Argv{"fix", "--reinstall"}, names...)
}

// InstallFiles installs .apk files, and what they depend on.
func (m *Manager) InstallFiles(ctx context.Context, paths []string) (resource.Changes, error) {
	return m.Ensure(ctx, pkg.Goal{Packages: pkg.Named(paths...)})
}

// Ensure makes at most one transaction.
func (m *Manager) Ensure(ctx context.Context, goal pkg.Goal) (resource.Changes, error) {
	names := pkg.Arguments(goal.Packages, "=")
	if err := cmp.Or(m.options.check(), resource.CheckNames(names...)); err != nil {
		return nil, err
	}
	db, err := m.readDatabase()
	if err != nil {
		return nil, err
	}
	switch goal.State {
	case pkg.Upgraded, pkg.FullyUpgraded:
		action := resource.Argv{"upgrade"}
		action.Flag(m.options.Available, "--available")
		return m.change(ctx, db, action)
	case pkg.Absent, pkg.Purged:
		return m.remove(ctx, db, names)
	}
	return m.add(ctx, db, names, goal.State == pkg.Latest)
}

func (m *Manager) add(ctx context.Context, db *database, names []string, latest bool) (resource.Changes, error) {
	content, err := os.ReadFile(m.host.Root + m.options.World)
	if err != nil {
		return nil, err
	}
	requested := map[string]bool{}
	for constraint := range strings.FieldsSeq(string(content)) {
		requested[constraint] = true
		requested[bare(constraint)] = true
	}
	if !latest {
		names = slices.DeleteFunc(names, func(name string) bool { return db.has(name) && requested[name] })
	}
	if len(names) == 0 {
		return nil, nil
	}
	action := resource.Argv{"add"}
	action.Flag(latest, "--upgrade")
	changes, err := m.change(ctx, db, action, names...)
	if err != nil {
		return changes, err
	}
	for _, name := range names {
		if !requested[name] {
			changes = append(changes, resource.Change{Subject: name, Property: pkg.RequestedProperty, Old: false, New: true})
		}
	}
	return changes, nil
}

func (m *Manager) remove(ctx context.Context, db *database, names []string) (resource.Changes, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return !db.has(name) })
	if len(names) == 0 {
		return nil, nil
	}
	changes, err := m.change(ctx, db, resource.Argv{"del", "--purge"}, names...)
	if err == nil && strings.Contains(m.Last.Stdout, "not removed due to") { // apk exits with 0 all the same
		err = fmt.Errorf("failed to remove %s package(s): other packages need them", strings.Join(names, " "))
	}
	return changes, err
}

// change makes a transaction and returns what it changed. After a real run that is read from the database.
func (m *Manager) change(ctx context.Context, before *database, action resource.Argv, names ...string) (resource.Changes, error) {
	err := m.transact(ctx, action, names...)
	if m.host.Check {
		return pkg.Compare(before.packages, before.simulate(m.Last.Steps)), err
	}
	after, readErr := m.readDatabase()
	if readErr != nil {
		return nil, cmp.Or(err, readErr)
	}
	return pkg.Compare(before.packages, after.packages), err
}

// transact runs one command, or simulates it, and keeps it as m.Last.
func (m *Manager) transact(ctx context.Context, action resource.Argv, names ...string) error {
	argv := m.command()
	argv.Flag(m.host.Check, "--simulate")
	argv = append(argv, action...)
	argv.Flag(len(names) > 0, "--")
	argv = append(argv, names...)
	output, err := m.host.Run(ctx, argv...)
	m.Last = &Transaction{Output: output, Names: names, Steps: parseSteps(output.Stdout)}
	return cmp.Or(err, resource.Failure(argv, output))
}

func (m *Manager) command(words ...string) resource.Argv {
	argv := resource.Argv{"apk"}
	argv.Flag(m.options.NoCache, "--no-cache")
	argv.Option("--repository=", m.options.Repositories...)
	argv.Flag(len(m.options.Repositories) > 0, "--repositories-file=/dev/null")
	return append(argv, words...)
}
