package api

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/server/tokens"
)

func TestTokensAreStoredOnlyAsDigests(t *testing.T) {
	m := newTeam(t, "")
	login, lasting := m.session("web").Token, m.Token(api.TokenRequest{User: "web"})
	m.Server.Close()
	must(0, filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, err error) error {
		if entry.Type().IsRegular() {
			wantNotIn(t, string(must(os.ReadFile(path))(t)), tokens.Secret(login), tokens.Secret(lasting), password)
		}
		return err
	}))(t)
	m.Start()
	for _, token := range []string{login, lasting} {
		wantIn(t, m.ask("GET /v1/session", token, "").body, `"admin":false,"permissions":[{"web*":["test.*"]}]`)
	}
	wantIn(t, errorOf(m.Client.NewToken(t.Context(), api.TokenRequest{User: "wbe"})), "no permission")
}

func TestALoginLastsAsLongAsItIsLet(t *testing.T) {
	m := newTeam(t, "token_expire: 60\ntoken_expire_user_override: {file: [web]}")
	want(t, time.Until(m.session("reader").Expires) <= time.Minute, true)
	wantIn(t, errorOf(m.Client.SignIn(t.Context(), api.Login{User: "reader", Password: password, TTL: 61})), "token_expire_user_override")
	want(t, time.Until(must(m.Client.SignIn(t.Context(), api.Login{User: "web", Password: password, TTL: 7200}))(t).Expires) > time.Hour, true)
}

func TestGuessingIsSlowedOnEveryRoute(t *testing.T) {
	m := newTeam(t, "")
	const salts = `{"username": "web", "password": "guess", "eauth": "file", "client": "local", "tgt": "web1", "fun": "test.ping"}`
	for _, route := range []string{"POST /login", "POST /token", "POST /run", "POST /login", "POST /run"} {
		want(t, m.ask(route, "", salts).StatusCode, http.StatusUnauthorized)
	}
	got := m.ask("POST /v1/login", "", `{"user": "web", "password": "`+password+`"}`)
	want(t, []any{got.StatusCode, got.Header.Get("Retry-After") != ""}, []any{http.StatusTooManyRequests, true})
	m.session("web") // from elsewhere, the user still gets in
}

func TestTheGoClientTakesAPassword(t *testing.T) {
	m := newTeam(t, "")
	options := drover.ClientOptions{Server: m.Server.APIAddress, User: "web", Password: password}
	wantIn(t, errorOf(drover.NewClient(options)), "pin")
	options.Pin = must(m.Client.Server(t.Context()))(t).Pin
	client := must(drover.NewClient(options))(t)
	defer client.Close()
	for range 2 { // it signs in again once its token is gone
		want(t, must(client.Run(t.Context(), drover.NewJob(drover.Glob("web1"), "test.ping")))(t)["web1"].Value, true)
		for _, token := range must(m.Client.Tokens(t.Context()))(t) {
			want(t, m.Client.RevokeToken(t.Context(), token.ID), nil)
		}
	}
	want(t, errors.Is(errorOf(client.Run(t.Context(), drover.NewJob(drover.Glob("db1"), "test.ping"))), drover.ErrAuthorization), true)
	options.Password = "wrong"
	want(t, errors.Is(errorOf(must(drover.NewClient(options))(t).Hosts(t.Context(), drover.Glob("*"))), drover.ErrAuthentication), true)
}

func TestACookieIsNoUseToAnotherSite(t *testing.T) {
	m := newTeam(t, "")
	got := m.ask("POST /v1/login", "", `{"user": "admin", "password": "`+password+`", "cookie": true}`)
	cookie := got.Cookies()[0]
	want(t, []any{cookie.Name, cookie.Secure, cookie.HttpOnly, cookie.SameSite}, []any{"__Host-drover", true, true, http.SameSiteStrictMode})
	wantNotIn(t, got.body, cookie.Value, `"token"`)
	const ping = `{"target": "web1", "calls": [{"function": "test.ping"}]}`
	own, salts := cookie.Name+"="+cookie.Value, "session_id="+cookie.Value
	want(t, m.ask("POST /v1/jobs", "", ping, "Cookie", own).StatusCode, http.StatusUnauthorized)
	want(t, m.ask("POST /v1/jobs", "", ping, "Cookie", own, httpapi.ConsoleHeader, "1", "Sec-Fetch-Site", "same-site").StatusCode, http.StatusForbidden)
	want(t, m.ask("POST /", "", `{"client": "local", "tgt": "*", "fun": "test.ping"}`, "Cookie", salts, "Origin", "https://other.example").StatusCode, http.StatusForbidden)
	want(t, len(must(m.Client.Jobs(t.Context(), api.JobQuery{}))(t)), 0)
	want(t, m.ask("POST /v1/jobs", "", ping, "Cookie", own, httpapi.ConsoleHeader, "1", "Sec-Fetch-Site", "same-origin").StatusCode, http.StatusOK)
}

func TestSizeAndRateAreLimited(t *testing.T) {
	m := newTeam(t, "api_rate: 1")
	token := m.session("web").Token
	for _, c := range []struct {
		path, token string
		size        int64
	}{{"/v1/login", "", 1<<20 + 1}, {"/run", "", 1<<20 + 1}, {"/v1/jobs", token, 32<<20 + 1}} {
		r := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+m.Server.APIAddress+c.path, bytes.NewReader(make([]byte, c.size))))(t)
		r.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Expect": {"100-continue"}}
		response := must(m.web.Do(r))(t)
		response.Body.Close()
		want(t, response.StatusCode, http.StatusRequestEntityTooLarge)
	}
	m.Await("a user is slowed", func() bool { return m.ask("GET /v1/session", token, "").StatusCode == http.StatusTooManyRequests })
	want(t, m.ask("GET /v1/session", m.session("reader").Token, "").StatusCode, http.StatusOK)
	want(t, must(m.as("web").Session(t.Context()))(t).Name, "web") // our client waits
}

func TestListsComeInPages(t *testing.T) {
	m := newTeam(t, "")
	first := must(m.Client.Hosts(t.Context(), api.HostQuery{Page: api.Page{Limit: 2}}))(t)
	want(t, []any{len(first.Hosts), first.Total, first.Next}, "[2 3 web1]")
	last := must(m.Client.Hosts(t.Context(), api.HostQuery{Page: api.Page{Limit: 2, After: first.Next}}))(t)
	want(t, []any{len(last.Hosts), last.Hosts[0].ID, last.Next}, "[1 web2 ]")
	keys := m.ask("GET /v1/keys?after=db1&limit=1", m.session("admin").Token, "").body
	want(t, []any{strings.Count(keys, `"id"`), strings.Contains(keys, `"web1"`)}, "[1 true]")
}

func TestMetricsAndHealth(t *testing.T) {
	m := newTeam(t, "")
	m.Run(servertest.Request("*", "test.ping"))
	m.ask("GET /v1/keys", "", "")
	scraped := m.ask("GET /metrics", m.session("everything").Token, "").body
	for _, line := range []string{
		`drover_hosts{state="connected"} 3`, "drover_jobs_total 1", `drover_outcomes_total{outcome="ok"} 3`, "go_goroutines ",
		`drover_http_requests_total{result="unauthenticated",route="GET /v1/keys"} 1`,
	} {
		wantIn(t, scraped, line)
	}
	want(t, m.ask("GET /healthz", "", "").body+m.ask("GET /readyz", "", "").body, "ok\nok\n")
	want(t, m.ask("GET /", "", "", "Accept", "text/html,*/*").Header.Get("Location"), "/console/")
}

func TestAnOpenHookRaisesOnlyItsOwnTags(t *testing.T) {
	m := newTeam(t, "rest_cherrypy: {webhook_disable_auth: true}\nnetapi_enable_clients: [local]")
	want(t, m.ask("POST /hook/build", "", `{"rev": "{{ 1+1 }}"}`, "Cookie", "s3cret").StatusCode, http.StatusOK)
	events := m.ask("GET /v1/events?after=0-0&no_follow=1&tag=salt/netapi/*", m.session("admin").Token, "").body
	wantIn(t, events, `"post":{"rev":"{{ 1+1 }}"}`)
	wantNotIn(t, events, "s3cret")
	want(t, m.ask("POST /v1/events", "", `{"tag": "salt/netapi/hook/build"}`).StatusCode, http.StatusUnauthorized)
	wantIn(t, m.ask("POST /", m.session("admin").Token, `{"client": "runner", "fun": "test.arg"}`).body, "Invalid client")
}
