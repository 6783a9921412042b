package drover_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/drover"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func serve(t *testing.T, settings string, files ...string) (*servertest.Fleet, *drover.Client) {
	t.Parallel()
	f := servertest.New(t, settings, files...)
	f.Join("web1", "")
	f.Join("web2", "")
	client := servertest.Must(drover.NewClient(drover.ClientOptions{Dir: f.Dir}))(t)
	t.Cleanup(func() { client.Close() })
	return f, client
}

// firstPasses lets one host through at once, and holds the other until the file exists.
func firstPasses(t *testing.T) (job drover.Job, gate string) {
	dir := t.TempDir()
	return drover.NewJob(drover.Glob("*"), "cmd.run", "cd "+dir+"; mkdir first 2>/dev/null || until test -e open; do sleep 0.02; done"), filepath.Join(dir, "open")
}

func TestFullReturns(t *testing.T) {
	_, client := serve(t, "")
	returns := servertest.Must(client.Run(t.Context(), drover.Job{
		Target: drover.List("web1", "typo"),
		Functions: []drover.Function{
			{Name: "test.arg", Args: []any{"007", 1}, Kwargs: map[string]any{"k": "yes"}}, drover.Func("cmd.run", "exit 3"),
		},
	}))(t)
	want(t, returns["web1"].Answers, []drover.Answer{
		{Value: map[string]any{"args": []any{"007", int64(1)}, "kwargs": map[string]any{"k": "yes"}}}, {Value: "", Retcode: 3},
	})
	want(t, returns["web1"].Outcome, drover.Failed)
	want(t, returns["typo"].Code, "no_such_host")
}

func TestAttachMergesStoredAndLiveReturnsAcrossARestart(t *testing.T) {
	f, client := serve(t, "")
	job, gate := firstPasses(t)
	started := servertest.Must(client.Start(t.Context(), job))(t)
	want(t, started.Hosts, []string{"web1", "web2"})
	f.Await("one return", func() bool { return len(servertest.Must(started.Poll(t.Context()))(t).Returns) == 1 })
	want(t, len(servertest.Must(client.Status(t.Context(), started.ID))(t).Running), 1)

	attached := servertest.Must(client.Attach(t.Context(), started.ID))(t)
	var progress []string
	for r, err := range attached.Returns(t.Context()) {
		returned, expected := attached.Progress()
		progress = append(progress, fmt.Sprint(returned, "/", expected, " ", r.Outcome, " ", err))
		if returned == 1 {
			f.Server.Close()
			write(t, gate, "")
			f.Start()
		}
	}
	want(t, progress, []string{"1/2 changed <nil>", "2/2 changed <nil>"})

	var tags int
	for _, err := range attached.Events(t.Context()) {
		want(t, err, nil)
		tags++
	}
	want(t, tags, 4)
}

func TestEventsBeginWhenAskedFor(t *testing.T) {
	_, client := serve(t, "")
	want(t, client.SendEvent(t.Context(), drover.Event{Tag: "myco/before"}), nil)
	events := servertest.Must(client.Events(t.Context(), "myco/*"))(t)
	want(t, client.SendEvent(t.Context(), drover.Event{Tag: "myco/after", Data: map[string]any{"n": 1}}), nil)
	for e, err := range events {
		want(t, fmt.Sprint(e.Tag, " ", e.Data["n"], " ", err), "myco/after 1 <nil>")
		break
	}
}

func TestAHostsFunctions(t *testing.T) {
	_, client := serve(t, "")
	functions := servertest.Must(client.Functions(t.Context(), "web2"))(t)
	want(t, servertest.Must(functions["grains.get"](t.Context(), []any{"id"}, nil))(t).Value, "web2")
	want(t, functions["no.such"] == nil, true)
	want(t, servertest.Must(client.Hosts(t.Context(), drover.Target{Expression: "not web1", Match: "compound"}))(t), []string{"web2"})
}

func TestAThousandCallsAtOnce(t *testing.T) {
	_, client := serve(t, "timeout: 900") // a busy machine must not turn an answer into a timeout
	var calls sync.WaitGroup
	for i := range 1000 {
		calls.Go(func() {
			returns, err := client.Run(t.Context(), drover.NewJob(drover.Glob("web1"), "test.echo", fmt.Sprint("n", i)))
			if err != nil || returns["web1"].Value != fmt.Sprint("n", i) {
				t.Errorf("call %d: %+v, %v", i, returns, err)
			}
		})
	}
	calls.Wait()
}

func TestErrorsHaveAKind(t *testing.T) {
	f, client := serve(t, "api: 127.0.0.1:0")
	ping := drover.NewJob(drover.Glob("*"), "test.ping")
	failure := func(options drover.ClientOptions, job drover.Job) error {
		other, err := drover.NewClient(options)
		if err == nil {
			defer other.Close()
			_, err = other.Run(t.Context(), job)
		}
		return err
	}
	local, named := drover.ClientOptions{Dir: f.Dir}, ping
	named.ID = "once"
	want(t, failure(drover.ClientOptions{Server: f.Server.APIAddress, Token: f.Token(api.TokenRequest{Admin: "x"})}, named), nil)

	held, _ := firstPasses(t)
	started := servertest.Must(client.Start(t.Context(), held))(t)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, timedOut := started.Wait(brief)
	want(t, started.Kill(t.Context()), nil)
	_, unknown := client.Attach(t.Context(), "never")

	for kind, err := range map[error]error{
		drover.ErrDuplicateJob:   failure(local, named),
		drover.ErrNoMatch:        failure(local, drover.NewJob(drover.Glob("db*"), "test.ping")),
		drover.ErrNoServer:       failure(drover.ClientOptions{Dir: t.TempDir()}, ping),
		drover.ErrAuthentication: failure(drover.ClientOptions{Server: f.Server.APIAddress, Token: f.Token(api.TokenRequest{Admin: "x", TTL: 0.001})}, ping),
		drover.ErrTimeout:        timedOut,
		drover.ErrUnknownJob:     unknown,
	} {
		if !errors.Is(err, kind) {
			t.Errorf("got %v, want the kind %q", err, kind)
		}
	}
}

func TestACallerUsesTheServerOrItsOwnFiles(t *testing.T) {
	f, _ := serve(t, "{pillar_roots: {base: roots}, file_roots: {base: roots}}", "roots/top.sls", "base: {'*': [app]}", "roots/app.sls", "from: server")
	own := t.TempDir()
	write(t, filepath.Join(own, "top.sls"), "base: {'G@role:db': [app]}")
	write(t, filepath.Join(own, "app.sls"), "from: host")
	db := f.Join("db", "{grains: {role: db}, pillar_roots: {base: "+own+"}, file_roots: {base: "+own+"}}")

	for from, options := range map[string]drover.CallerOptions{
		"server": {Dir: db.Dir},
		"host":   {Dir: db.Dir, Local: true},
		"host, by value": {Dir: t.TempDir(), Config: map[string]any{
			"id": "db", "file_client": "local", "grains": map[string]string{"role": "db"},
			"pillar_roots": map[string]string{"base": own}, "file_roots": map[string]string{"base": own},
		}},
	} {
		from, _, _ = strings.Cut(from, ",")
		caller := servertest.Must(drover.NewCaller(t.Context(), options))(t)
		dest := filepath.Join(t.TempDir(), "copy")
		want(t, caller.Call(t.Context(), drover.Func("grains.get", "id")).Value, "db")
		want(t, caller.Call(t.Context(), drover.Func("pillar.get", "from")).Value, from)
		caller.Call(t.Context(), drover.Func("cp.get_file", "salt://app.sls", dest))
		want(t, string(servertest.Must(os.ReadFile(dest))(t)), "from: "+from)
		want(t, caller.Close(), nil)
	}
	want(t, f.Value("db", "test.ping"), "True")
}
