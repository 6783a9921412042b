// Package servertest runs a server and its agents inside a test, on loopback.
package servertest

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/server"
)

// Timeout bounds the wait for what should happen at once.
const Timeout = time.Minute

// Fleet is a server. It stops, with its agents, when the test ends.
type Fleet struct {
	T testing.TB
	// Dir is the server's folder. Its settings' relative paths start there.
	Dir    string
	Client *api.Client
	Server *server.Server
	Log    *Log
}

// Log is what a daemon has logged.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *Log) logger(t testing.TB, name string) *slog.Logger {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of %s:\n%s", name, l)
		}
	})
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// Must returns v, and ends the test if there is an error: Must(f())(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// Write makes a file, with its folders.
func Write(t testing.TB, path, content string) {
	t.Helper()
	Must(0, os.MkdirAll(filepath.Dir(path), 0o755))(t)
	Must(0, os.WriteFile(path, []byte(content), 0o600))(t)
}

// New starts a server with settings in YAML. files are pairs of a path in its folder and content.
func New(t testing.TB, settings string, files ...string) *Fleet {
	t.Helper()
	dir := t.TempDir()
	Write(t, filepath.Join(dir, "config.yml"), settings)
	for i := 0; i < len(files); i += 2 {
		Write(t, filepath.Join(dir, files[i]), files[i+1])
	}
	return Open(t, dir)
}

// Open starts a server on a folder.
func Open(t testing.TB, dir string) *Fleet {
	t.Helper()
	f := &Fleet{T: t, Dir: dir, Log: new(Log)}
	f.Client = Must(api.NewClient(api.Address{Dir: f.Dir}))(t)
	t.Cleanup(func() { f.Client.Close() })
	f.Start()
	return f
}

// Start starts the server again, on the same ports.
func (f *Fleet) Start() {
	f.T.Helper()
	config := Must(LoadConfig(f.Dir, f.Log.logger(f.T, "the server")))(f.T)
	config.Listen = "127.0.0.1:0"
	f.Server = Must(server.Start(f.T.Context(), config))(f.T)
	f.T.Cleanup(f.Server.Close)
}

// Await returns once holds does.
func (f *Fleet) Await(what string, holds func() bool) {
	f.T.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.T.Fatalf("gave up waiting: %s", what)
		}
	}
}

// AwaitState returns once a host is in a state.
func (f *Fleet) AwaitState(id string, state api.Presence) {
	f.T.Helper()
	f.Await(id+" is "+string(state), func() bool {
		for _, host := range Must(f.Client.Hosts(f.T.Context(), api.HostQuery{}))(f.T).Hosts {
			if host.ID == id {
				return host.State == state
			}
		}
		return false
	})
}

// Token returns a join token.
func (f *Fleet) Token(request api.TokenRequest) string {
	f.T.Helper()
	return Must(f.Client.NewToken(f.T.Context(), request))(f.T).Text
}

// Address is where agents connect.
func (f *Fleet) Address() string {
	f.T.Helper()
	return Must(f.Client.Server(f.T.Context()))(f.T).Addresses[0]
}

// Pin is the server's.
func (f *Fleet) Pin() string {
	f.T.Helper()
	return Must(f.Client.Server(f.T.Context()))(f.T).Pin
}

// Master returns the settings of an agent that knows this server, and has no token.
func (f *Fleet) Master() string {
	f.T.Helper()
	return "master: " + f.Address() + "\nmaster_finger: '" + f.Pin() + "'"
}

// Agent is one that runs inside the test.
type Agent struct {
	ID, Dir string
	// Token and Servers stand for --join and --server at its next start.
	Token   string
	Servers []string
	Log     *Log
	// Stop is what SIGTERM does.
	Stop  func()
	fleet *Fleet
}

// NewAgent returns an agent with settings in YAML, which is not yet started.
func (f *Fleet) NewAgent(id, settings string) *Agent {
	f.T.Helper()
	a := &Agent{ID: id, Dir: f.T.TempDir(), Log: new(Log), fleet: f}
	Write(f.T, filepath.Join(a.Dir, "config.yml"), settings)
	return a
}

// Join returns an agent that is connected.
func (f *Fleet) Join(id, settings string) *Agent {
	f.T.Helper()
	a := f.NewAgent(id, settings)
	a.Token = f.Token(api.TokenRequest{Host: id})
	a.Start()
	f.AwaitState(id, api.Connected)
	return a
}

// Start does not wait for the agent to connect.
func (a *Agent) Start() {
	t := a.fleet.T
	t.Helper()
	config := Must(agent.LoadConfig(a.Dir, "", a.Log.logger(t, a.ID)))(t)
	config.ID, config.Join = a.ID, a.Token
	if a.Servers != nil {
		config.Servers = a.Servers
	}
	opened := Must(agent.Open(t.Context(), config))(t)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { opened.Run(ctx) })
	a.Stop = func() { stop(); running.Wait() }
	t.Cleanup(a.Stop)
}

// AwaitLog returns once the agent has logged some text.
func (a *Agent) AwaitLog(text string) {
	a.fleet.T.Helper()
	a.fleet.Await(a.ID+" logs "+text, func() bool { return strings.Contains(a.Log.String(), text) })
}

// Request is a job of one call, for the hosts that a glob matches.
func Request(glob, function string, args ...any) *job.Request {
	call := job.Call{Function: function, Args: value.From(args).(*value.List)}
	return &job.Request{Target: job.Target{Expression: glob}, Work: job.Work{Calls: []job.Call{call}}}
}

// Begin starts a job.
func (f *Fleet) Begin(request *job.Request) *api.Started {
	f.T.Helper()
	return Must(f.Client.Start(f.T.Context(), request))(f.T)
}

// Wait returns a job's returns, by host.
func (f *Fleet) Wait(started *api.Started) map[string]job.Return {
	f.T.Helper()
	ctx, cancel := context.WithTimeout(f.T.Context(), Timeout)
	defer cancel()
	returns := map[string]job.Return{}
	for update, err := range f.Client.Settled(ctx, started.Watched()) {
		for _, r := range Must(update, err)(f.T).Returns {
			if _, twice := returns[r.Host]; twice {
				f.T.Errorf("%s has two returns", r.Host)
			}
			returns[r.Host] = r
		}
	}
	return returns
}

// Run starts a job, and waits for it.
func (f *Fleet) Run(request *job.Request) map[string]job.Return {
	f.T.Helper()
	return f.Wait(f.Begin(request))
}

// Value runs a function on one host, and returns its value as Python would write it.
func (f *Fleet) Value(host, function string, args ...any) string {
	f.T.Helper()
	r := f.Run(Request(host, function, args...))[host]
	v, _ := r.Answer(0)
	return value.Str(v)
}

// LoadConfig reads config.yml in a server's folder, if there is one.
func LoadConfig(dir string, log *slog.Logger) (*server.Config, error) {
	raw, from, err := conf.Read("", dir)
	if err != nil {
		return nil, err
	}
	return server.NewConfig(dir, raw, from, log)
}
