package executor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/async"
	"example.com/drover/internal/protocol/wire"
)

func TestMain(m *testing.M) {
	RunIfHelper()
	m.Run()
}

func call(t *testing.T, c *wire.Call) *value.Dict {
	t.Helper()
	result, err := New(helper.Self, "").Call(t.Context(), c, wire.Streams{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func status(t *testing.T, dir, id string, more ...any) *value.Dict {
	t.Helper()
	return call(t, &wire.Call{Function: "async_status", Args: value.DictOf(append([]any{"jid", id, "_async_dir", dir}, more...)...)})
}

// wantStatus checks that the result's msg, or else its stdout, has text.
func wantStatus(t *testing.T, result *value.Dict, finished, failed bool, text string) {
	t.Helper()
	said := result.Text("stdout")
	if failed {
		said = result.Text("msg")
	}
	if value.Truthy(result.Get("finished")) != finished || value.Truthy(result.Get("failed")) != failed || !strings.Contains(said, text) || result.Has(async.FormatKey) {
		t.Errorf("got %s; want finished=%v failed=%v and %q", value.Repr(result), finished, failed, text)
	}
}

func startShellJob(t *testing.T, dir, script string, limit time.Duration) string {
	t.Helper()
	return call(t, &wire.Call{Shell: &wire.Shell{Command: script}, Async: &wire.Async{Limit: limit, Dir: dir}}).Text("ansible_job_id")
}

// A job may be started by one release and read by the next, so these files never change.
func TestJobFilesOfOtherReleases(t *testing.T) {
	for id, c := range map[string]struct {
		finished, failed bool
		text             string
	}{
		"format1-finished": {true, false, "hello"},
		"format1-orphaned": {true, true, "it was killed, or the host restarted"},
		"format2":          {true, true, "upgrade drover"},
		"ansible-running":  {false, false, ""},
		"ansible-finished": {true, false, "hello"},
		"cut-short":        {true, true, "cut-short"},
		"absent":           {true, true, "could not find job"},
		"../jobs/format2":  {false, true, "is not a job id"},
	} {
		t.Run(id, func(t *testing.T) { wantStatus(t, status(t, "testdata/jobs", id), c.finished, c.failed, c.text) })
	}
}

func TestJobFromStartToCleanup(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gate := filepath.Join(dir, "gate")
	id := startShellJob(t, dir, "until [ -e "+gate+" ]; do sleep 0.02; done; echo done", time.Minute)
	wantStatus(t, status(t, dir, id), false, false, "")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, status(t, dir, id, "_wait", 60.0), true, false, "done")
	if info, err := os.Stat(filepath.Join(dir, id)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the job's file is %v, %v", info, err)
	}
	status(t, dir, id, "mode", "cleanup")
	wantStatus(t, status(t, dir, id), true, true, "could not find job")
}

func TestJobIsEndedAtItsLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	id := startShellJob(t, dir, "sleep 600", time.Second)
	wantStatus(t, status(t, dir, id, "_wait", 60.0), true, true, "did not complete within the requested time - 1s")
}
