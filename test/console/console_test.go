//go:build lab

// Package console tests the web console in Chromium, against a real server and agents.
package console

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/executor"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/server/signin"
)

// asDrover makes the test binary drover.
const asDrover = "DROVER_TEST_IS_DROVER"

func TestMain(m *testing.M) {
	executor.RunIfHelper()
	agent.RunIfAgent()
	playbooks.RunIfConfining()
	if os.Getenv(asDrover) != "" || os.Args[0] == "drover" {
		os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	m.Run()
	closeBrowser()
}

const (
	password = "correct horse"
	settings = `
rest_cherrypy: {host: 127.0.0.1, port: 0}
external_auth:
  file:
    ^filename: users
    operator: ['.*', '@wheel', '@runner', '@jobs']
    pinger: [{'web*': [test.ping]}]
`
)

// usersFile is made once, since hashing a password is slow by design.
var usersFile = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "drover-users-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "users")
	if err := errors.Join(signin.SetPassword(path, "operator", password), signin.SetPassword(path, "pinger", password)); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

type fleet struct {
	*servertest.Fleet
	t      *testing.T
	agents map[string]*servertest.Agent
	// shared is the server's file_roots. Every agent can write there too.
	shared string
}

// newFleet serves the console with TLS. Each host has its id as the grain `name`.
func newFleet(t *testing.T, hosts ...string) *fleet {
	t.Helper()
	t.Parallel()
	f := &fleet{t: t, agents: map[string]*servertest.Agent{}, shared: servertest.Must(os.MkdirTemp("", "drover-console-"))(t)}
	t.Cleanup(func() { os.RemoveAll(f.shared) })
	servertest.Must(0, os.Chmod(f.shared, 0o755))(t) // under root, another user evaluates playbooks
	f.Fleet = servertest.New(t, f.settings(), "users", string(servertest.Must(usersFile())(t)))
	for _, id := range hosts {
		f.agents[id] = f.Join(id, "grains: {name: "+id+"}\n")
	}
	return f
}

func (f *fleet) settings() string { return settings + "file_roots: {base: [" + f.shared + "]}\n" }

func (f *fleet) share(name, content string) (path string) {
	path = filepath.Join(f.shared, name)
	servertest.Must(0, os.WriteFile(path, []byte(content), 0o644))(f.t)
	return path
}

func (f *fleet) addPending(id string) {
	stranger := f.NewAgent(id, f.Master())
	stranger.Start()
	f.AwaitState(id, api.Pending)
}

func (f *fleet) jobs() int {
	return len(servertest.Must(f.Client.Jobs(context.Background(), api.JobQuery{}))(f.t))
}

// open signs in at an address of the console.
func (f *fleet) open(user, hash string) *tab {
	f.t.Helper()
	b := newTab(f.t, f.Server.WebURL)
	b.load(hash)
	b.signIn(user, password)
	b.see(".user", user)
	return b
}

func (b *tab) signIn(user, password string) {
	b.Helper()
	b.enter("[name=user]", user)
	b.enter("[name=password]", password)
	b.press(kb.Enter)
}

// run starts a function from the form, once the button names the hosts.
func (b *tab) run(target, line, onHosts string) {
	b.Helper()
	b.visit("#/run?" + url.Values{"target": {target}, "line": {line}}.Encode())
	b.click("form button.primary", "Run on "+onHosts)
}
