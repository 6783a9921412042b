// Package api holds the HTTP API to its permissions and to its OpenAPI file, as a client sees it.
package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/cli"
	"example.com/drover/internal/executor"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/servertest"
)

func TestMain(m *testing.M) {
	executor.RunIfHelper()
	playbooks.RunIfConfining()
	if os.Args[0] == "drover" { // a playbook that the server runs
		os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	m.Run()
}

func must[T any](v T, err error) func(testing.TB) T { return servertest.Must(v, err) }

const (
	password = "correct horse"
	settings = `
api: 127.0.0.1:0
file_roots: {base: [files]}
pillar_roots: {base: [pillar]}
external_auth:
  file:
    ^filename: users
    admin: ['@admin']
    everything: ['.*', '@runner', '@wheel']
    elsewhere: [{'nowhere*': ['.*']}]
    web: [{'web*': ['test.*']}]
    reader: [{'web*': [test.ping]}, '@jobs', '@manage']
    deployer: [{'web*': [play, ping, copy, stat]}]
    keeper: [{'@wheel': [{key.accept: {kwargs: {match: 'web.*'}}}]}]
    uptime: [{'*': [{cmd.run: {args: ['echo [a-z]+']}}]}]
`
)

// team is a server with the agents web1, web2 and db1, and the users above.
type team struct {
	*servertest.Fleet
	t   *testing.T
	web *http.Client
}

func newTeam(t *testing.T, more string, files ...string) *team {
	t.Parallel()
	hash, users := must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost))(t), ""
	for name := range strings.FieldsSeq("admin everything elsewhere web reader deployer keeper uptime nothing") {
		users += fmt.Sprintf("%s:%s\n", name, hash)
	}
	f := servertest.New(t, settings+more, append(files, "users", users,
		"pillar/top.sls", "base: {db1: [db]}", "pillar/db.sls", "password: s3cret",
		"files/ping.yml", "[{hosts: all, gather_facts: false, tasks: [ping: ]}]")...)
	for _, path := range must(filepath.Glob(filepath.Join(f.Dir, "files", "*.yml")))(t) { // root's server evaluates them as another user
		must(0, os.Chmod(path, 0o644))(t)
	}
	f.Join("web1", "grains: {role: web}")
	f.Join("web2", "grains: {role: web}")
	f.Join("db1", "grains: {role: s3cret}")
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(must(os.ReadFile(filepath.Join(f.Dir, "ca.pem")))(t))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, ExpectContinueTimeout: servertest.Timeout}
	t.Cleanup(transport.CloseIdleConnections)
	return &team{f, t, &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (m *team) session(user string) *api.Session {
	m.t.Helper()
	return must(m.Client.SignIn(m.t.Context(), api.Login{User: user, Password: password}))(m.t)
}

func (m *team) as(user string) *api.Client {
	m.t.Helper()
	client := must(api.NewClient(api.Address{Server: m.Server.APIAddress, Token: m.session(user).Token}))(m.t)
	m.t.Cleanup(func() { client.Close() })
	return client
}

// addPending leaves a key pending, and returns it.
func (m *team) addPending(id string) api.Key {
	m.NewAgent(id, m.Master()).Start()
	m.AwaitState(id, api.Pending)
	for _, key := range must(m.Client.Keys(m.t.Context()))(m.t) {
		if key.ID == id {
			return key
		}
	}
	m.t.Fatal("no key for", id)
	return api.Key{}
}

type answer struct {
	*http.Response
	body string
}

// ask sends a request such as "GET /v1/keys". headers are names and values.
func (m *team) ask(request, token, body string, headers ...string) answer {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), servertest.Timeout)
	defer cancel()
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequestWithContext(ctx, method, "https://"+m.Server.APIAddress+path, strings.NewReader(body)))(m.t)
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response := must(m.web.Do(r))(m.t)
	defer response.Body.Close()
	var content []byte
	switch isEndless := path == "/events" || path == "/v1/plays"; {
	case response.StatusCode == http.StatusSwitchingProtocols:
	case isEndless && response.StatusCode == http.StatusOK:
		content = make([]byte, 1<<16)
		content = content[:must(response.Body.Read(content))(m.t)]
	default:
		content = must(io.ReadAll(response.Body))(m.t)
	}
	return answer{response, string(content)}
}

func asJSON(t *testing.T, v any) string { return string(must(json.Marshal(v))(t)) }

func want(t *testing.T, got, wanted any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func wantIn(t *testing.T, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("no %q in: %v", part, got)
	}
}

func wantNotIn(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is in: %v", part, got)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
