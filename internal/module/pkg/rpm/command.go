package rpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

const lockPoll = 500 * time.Millisecond

// Refusals of the programs that some callers expect.
var (
	errNoRepositories    = errors.New("there are no enabled repositories: enable one, or take it out of disablerepo")
	errGroupNotInstalled = errors.New("the group is not installed")
)

// missingError lists the specs that no repository has.
type missingError []string

func (e missingError) Error() string { return "no repository has " + strings.Join(e, ", ") }

// run runs one command. It tries again while rpm is locked, and without the
// repositories that turn out not to exist, which Ansible passes over.
func (m *manager) run(ctx context.Context, command ...string) (argv []string, output process.Output, err error) {
	deadline := time.Now().Add(time.Duration(m.LockTimeout) * time.Second)
	for {
		argv = slices.Concat([]string{m.program}, m.commonOptions(), command)
		output, err = m.Run(ctx, argv...)
		switch {
		case err != nil || output.ExitCode == 0:
			return argv, output, err
		case m.forgetRepositories(unknownRepositories(output.Stderr)):
		case !isLocked(output):
			return argv, output, nil
		case time.Now().After(deadline):
			return argv, output, fmt.Errorf("another process held rpm's lock for longer than lock_timeout (%d s): %s", m.LockTimeout, output.Stderr)
		default:
			if err := delay.Sleep(ctx, lockPoll); err != nil {
				return argv, output, err
			}
		}
	}
}

// output returns what a command printed, or why it failed.
func (m *manager) output(ctx context.Context, command ...string) (string, error) {
	argv, output, err := m.run(ctx, command...)
	return output.Stdout, cmp.Or(err, explain(argv, output))
}

// transact runs a command that may change packages; in a dry run it declines the transaction that is offered.
func (m *manager) transact(ctx context.Context, command resource.Argv) error {
	answer := "-y"
	if m.Check {
		answer = "--assumeno"
	}
	argv, output, err := m.run(ctx, append([]string{answer}, command...)...)
	if err != nil {
		return err
	}
	table, offered := parseTable(output.Stdout)
	declined := m.Check && offered // which is to exit with 1
	// yum fails if it has skipped every name.
	skippedAll := m.program == yum3 && m.SkipBroken && strings.Contains(output.Stderr, "Error: Nothing to do")
	if err := explain(argv, output); err != nil && !declined && !skippedAll {
		return err
	}
	m.predicted = table.applyTo(m.predicted)
	m.offered = m.offered || offered
	m.streamsChanged = m.streamsChanged || table.changesStreams
	return nil
}

// explain returns why a command failed, or nil if it did not.
func explain(argv []string, output process.Output) error {
	if output.ExitCode == 0 {
		return nil
	}
	said := output.Stdout + output.Stderr
	missing := slices.Concat(
		linesBetween(said, "No match for argument: ", ""),
		linesBetween(said, "All matches were filtered out by exclude filtering for argument: ", ""),
		linesBetween(said, "No package ", " available."), // yum
	)
	unknownGroups := linesBetween(said, "Module or Group '", "' is not available.")
	switch {
	case strings.Contains(said, "There are no enabled repo"):
		return errNoRepositories
	case strings.Contains(said, "No group marked for upgrade"):
		return errGroupNotInstalled
	case len(unknownGroups) > 0:
		return fmt.Errorf("No group %s available.", strings.Join(unknownGroups, ", "))
	case strings.Contains(output.Stderr, "Problem"):
		return fmt.Errorf("Depsolve Error occurred: %s", strings.TrimSuffix(strings.TrimPrefix(output.Stderr, "Error: "), "\n"))
	case strings.Contains(said, "GPG check FAILED"):
		return fmt.Errorf("Failed to validate GPG signature: %sImport the package's key with rpm_key, or set disable_gpg_check", output.Stderr)
	case len(missing) > 0 && !strings.Contains(said, "\nTransaction Summary"): // with a table, they were skipped
		return missingError(missing)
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

// isLocked knows rpm's refusal, and that of dnf5 before 5.4, which does not wait for its own lock.
func isLocked(output process.Output) bool {
	said := output.Stdout + output.Stderr
	if strings.Contains(said, "scriptlet failed") { // a package's script met the lock, so work has begun
		return false
	}
	return strings.Contains(said, "Failed to obtain rpm transaction lock") ||
		strings.Contains(said, "can't create transaction lock") && strings.Contains(said, "Resource temporarily unavailable")
}

// unknownRepositories returns the ids that dnf 4, yum or dnf5 has refused.
func unknownRepositories(stderr string) []string {
	ids := slices.Concat(
		linesBetween(stderr, "Error: Unknown repo: '", "'"),
		linesBetween(stderr, "Error getting repository data for ", ", repository not found"),
	)
	for _, rest := range linesBetween(stderr, "No matching repositories for ", "") {
		list, _, _ := strings.Cut(rest, ". ")
		ids = append(ids, tool.SplitNames(list)...)
	}
	return ids
}

// forgetRepositories stops enabling and disabling some repositories, and reports whether it had been.
func (m *manager) forgetRepositories(ids []string) bool {
	count := len(m.EnableRepo) + len(m.DisableRepo)
	isNamed := func(id string) bool { return slices.Contains(ids, id) }
	m.EnableRepo = slices.DeleteFunc(m.EnableRepo, isNamed)
	m.DisableRepo = slices.DeleteFunc(m.DisableRepo, isNamed)
	return len(m.EnableRepo)+len(m.DisableRepo) < count
}
