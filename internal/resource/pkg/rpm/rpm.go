// Package rpm manages the packages of Red Hat's family. It drives dnf, dnf5 or yum by its command line.
package rpm

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Manager is dnf or yum, as a pkg.Manager.
type Manager struct {
	// Last is what the latest Ensure did, with each package's architecture.
	Last Transaction

	host    resource.Host
	options Options
	program string
	work    work
}

// work is what one Ensure has found and done so far.
type work struct {
	installed []Package        // before it
	predicted []Package        // after it, by the tables of its transactions
	offered   bool             // whether there was any transaction
	streams   resource.Changes // to modules
	downloads string           // a temporary folder, once there is one
}

// New returns a host's dnf or yum.
func New(h resource.Host, options Options) *Manager {
	// The manager drops from these lists the repositories that turn out not to exist.
	options.EnableRepos = slices.Clone(options.EnableRepos)
	options.DisableRepos = slices.Clone(options.DisableRepos)
	if options.Repository != "" {
		options.DisableRepos = append(options.DisableRepos, "*")
		options.EnableRepos = append(options.EnableRepos, strings.Fields(strings.ReplaceAll(options.Repository, ",", " "))...)
	}
	return &Manager{host: h, options: options, program: program(h, options.Dnf5)}
}

// Check returns an error if dnf cannot take a goal. It starts no program.
func Check(goal pkg.Goal) error {
	for _, spec := range goal.Packages {
		if err := resource.CheckNames(strings.TrimPrefix(spec.Name, "@")); err != nil {
			return err
		}
	}
	return nil
}

// Ensure returns, after a real run, what changed in rpm's database and not what dnf said.
func (m *Manager) Ensure(ctx context.Context, goal pkg.Goal) (resource.Changes, error) {
	m.Last = Transaction{}
	if err := Check(goal); err != nil {
		return nil, err
	}
	before, err := m.Describe(ctx)
	if err != nil {
		return nil, err
	}
	m.work = work{installed: before, predicted: before}
	defer func() { _ = os.RemoveAll(m.work.downloads) }()

	err = m.apply(ctx, goal)
	if !m.work.offered {
		return nil, err
	}
	after := m.work.predicted
	if !m.host.Check && !m.options.DownloadOnly {
		var readErr error
		after, readErr = m.Describe(ctx)
		if readErr != nil {
			return nil, cmp.Or(err, readErr)
		}
	}
	m.Last = transactionBetween(before, after)
	changes := pkg.Compare(summarize(withoutKeys(before)), summarize(withoutKeys(after)))
	return append(changes, m.work.streams...), err
}

func (m *Manager) apply(ctx context.Context, goal pkg.Goal) error {
	specs := pkg.Arguments(goal.Packages, "-")
	switch {
	case goal.State == pkg.Absent, goal.State == pkg.Purged:
		return m.remove(ctx, specs, m.options.Autoremove)
	case goal.State == pkg.Upgraded, goal.State == pkg.FullyUpgraded:
		return m.upgrade(ctx)
	case goal.State == pkg.Latest && slices.Equal(specs, []string{"*"}):
		return m.upgrade(ctx)
	}
	return m.install(ctx, specs, goal.State == pkg.Latest)
}

// Refresh fetches the repositories' metadata.
func (m *Manager) Refresh(ctx context.Context) error {
	if m.host.Check {
		return nil
	}
	command := resource.Argv{"-y", "makecache"}
	command.Flag(m.program != yum3, "--refresh")
	_, err := m.output(ctx, command...)
	return ignore(err, ErrNoRepositories)
}
