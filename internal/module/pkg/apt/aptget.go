package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

const (
	lockPoll           = 250 * time.Millisecond
	defaultLockTimeout = 60
)

// runUnlocked runs apt or dpkg unattended, again and again for some seconds while
// another process holds one of their locks. apt's own DPkg::Lock::Timeout does
// not cover the locks on its lists and archives.
func runUnlocked(ctx context.Context, h tool.Host, seconds int, argv ...string) (process.Output, error) {
	command, err := h.Command(argv...)
	if err != nil {
		return process.Output{}, err
	}
	command.Env = command.Env.With("DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical")
	for deadline := time.Now().Add(time.Duration(seconds) * time.Second); ; {
		output, err := process.Run(ctx, command)
		if err != nil || output.ExitCode == 0 || !isLocked(output) {
			return output, err
		}
		if time.Now().After(deadline) {
			return output, fmt.Errorf("Failed to lock apt for exclusive operation within lock_timeout (%d s): %s", seconds, output.Stderr)
		}
		if err := delay.Sleep(ctx, lockPoll); err != nil {
			return output, err
		}
	}
}

// isLocked does not hold for a package's script that met a lock: by then work has begun.
func isLocked(output process.Output) bool {
	return strings.Contains(output.Stderr, "E: Could not get lock") && !strings.Contains(output.Stderr, "dpkg: error processing")
}

// retryArgs say how hard to try for new lists of packages.
type retryArgs struct {
	Retries  int `arg:"update_cache_retries" default:"5" doc:"How many times to try to update the lists."`
	MaxDelay int `arg:"update_cache_retry_max_delay" default:"12" doc:"The most seconds between two tries; the wait doubles up to this."`
}

// updateLists fetches the lists of packages.
func (a retryArgs) updateLists(ctx context.Context, h tool.Host, lockTimeout int) error {
	for try := 1; ; try++ {
		output, err := runUnlocked(ctx, h, lockTimeout, "apt-get", "-q", "update")
		if err != nil {
			return err
		}
		// apt exits with 0 when a server cannot be reached.
		if output.ExitCode == 0 && !strings.Contains(output.Stderr, "W: Failed to fetch") {
			return nil
		}
		if try >= a.Retries || strings.Contains(output.Stderr, "Permission denied") {
			return fmt.Errorf("Failed to update apt cache after %d retries: %s", try, strings.TrimSpace(output.Stderr))
		}
		pause := time.Duration(min(1<<min(try-1, 20), a.MaxDelay))*time.Second + rand.N(time.Second)
		if err := delay.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// listsTime returns when the lists were last updated, or the start of 1970.
func listsTime(h tool.Host) time.Time {
	for _, path := range []string{"/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"} {
		if info, err := os.Stat(h.Root + path); err == nil {
			return info.ModTime()
		}
	}
	return time.Unix(0, 0)
}

var summaryLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\d+ upgraded, .*`) })

// didSomething reports whether apt-get's output tells of any work.
func didSomething(stdout string) bool {
	return !strings.HasPrefix(summaryLine().FindString(stdout), "0 upgraded, 0 newly installed, 0 to remove") ||
		strings.Contains(stdout, "not fully installed or removed")
}

// plannedChanges returns the part of apt-get's output that says what it will do.
func plannedChanges(stdout string) string {
	if at := summaryLine().FindStringIndex(stdout); at != nil {
		stdout = stdout[:at[1]]
	}
	if _, rest, ok := strings.Cut(stdout, "Reading state information...\n"); ok {
		stdout = rest
	}
	return strings.TrimSuffix(stdout, "\n")
}

const policyHeading = "#!/bin/sh\n# Written by Drover for the length of one task.\n"

// withPolicy runs work while policy-rc.d exits with a code, and then puts back
// what was there. If a run is killed between the two, the next one puts it back.
func withPolicy(ctx context.Context, h tool.Host, code int, work func() error) error {
	path := h.Root + "/usr/sbin/policy-rc.d"
	saved := path + ".drover-saved"
	if current, _ := os.ReadFile(path); !strings.HasPrefix(string(current), policyHeading) {
		if err := os.Rename(path, saved); err != nil && !managed.IsMissing(err) {
			return managed.Failure("set aside", path, err)
		}
	}
	script := &managed.File{Path: path, Content: strings.NewReader(fmt.Sprintf("%sexit %d\n", policyHeading, code))}
	err := managed.Attributes{Mode: "0755"}.For(h.Resource()).Write(ctx, script)
	if err == nil {
		err = work()
	}
	restoreErr := os.Rename(saved, path)
	if managed.IsMissing(restoreErr) {
		restoreErr = os.RemoveAll(path)
	}
	return errors.Join(err, managed.Failure("restore", path, restoreErr))
}

// transact runs one apt-get command that may change packages, or simulates it.
func (t *task) transact(ctx context.Context, action resource.Argv, names ...string) error {
	argv := resource.Argv{"apt-get", "-y"}
	for _, option := range tool.SplitNames(t.DpkgOptions) {
		argv = append(argv, "-o", "Dpkg::Options::=--"+option)
	}
	argv.Flag(t.Check, "--simulate")
	argv.Flag(t.Force, "--force-yes")
	argv.Flag(t.Autoremove, "--auto-remove")
	argv.Flag(t.AllowHeld, "--allow-change-held-packages")
	argv = append(argv, action...)
	argv.Flag(len(names) > 0, append([]string{"--"}, names...)...)

	var output process.Output
	run := func() (err error) {
		output, err = runUnlocked(ctx, t.Host, t.LockTimeout, argv...)
		return cmp.Or(err, resource.Failure(argv, output))
	}
	var err error
	if t.PolicyRcD != nil && !t.Check {
		err = withPolicy(ctx, t.Host, *t.PolicyRcD, run)
	} else {
		err = run()
	}
	if t.result.Transcript = tool.Transcribe(output); err != nil {
		return err
	}
	t.result.Changed, t.result.Diff = didSomething(output.Stdout), &prepared{}
	if t.Diff {
		t.result.Diff.Text = plannedChanges(output.Stdout)
	}
	return nil
}

// fetching returns an action of apt-get with the options that govern new packages.
func (t *task) fetching(action ...string) resource.Argv {
	var argv resource.Argv
	argv.Option("--target-release=", t.DefaultRelease)
	argv.Flag(t.FailOnAutoremove, "--no-remove")
	argv.Flag(t.AllowUnauthenticated, "--allow-unauthenticated")
	argv.Flag(t.AllowDowngrade, "--allow-downgrades")
	if t.InstallRecommends != nil {
		argv = append(argv, "-o", fmt.Sprintf("APT::Install-Recommends=%t", *t.InstallRecommends))
	}
	return append(argv, action...)
}
