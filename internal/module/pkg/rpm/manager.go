package rpm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

// manager changes a host's packages for the length of one call.
type manager struct {
	tool.Host
	options
	program   string
	downloads string // a temporary folder, once there is one

	installed      []Package // before the call
	predicted      []Package // after it, by the tables of its transactions
	offered        bool      // whether there was any transaction
	streamsChanged bool      // whether any changed a module's stream or profiles
}

func newManager(h tool.Host, o options) *manager {
	o.EnableRepo, o.DisableRepo = tool.SplitNames(o.EnableRepo...), tool.SplitNames(o.DisableRepo...)
	return &manager{Host: h, options: o, program: program(h, o.Backend)}
}

func (m *manager) close() { _ = os.RemoveAll(m.downloads) }

func (m *manager) readDatabase(ctx context.Context) ([]Package, error) {
	return query(ctx, m.Host, "--root="+m.InstallRoot, "--all")
}

// apply does some work, and returns what it changed or would change. After a
// real run that is read from rpm's database, and not from what dnf said.
func (m *manager) apply(ctx context.Context, work func() error) (changes []change, err error) {
	m.installed, err = m.readDatabase(ctx)
	if err != nil {
		return nil, err
	}
	m.predicted = slices.Clone(m.installed)
	if err := work(); err != nil || !m.offered {
		return nil, err
	}
	after := m.predicted
	if !m.Check && !m.DownloadOnly {
		after, err = m.readDatabase(ctx)
	}
	return changesBetween(m.installed, after), err
}

// install makes sure that specs are installed; with latest, in their newest versions.
func (m *manager) install(ctx context.Context, specs []string, latest bool) error {
	groups, specs := splitGroups(specs)
	targets, err := m.survey(ctx, specs, true)
	if err != nil {
		return err
	}
	var installs, upgrades, downgrades []string
	for _, t := range targets {
		switch {
		case t.outranked && !m.AllowDowngrade:
		case m.UpdateOnly:
			if t.present && !t.isFile || t.upgrades {
				upgrades = append(upgrades, t.argument)
			}
		default:
			if !t.present || isPattern(t.spec) { // a pattern may be installed in part
				installs = append(installs, t.argument)
			}
			if t.present && latest && !t.isFile {
				upgrades = append(upgrades, t.argument)
			}
			if t.outranked && m.program == yum3 { // whose install passes over an older version
				downgrades = append(downgrades, t.argument)
			}
		}
	}
	if len(downgrades) > 0 {
		if err := m.transact(ctx, append(m.fetching("downgrade"), downgrades...)); err != nil {
			return err
		}
	}
	if !m.UpdateOnly {
		installs = append(installs, groups...)
	}
	if err := m.add(ctx, installs); err != nil {
		return err
	}
	if len(upgrades) > 0 {
		if err := m.upgrade(ctx, upgrades...); err != nil {
			return err
		}
	}
	if latest || m.UpdateOnly {
		return m.upgradeGroups(ctx, groups)
	}
	return nil
}

func (m *manager) add(ctx context.Context, specs []string) error {
	if len(specs) == 0 {
		return nil
	}
	err := m.transact(ctx, append(m.fetching("install"), specs...))
	if errors.Is(err, errNoRepositories) {
		missing := slices.DeleteFunc(specs, func(spec string) bool { return isFile(spec) || len(matching(m.installed, spec)) > 0 })
		switch {
		case len(missing) > 0:
			return missingError(missing)
		case !slices.ContainsFunc(specs, isFile):
			return nil
		}
	}
	return err
}

// upgrade upgrades some installed packages, or all.
func (m *manager) upgrade(ctx context.Context, specs ...string) error {
	return ignore(m.transact(ctx, append(m.upgrading(), specs...)), errNoRepositories)
}

// remove makes sure that specs are not installed; with orphans, nor are the dependencies that nothing needs.
func (m *manager) remove(ctx context.Context, specs []string, orphans bool) error {
	groups, specs := splitGroups(specs)
	targets, err := m.survey(ctx, specs, false)
	if err != nil {
		return err
	}
	removals, err := m.removeStreams(ctx, groups)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if t.present || isBoolean(t.spec) {
			removals = append(removals, t.spec)
		}
	}
	if len(removals) > 0 {
		command := resource.Argv{"remove", fmt.Sprintf("--setopt=clean_requirements_on_remove=%t", orphans)}
		if err := m.transact(ctx, append(command, removals...)); err != nil {
			return err
		}
	}
	if orphans {
		return m.transact(ctx, resource.Argv{"autoremove"})
	}
	return nil
}

// refresh fetches the repositories' metadata.
func (m *manager) refresh(ctx context.Context) error {
	command := resource.Argv{"-y", "makecache"}
	command.Flag(m.program != yum3, "--refresh")
	_, err := m.output(ctx, command...)
	return ignore(err, errNoRepositories)
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
