package rpm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// install makes sure that specs are installed; with latest, in their newest versions.
func (m *Manager) install(ctx context.Context, specs []string, latest bool) error {
	groups, specs := splitGroups(specs)
	groups, err := m.withGroupIDs(ctx, groups)
	if err != nil {
		return err
	}
	targets, err := m.survey(ctx, specs, true)
	if err != nil {
		return err
	}
	var installs, upgrades, downgrades []string
	for _, t := range targets {
		switch {
		case t.isDowngrade && !m.options.AllowDowngrade:
		case m.options.OnlyUpgrade:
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
			if t.isDowngrade && m.program == yum3 { // yum's install skips an older version
				downgrades = append(downgrades, t.argument)
			}
		}
	}
	if len(downgrades) > 0 {
		if err := m.transact(ctx, append(m.fetching("downgrade"), downgrades...)); err != nil {
			return err
		}
	}
	if !m.options.OnlyUpgrade {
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
	if latest || m.options.OnlyUpgrade {
		return m.upgradeGroups(ctx, groups)
	}
	return nil
}

func (m *Manager) add(ctx context.Context, specs []string) error {
	if len(specs) == 0 {
		return nil
	}
	err := m.transact(ctx, append(m.fetching("install"), specs...))
	if errors.Is(err, ErrNoRepositories) {
		needsNone := func(spec string) bool { return isFile(spec) || len(matching(m.work.installed, spec)) > 0 }
		missing := slices.DeleteFunc(slices.Clone(specs), needsNone)
		switch {
		case len(missing) > 0:
			return MissingError(missing)
		case !slices.ContainsFunc(specs, isFile):
			return nil
		}
	}
	return err
}

// Reinstall installs packages, or files, again.
func (m *Manager) Reinstall(ctx context.Context, specs []pkg.Spec) error {
	return m.transact(ctx, append(m.fetching("reinstall"), pkg.Arguments(specs, "-")...))
}

// Download puts packages, and the dependencies that the host lacks, into the cache.
func (m *Manager) Download(ctx context.Context, specs []pkg.Spec) error {
	return m.transact(ctx, append(m.fetching("install", "--downloadonly"), pkg.Arguments(specs, "-")...))
}

// InstallFiles installs .rpm files, and what they depend on.
func (m *Manager) InstallFiles(ctx context.Context, paths []string) (resource.Changes, error) {
	return m.Ensure(ctx, pkg.Goal{Packages: pkg.Named(paths...)})
}

// upgrade upgrades some installed packages, or all.
func (m *Manager) upgrade(ctx context.Context, specs ...string) error {
	return ignore(m.transact(ctx, append(m.upgrading(), specs...)), ErrNoRepositories)
}

// remove makes sure that specs are not installed; with orphans, nor are the dependencies that nothing needs.
func (m *Manager) remove(ctx context.Context, specs []string, orphans bool) error {
	groups, specs := splitGroups(specs)
	groups, err := m.withGroupIDs(ctx, groups)
	if err != nil {
		return err
	}
	targets, err := m.survey(ctx, specs, false)
	if err != nil {
		return err
	}
	removals, err := m.removeStreams(ctx, groups)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if !t.present && !isBoolean(t.spec) {
			continue
		}
		names, err := m.removable(ctx, t)
		if err != nil {
			return err
		}
		removals = append(removals, names...)
	}
	if len(removals) > 0 {
		command := resource.Argv{"remove"}
		command.Flag(!m.options.HostCleanup, fmt.Sprintf("--setopt=clean_requirements_on_remove=%t", orphans))
		if err := m.transact(ctx, append(command, removals...)); err != nil {
			return err
		}
	}
	if orphans {
		return m.transact(ctx, resource.Argv{"autoremove"})
	}
	return nil
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
