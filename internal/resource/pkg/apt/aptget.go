package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

const lockPoll = 250 * time.Millisecond

// ErrLocked means that another process held a lock for longer than Options.LockTimeout.
var ErrLocked = errors.New("Failed to lock apt for exclusive operation")

// run runs apt unattended, and retries while another process holds one of its locks.
// apt's own DPkg::Lock::Timeout does not cover the locks on its lists and archives.
func (m *Manager) run(ctx context.Context, argv ...string) (process.Output, error) {
	command, err := m.host.Command(argv...)
	if err != nil {
		return process.Output{}, err
	}
	command.Env = command.Env.With("DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical")
	var output process.Output
	for range delay.PollFor(ctx, lockPoll, m.options.LockTimeout) {
		output, err = process.Run(ctx, command)
		if err != nil || output.ExitCode == 0 || !isLocked(output) {
			return output, err
		}
	}
	locked := fmt.Errorf("%w within %.0f s: %s", ErrLocked, m.options.LockTimeout.Seconds(), output.Stderr)
	return output, cmp.Or(context.Cause(ctx), locked)
}

// isLocked reports whether apt failed to get a lock. A lock that a package's script met does not
// count, since the work has begun and must not be retried.
func isLocked(output process.Output) bool {
	return strings.Contains(output.Stderr, "E: Could not get lock") && !strings.Contains(output.Stderr, "dpkg: error processing")
}

// Transaction is one run of apt-get, or its simulation.
type Transaction struct {
	process.Output
	Failed bool
}

var summaryLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\d+ upgraded, .*`) })

// HadWork reports whether apt-get found anything to do. It also counts a
// package that is replaced by another build of the same version.
func (t *Transaction) HadWork() bool {
	return !strings.HasPrefix(summaryLine().FindString(t.Stdout), "0 upgraded, 0 newly installed, 0 to remove") ||
		strings.Contains(t.Stdout, "not fully installed or removed")
}

// Plan returns the part of apt-get's output that says what it will do.
func (t *Transaction) Plan() string {
	text := t.Stdout
	if at := summaryLine().FindStringIndex(text); at != nil {
		text = text[:at[1]]
	}
	if _, rest, ok := strings.Cut(text, "Reading state information...\n"); ok {
		text = rest
	}
	return strings.TrimSuffix(text, "\n")
}

// transact runs one apt-get command, or simulates it, and keeps it as m.Last.
func (m *Manager) transact(ctx context.Context, action resource.Argv, names ...string) error {
	argv := resource.Argv{"apt-get", "-y"}
	for _, option := range m.options.DpkgOptions {
		argv = append(argv, "-o", "Dpkg::Options::=--"+option)
	}
	argv.Flag(m.host.Check, "--simulate")
	argv.Flag(m.options.Force, "--force-yes")
	argv.Flag(m.options.Autoremove && action[0] != "autoclean", "--auto-remove") // autoclean refuses the option
	argv.Flag(m.options.AllowHeld, "--allow-change-held-packages")
	argv = append(argv, action...)
	argv.Flag(len(names) > 0, "--")
	argv = append(argv, names...)

	m.Last = &Transaction{}
	err := m.withPolicy(ctx, func() error {
		output, err := m.run(ctx, argv...)
		m.Last.Output = output
		return cmp.Or(err, resource.Failure(argv, output))
	})
	m.Last.Failed = err != nil
	return err
}

// fetching returns an action of apt-get with the options that govern new packages.
func (m *Manager) fetching(action ...string) resource.Argv {
	var argv resource.Argv
	argv.Option("--target-release=", m.options.Repository)
	argv.Flag(m.options.NoRemove, "--no-remove")
	argv.Flag(m.options.SkipVerify, "--allow-unauthenticated")
	argv.Flag(m.options.AllowDowngrade, "--allow-downgrades")
	if m.options.Recommends != nil {
		argv = append(argv, "-o", fmt.Sprintf("APT::Install-Recommends=%t", *m.options.Recommends))
	}
	return append(argv, action...)
}

const policyHeading = "#!/bin/sh\n# Written by Drover for the length of one task.\n"

// withPolicy runs work with a temporary policy-rc.d that exits with Options.PolicyCode, and then
// restores the original. If a run is killed in between, the next one restores it.
func (m *Manager) withPolicy(ctx context.Context, work func() error) error {
	if m.options.PolicyCode == nil || m.host.Check {
		return work()
	}
	path := m.host.Root + "/usr/sbin/policy-rc.d"
	saved := path + ".drover-saved"
	current, _ := os.ReadFile(path) // most hosts have none
	if !strings.HasPrefix(string(current), policyHeading) {
		if err := os.Rename(path, saved); err != nil && !managed.IsMissing(err) {
			return managed.Failure("set aside", path, err)
		}
	}
	script := strings.NewReader(fmt.Sprintf("%sexit %d\n", policyHeading, *m.options.PolicyCode))
	err := managed.Attributes{Mode: "0755"}.For(m.host).Write(ctx, &managed.File{Path: path, Content: script})
	if err == nil {
		err = work()
	}
	restoreErr := os.Rename(saved, path)
	if managed.IsMissing(restoreErr) {
		restoreErr = os.RemoveAll(path)
	}
	return errors.Join(err, managed.Failure("restore", path, restoreErr))
}
