//go:build lab

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport/transporttest"
)

// The kinds of work. Each has its own gate on a host.
const (
	byJob  = "job"
	byPlay = "play"
)

// host is what an agent's host and an SSH host have in common.
type host struct {
	name string
	// dir, as the test sees it, has the file that calls append to, their gates, and the destination.
	dir         string
	destination disk
	reader      *reader
	link        *transporttest.Relay

	// played is the number of the last play in which every task succeeded here.
	played atomic.Int64
	// refusedWrites counts the tasks that have failed for lack of space.
	refusedWrites atomic.Int64
	// leftovers counts the drafts that interrupted writes have left.
	leftovers int
}

// newHost takes a folder in which the destination is mounted, and the address to which the host's link leads.
func newHost(t *testing.T, name, dir, address string) *host {
	destination := filepath.Join(dir, "destination")
	return &host{name: name, dir: dir, destination: disk(destination), reader: startReader(t, destination), link: transporttest.NewRelay(t, address)}
}

// appendScript is what a call runs in a host's folder. At a gate that is shut it waits, and says so.
func appendScript(work, id string) string {
	return fmt.Sprintf("echo %[2]s >>ran; while test -e %[1]s.shut; do echo >%[1]s.waits; sleep 0.05; done; echo %[2]s", work, id)
}

func (h *host) shut(t *testing.T, work string) {
	if err := os.Remove(filepath.Join(h.dir, work+".waits")); !errors.Is(err, os.ErrNotExist) {
		servertest.Must(0, err)(t)
	}
	servertest.Write(t, filepath.Join(h.dir, work+".shut"), "")
}

func (h *host) isHolding(work string) bool {
	_, err := os.Stat(filepath.Join(h.dir, work+".waits"))
	return err == nil
}

func (h *host) open(t *testing.T) {
	for _, work := range []string{byJob, byPlay} {
		servertest.Must(0, os.RemoveAll(filepath.Join(h.dir, work+".shut")))(t)
	}
}

// runs counts the calls that have run, by id.
func (h *host) runs(t *testing.T) map[string]int {
	counts := map[string]int{}
	for _, id := range strings.Fields(string(servertest.Must(os.ReadFile(filepath.Join(h.dir, "ran")))(t))) {
		counts[id]++
	}
	return counts
}

// sweep removes the drafts that nobody has written to for long, which would fill the destination in a long run.
func (h *host) sweep(t *testing.T) {
	for _, entry := range servertest.Must(os.ReadDir(string(h.destination)))(t) {
		if info, err := entry.Info(); err == nil && !slices.Contains(managedFiles, entry.Name()) && time.Since(info.ModTime()) > waitLimit {
			servertest.Must(0, os.RemoveAll(filepath.Join(string(h.destination), entry.Name())))(t)
			h.leftovers++
		}
	}
}
