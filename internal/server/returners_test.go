package server_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
)

// awaitLines returns a file once it has count lines.
func awaitLines(f *servertest.Fleet, path string, count int) (text string) {
	f.T.Helper()
	f.Await(path+" is written", func() bool {
		content, _ := os.ReadFile(path)
		text = string(content)
		return strings.Count(text, "\n") >= count
	})
	if strings.Count(text, "\n") > count {
		f.T.Errorf("%s has more than %d lines:\n%s", path, count, text)
	}
	return text
}

func TestReturnersOnBothSides(t *testing.T) {
	f := servertest.New(t, `
rawfile_json.filename: all.jsonl
ext_job_cache: rawfile_json
returners: {late: {type: rawfile_json, filename: later/chosen.jsonl}}
pillar_roots: {base: [pillar]}`, "pillar/top.sls", "base: {'*': [db]}", "pillar/db.sls", "password: hunter2")
	web := f.Join("web1", "returners: {own: {type: rawfile_json, filename: own.jsonl}}")

	echo, hidden, private := servertest.Request("web1", "test.echo", "hello"), servertest.Request("web1", "test.echo", "hunter2"), servertest.Request("web1", "pillar.items")
	names := []string{"late", "own"}
	echo.Returners, hidden.Returners, private.Returners, hidden.NoLog = names, names, names, true
	f.Run(echo)
	f.Run(hidden)
	if answer := f.Run(private)["web1"]; !strings.Contains(value.Str(answer.Results[0]), "hunter2") {
		t.Fatalf("the client got %v", answer)
	}
	marker := filepath.Join(web.Dir, "ran")
	unknown := servertest.Request("web1", "file.touch", marker)
	unknown.Returners = []string{"redis"}
	refused := f.Run(unknown)["web1"]
	if _, err := os.Stat(marker); err == nil || refused.Outcome != event.Failed || !strings.Contains(refused.Message, `no returner "redis"`) {
		t.Errorf("with an unknown returner: %+v, and the file: %v", refused, err)
	}
	all := filepath.Join(f.Dir, "all.jsonl")
	awaitLines(f, all, 4)

	f.Server.Close()
	servertest.Must(0, os.Mkdir(filepath.Join(f.Dir, "later"), 0o700))(t)
	f.Start()
	for path, count := range map[string]int{filepath.Join(f.Dir, "later", "chosen.jsonl"): 3, filepath.Join(web.Dir, "own.jsonl"): 3, all: 4} {
		text := awaitLines(f, path, count)
		line, _, _ := strings.Cut(text, "\n")
		first := new(value.Dict)
		servertest.Must(0, first.UnmarshalJSON([]byte(line)))(t)
		if first.Text("id") != "web1" || first.Text("return") != "hello" || first.Get("success") != true || strings.Contains(text, "hunter2") {
			t.Errorf("%s holds:\n%s", path, text)
		}
	}
}

func TestJobCacheSettings(t *testing.T) {
	for key, want := range map[string]string{"master_job_cache": "ext_job_cache", "ext_job_cache": "not under `returners`"} {
		_, err := server.NewConfig(t.TempDir(), value.DictOf(key, "redis"), "", slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestAScheduleWarnsOfAnUnknownReturner(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "returners: {central: {type: rawfile_json, filename: central.jsonl}}")
	web := f.Join("web1", "returners: {own: {type: rawfile_json, filename: own.jsonl}}\n"+`schedule:
  sent: {function: test.ping, hours: 1, returner: [own, central, redis]}
  kept: {function: test.ping, hours: 1, returner: [own, central], return_job: false}`)
	f.Value("web1", "schedule.run_job", "sent")
	f.Value("web1", "schedule.run_job", "kept")
	web.AwaitLog("name=sent returner=redis")
	web.AwaitLog("name=kept returner=central")
	want(t, strings.Count(web.Log.String(), "unknown returner"), 2)
}

func TestAnOutageThatOutlastsTheHistoryIsLogged(t *testing.T) {
	t.Parallel()
	const loss = `will not get the results that have expired" returner=`
	f := servertest.New(t, `
keep_jobs_seconds: 1
ext_job_cache: [down, up]
returners: {down: {type: rawfile_json, filename: missing/r.jsonl}, up: {type: rawfile_json, filename: r.jsonl}}`)
	f.Join("web1", "")
	f.Value("web1", "test.ping")
	f.Await("the outage", func() bool { return strings.Contains(f.Log.String(), "a returner is down") })
	f.Await("the job expires", func() bool { return len(replay(t, f, "salt/job/*")) == 0 })
	f.Server.Close()
	f.Start()
	f.Await("the loss is logged", func() bool { return strings.Contains(f.Log.String(), loss+"down") })
	f.AwaitState("web1", api.Connected)
	f.Value("web1", "test.ping")
	awaitLines(f, filepath.Join(f.Dir, "r.jsonl"), 2)
	want(t, strings.Count(f.Log.String(), loss), 1)
}
