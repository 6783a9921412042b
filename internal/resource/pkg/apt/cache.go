package apt

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

// Refresh fetches the lists of packages, and fails if any server cannot be reached.
func (m *Manager) Refresh(ctx context.Context) error {
	if m.host.Check {
		return nil
	}
	longest := m.options.RefreshMaxDelay
	for attempt := range delay.Retry(ctx, min(time.Second, longest), longest) {
		try := attempt + 1
		output, err := m.run(ctx, "apt-get", "-q", "update")
		if err != nil {
			return err
		}
		// apt exits with 0 when a server cannot be reached.
		if output.ExitCode == 0 && (m.options.PartialRefresh || !strings.Contains(output.Stderr, "W: Failed to fetch")) {
			return nil
		}
		if try >= m.options.RefreshTries || strings.Contains(output.Stderr, "Permission denied") {
			return fmt.Errorf("Failed to update apt cache after %d retries: %s", try, strings.TrimSpace(output.Stderr))
		}
		// Jitter keeps many hosts from retrying at once. If ctx ends, so does the loop.
		_ = delay.Sleep(ctx, rand.N(time.Second))
	}
	return context.Cause(ctx)
}

// Refreshed returns when the lists were last fetched, or the start of 1970.
func (m *Manager) Refreshed() time.Time {
	for _, path := range []string{"/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"} {
		if info, err := os.Stat(m.host.Root + path); err == nil {
			return info.ModTime()
		}
	}
	return time.Unix(0, 0)
}

// Clean deletes all downloaded files. In a dry run it does nothing, and the output is nil.
func (m *Manager) Clean(ctx context.Context) (*process.Output, error) {
	if m.host.Check {
		return nil, nil
	}
	argv := []string{"apt-get", "clean"}
	output, err := m.run(ctx, argv...)
	return &output, errors.Join(err, resource.Failure(argv, output))
}

// Autoclean deletes the downloaded files that no repository has any more, and reports whether there were any.
func (m *Manager) Autoclean(ctx context.Context) (bool, error) {
	err := m.transact(ctx, resource.Argv{"autoclean"})
	return err == nil && strings.Contains(m.Last.Stdout, "\nDel "), err
}
