package server_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport/transporttest"
)

func TestMain(m *testing.M) { transporttest.Main(m) }

var request = servertest.Request

func must[T any](v T, err error) func(testing.TB) T { return servertest.Must(v, err) }

func want(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func wantIn(t *testing.T, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("%q is not in %v", part, got)
	}
}

func fleetOf(t *testing.T, settings string, ids ...string) (*servertest.Fleet, map[string]*servertest.Agent) {
	t.Parallel()
	f, agents := servertest.New(t, settings), map[string]*servertest.Agent{}
	for _, id := range ids {
		agents[id] = f.Join(id, "")
	}
	return f, agents
}

func takeDown(f *servertest.Fleet, a *servertest.Agent) {
	a.Stop()
	f.AwaitState(a.ID, api.Lost)
}

// outcomes is "a:ok b:unreachable/not_connected".
func outcomes(returns map[string]job.Return) string {
	var all []string
	for _, host := range slices.Sorted(maps.Keys(returns)) {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%s/%s", host, returns[host].Outcome, returns[host].Code), "/"))
	}
	return strings.Join(all, " ")
}

// gate is a command that notes each start, and then waits to be let through.
type gate struct {
	f   *servertest.Fleet
	dir string
}

func newGate(f *servertest.Fleet) gate { return gate{f, f.T.TempDir()} }

func (g gate) command() string {
	return fmt.Sprintf("cd %s; echo x >>starts; until test -e open; do sleep 0.02; done; echo through", g.dir)
}

func (g gate) starts() int {
	content, _ := os.ReadFile(filepath.Join(g.dir, "starts"))
	return strings.Count(string(content), "x")
}

func (g gate) await(starts int) {
	g.f.T.Helper()
	g.f.Await(fmt.Sprint(starts, " starts"), func() bool { return g.starts() >= starts })
}

func (g gate) open() { servertest.Write(g.f.T, filepath.Join(g.dir, "open"), "") }

// stored reports whether text is in any file under dir.
func stored(t *testing.T, dir, text string) (found bool) {
	must(0, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			found = found || strings.Contains(string(content), text)
		}
		return nil
	}))(t)
	return found
}

func TestAPortThatWasTakenMeanwhileIsReplaced(t *testing.T) {
	f := servertest.New(t, "")
	first := f.Address()
	f.Server.Close()
	if squatter, err := net.Listen("tcp", first); err == nil { // or else another has it already
		defer squatter.Close()
		f.Start()
		want(t, f.Address() != first, true)
		f.Join("a", "")
	}
}
