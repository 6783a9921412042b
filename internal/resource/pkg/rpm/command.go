package rpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

const lockPoll = 500 * time.Millisecond

// The failures that callers tell apart.
var (
	ErrNoRepositories = errors.New("there are no enabled repositories")
	ErrSignature      = errors.New("Failed to validate GPG signature")
	ErrLocked         = errors.New("another process held rpm's lock")

	errGroupNotInstalled = errors.New("the group is not installed")
)

// MissingError lists the specs that no repository has.
type MissingError []string

func (e MissingError) Error() string { return "no repository has " + strings.Join(e, ", ") }

// run runs one command, and tries again while rpm is locked.
func (m *Manager) run(ctx context.Context, command ...string) (argv []string, output process.Output, err error) {
	for range delay.PollFor(ctx, lockPoll, m.options.LockTimeout) {
		argv, output, err = m.runWithKnownRepositories(ctx, command)
		if err != nil || output.ExitCode == 0 || !isLocked(output) {
			return argv, output, err
		}
	}
	locked := fmt.Errorf("%w for longer than %.0f s: %s", ErrLocked, m.options.LockTimeout.Seconds(), output.Stderr)
	return argv, output, cmp.Or(context.Cause(ctx), locked)
}

// runWithKnownRepositories tries again without the repositories that turn out not to exist, which Ansible passes over.
func (m *Manager) runWithKnownRepositories(ctx context.Context, command []string) (argv []string, output process.Output, err error) {
	for {
		argv = slices.Concat([]string{m.program}, m.commonOptions(), command)
		output, err = m.host.Run(ctx, argv...)
		if err != nil || output.ExitCode == 0 || !m.forgetRepositories(unknownRepositories(output.Stderr)) {
			return argv, output, err
		}
	}
}

// output returns what a command printed, or why it failed.
func (m *Manager) output(ctx context.Context, command ...string) (string, error) {
	argv, output, err := m.run(ctx, command...)
	return output.Stdout, cmp.Or(err, explain(argv, output))
}

// transact runs a command that may change packages; in a dry run it declines the transaction that is offered.
func (m *Manager) transact(ctx context.Context, command resource.Argv) error {
	answer := "-y"
	if m.host.Check {
		answer = "--assumeno"
	}
	argv, output, err := m.run(ctx, append([]string{answer}, command...)...)
	if err != nil {
		return err
	}
	table, offered := parseTable(output.Stdout)
	m.work.offered = m.work.offered || offered
	declined := m.host.Check && offered // the program then exits with 1
	// yum fails if it has skipped every name.
	skippedAll := m.program == yum3 && m.options.SkipBroken && strings.Contains(output.Stderr, "Error: Nothing to do")
	if err := explain(argv, output); err != nil && !declined && !skippedAll {
		return err
	}
	m.work.predicted = table.applyTo(m.work.predicted)
	m.work.streams = append(m.work.streams, table.streams...)
	return nil
}

// explain returns why a command failed, or nil if it did not.
func explain(argv []string, output process.Output) error {
	if output.ExitCode == 0 {
		return nil
	}
	printed := output.Stdout + output.Stderr
	missing := slices.Concat(
		linesBetween(printed, "No match for argument: ", ""),
		linesBetween(printed, "All matches were filtered out by exclude filtering for argument: ", ""),
		linesBetween(printed, "No package ", " available."), // yum
	)
	unknownGroups := linesBetween(printed, "Module or Group '", "' is not available.")
	switch {
	case strings.Contains(printed, "There are no enabled repo"):
		return ErrNoRepositories
	case strings.Contains(printed, "No group marked for upgrade"):
		return errGroupNotInstalled
	case len(unknownGroups) > 0:
		return fmt.Errorf("No group %s available.", strings.Join(unknownGroups, ", "))
	case strings.Contains(output.Stderr, "Problem"):
		return fmt.Errorf("Depsolve Error occurred: %s", strings.TrimSuffix(strings.TrimPrefix(output.Stderr, "Error: "), "\n"))
	case strings.Contains(printed, "GPG check FAILED"):
		return fmt.Errorf("%w: %s", ErrSignature, output.Stderr)
	case len(missing) > 0 && !strings.Contains(printed, "\nTransaction Summary"): // with a table, they were skipped
		return MissingError(missing)
	}
	return resource.Failure(argv, output)
}

// linesBetween returns the middle of each line that has a prefix and a suffix.
func linesBetween(text, prefix, suffix string) (middles []string) {
	for line := range strings.Lines(text) {
		rest, begins := strings.CutPrefix(strings.TrimSpace(line), prefix)
		if middle, ends := strings.CutSuffix(rest, suffix); begins && ends {
			middles = append(middles, middle)
		}
	}
	return middles
}

// isLocked recognises rpm's lock error, and that of dnf5 before 5.4, which does not wait for its own lock.
func isLocked(output process.Output) bool {
	printed := output.Stdout + output.Stderr
	if strings.Contains(printed, "scriptlet failed") { // a package's script met the lock, so work has begun
		return false
	}
	return strings.Contains(printed, "Failed to obtain rpm transaction lock") ||
		strings.Contains(printed, "can't create transaction lock") && strings.Contains(printed, "Resource temporarily unavailable")
}

// unknownRepositories returns the ids that dnf 4, yum or dnf5 has refused.
func unknownRepositories(stderr string) []string {
	ids := slices.Concat(
		linesBetween(stderr, "Error: Unknown repo: '", "'"),
		linesBetween(stderr, "Error getting repository data for ", ", repository not found"),
	)
	for _, rest := range linesBetween(stderr, "No matching repositories for ", "") {
		list, _, _ := strings.Cut(rest, ". ")
		ids = append(ids, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	return ids
}

// forgetRepositories stops enabling and disabling some repositories, and reports whether any of them was named.
func (m *Manager) forgetRepositories(ids []string) bool {
	count := len(m.options.EnableRepos) + len(m.options.DisableRepos)
	isNamed := func(id string) bool { return slices.Contains(ids, id) }
	m.options.EnableRepos = slices.DeleteFunc(m.options.EnableRepos, isNamed)
	m.options.DisableRepos = slices.DeleteFunc(m.options.DisableRepos, isNamed)
	return len(m.options.EnableRepos)+len(m.options.DisableRepos) < count
}
