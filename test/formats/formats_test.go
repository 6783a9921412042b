// Package formats holds every release to what earlier ones have stored. Each archive in
// testdata has a server's folder, an agent's and a backup, and is never changed once it is
// released. Their keys were made for this test, and admit nobody to anything else.
package formats

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport/transporttest"
)

var record = flag.String("record", "", "write testdata/NAME.zip from this release")

func TestMain(m *testing.M) { transporttest.Main(m) }

func must[T any](v T, err error) func(testing.TB) T { return servertest.Must(v, err) }

const (
	keepForEver = "keep_jobs_seconds: 0\n"
	century     = 100 * 365 * 24 * 3600
)

func TestEachReleasesFoldersOpen(t *testing.T) {
	if *record != "" {
		write(t, filepath.Join("testdata", *record+".zip"))
	}
	archives := must(filepath.Glob("testdata/*.zip"))(t)
	if len(archives) == 0 {
		t.Fatal("there is no archive")
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, unpack(t, path), false) })
		t.Run(filepath.Base(path)+" restored", func(t *testing.T) { check(t, unpack(t, path), true) })
	}
}

func unpack(t *testing.T, path string) (dir string) {
	archive, dir := must(zip.OpenReader(path))(t), t.TempDir()
	defer archive.Close()
	must(0, os.CopyFS(dir, archive))(t)
	return dir
}

func check(t *testing.T, dir string, fromBackup bool) {
	t.Parallel()
	want := func(what string, got any, wanted string) {
		t.Helper()
		if fmt.Sprint(got) != wanted {
			t.Errorf("%s: got %v, want %s", what, got, wanted)
		}
	}
	folder := filepath.Join(dir, "server")
	if fromBackup {
		folder = filepath.Join(dir, "restored")
		backup := must(os.Open(filepath.Join(dir, "backup")))(t)
		defer backup.Close()
		must(server.Restore(folder, backup, true))(t)
		servertest.Write(t, filepath.Join(folder, "config.yml"), keepForEver)
	}
	f := servertest.Open(t, folder)
	var keys []string
	for _, key := range must(f.Client.Keys(t.Context()))(t) {
		keys = append(keys, key.ID+" "+string(key.State))
	}
	want("the keys", keys, "[stranger pending web1 accepted]")
	want("the stored grains", len(must(f.Client.Hosts(t.Context(), api.HostQuery{Target: job.Target{Expression: "rack:7", Match: "grain"}}))(t).Hosts), "1")
	want("a result", must(f.Client.Status(t.Context(), "done", ""))(t).Returns[0].Results[0].Get("return"), "kept")
	want("the audit trail", must(f.Client.Audit(t.Context(), api.AuditQuery{}))(t)[0].Action, "token.issue")
	var events []any
	for e, err := range f.Client.Events(t.Context(), api.EventQuery{Tag: "deploy", After: "0-0", NoFollow: true}) {
		events = append(events, must(e, err)(t).Data.Get("revision"))
	}
	want("the events", events, "[<nil> 7]")
	holder := must(api.NewClient(api.Address{Dir: folder, Token: string(must(os.ReadFile(filepath.Join(dir, "token")))(t))}))(t)
	defer holder.Close()
	want("a token's holder", must(holder.Session(t.Context()))(t).Name, "automation")

	a := f.NewAgent("web1", "")
	a.Dir, a.Servers = filepath.Join(dir, "agent"), []string{f.Address()}
	a.Start()
	f.AwaitState("web1", api.Connected)
	want("a grain that was set", f.Value("web1", "grains.get", "rack"), "7")
	want("a schedule's entry", strings.Contains(f.Value("web1", "schedule.is_enabled", "nightly"), "0 3 * * *"), "true")
	f.Await("the return that the agent had kept is stored", func() bool {
		returns := must(f.Client.Status(t.Context(), "undelivered", ""))(t).Returns
		return len(returns) == 1 && len(returns[0].Results) == 1 && returns[0].Results[0].Get("return") == "late"
	})
}

// blankGrains keeps the machine that an archive is made on out of it.
func blankGrains(t *testing.T) string {
	f, settings := servertest.New(t, ""), "grains:\n"
	f.Join("probe", "")
	for name := range must(f.Client.Hosts(t.Context(), api.HostQuery{Grains: true}))(t).Hosts[0].Grains.Fields() {
		settings += "  " + name + ": ''\n"
	}
	return settings
}

// write leaves something of each kind in both folders, and a job whose return is still the agent's.
func write(t *testing.T, path string) {
	f, dir := servertest.New(t, keepForEver+"advertise: [127.0.0.1]\n"), t.TempDir()
	servertest.Write(t, filepath.Join(dir, "token"), f.Token(api.TokenRequest{Admin: "automation", TTL: century}))
	a := f.Join("web1", blankGrains(t))
	stranger := f.NewAgent("stranger", f.Master())
	stranger.Start()
	f.AwaitState("stranger", api.Pending)
	stranger.Stop()
	f.Value("web1", "grains.setval", "rack", 7)
	scheduling := servertest.Request("web1", "schedule.add", "nightly")
	scheduling.Calls[0].Kwargs = value.DictOf("function", "test.ping", "cron", "0 3 * * *")
	f.Run(scheduling)
	done := servertest.Request("web1", "test.echo", "kept")
	done.ID = "done"
	f.Run(done)
	must(0, f.Client.SendEvent(t.Context(), "deploy", value.DictOf("revision", 7)))(t)
	late := servertest.Request("web1", "cmd.run", "sleep 2; echo late")
	late.ID = "undelivered"
	f.Begin(late)
	backup := must(os.Create(filepath.Join(dir, "backup")))(t)
	must(f.Client.Backup(t.Context(), backup))(t)
	must(0, backup.Close())(t)
	a.AwaitLog("undelivered")
	f.Server.Close()
	f.Await("the return is on the agent's disk", func() bool { _, err := os.Stat(filepath.Join(a.Dir, "returns", "undelivered.json")); return err == nil })
	a.Stop()
	must(0, os.Rename(a.Dir, filepath.Join(dir, "agent")))(t)
	must(0, os.Rename(f.Dir, filepath.Join(dir, "server")))(t)

	file := must(os.Create(path))(t)
	defer file.Close()
	archive := zip.NewWriter(file)
	must(0, archive.AddFS(os.DirFS(dir)))(t)
	must(0, archive.Close())(t)
}
