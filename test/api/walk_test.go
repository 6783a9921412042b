package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/saltapi"
	"example.com/drover/internal/server/servertest"
)

// step is a request that works for an administrator, and would act on db1 or tell of it.
type step struct {
	// needsCluster is set if the server, which is alone, finds nothing to act on.
	needsCluster bool
	path, body   string
	// harmless is for what any user with some right may do, to their own things.
	harmless bool
}

// stage sets up something for each operation to act on, and returns a step for each route.
func stage(m *team, admin *api.Client) map[string]step {
	t := m.t
	failing := servertest.Request("db1", "cmd.run", "echo s3cret; false")
	failing.ID = "failed"
	m.Run(failing)
	waiting := servertest.Request("db1", "test.sleep", 600)
	waiting.ID = "waiting"
	m.Begin(waiting)
	play := must(admin.StartPlay(t.Context(), servertest.Request("db1", "play")))(t)
	spare := must(m.Client.NewToken(t.Context(), api.TokenRequest{Host: "db1"}))(t)
	want(t, m.Client.SendEvent(t.Context(), "deploy", value.DictOf("id", "db1")), nil)
	const (
		ping  = `{"target": "db1", "calls": [{"function": "test.ping"}]}`
		local = `[{"client": "local", "tgt": "db1", "fun": "test.ping"}]`
	)
	return map[string]step{
		"GET /v1/session":                    {harmless: true},
		"DELETE /v1/session":                 {harmless: true},
		"GET /v1/tokens":                     {},
		"POST /v1/tokens":                    {body: `{"host": "db1"}`},
		"DELETE /v1/tokens/{id}":             {path: "/v1/tokens/" + spare.ID},
		"GET /v1/audit":                      {path: "/v1/audit?user=admin"},
		"GET /v1/server":                     {harmless: true},
		"DELETE /v1/server/losses":           {},
		"DELETE /v1/server/members/{server}": {path: "/v1/server/members/gone", needsCluster: true},
		"GET /v1/backup":                     {},
		"GET /metrics":                       {},
		"GET /v1/hosts":                      {path: "/v1/hosts?grains=1&groups=1&functions=1&limit=2"},
		"POST /v1/hosts/query":               {body: `{"target": "password:s3*", "match": "pillar", "grains": true}`},
		"GET /v1/drift":                      {harmless: true},
		"GET /v1/keys":                       {},
		"POST /v1/keys":                      {body: asJSON(t, api.KeyChange{Action: api.Accept, Keys: []api.Key{m.addPending("db2")}})},
		"GET /v1/functions":                  {harmless: true},
		"POST /v1/functions/parse":           {body: `{"line": "cmd.run 'a b' cwd=/"}`, harmless: true},
		"POST /v1/jobs":                      {body: ping},
		"GET /v1/jobs":                       {},
		"GET /v1/jobs/{id}":                  {path: "/v1/jobs/failed"},
		"GET /v1/jobs/{id}/updates":          {path: "/v1/jobs/failed/updates"},
		"POST /v1/jobs/{id}/stop":            {path: "/v1/jobs/waiting/stop", body: `{"kill": true}`},
		"POST /v1/jobs/{id}/retry":           {path: "/v1/jobs/failed/retry", body: `{}`},
		"GET /v1/playbooks":                  {harmless: true},
		"POST /v1/playbooks":                 {body: `{"playbook": "ping.yml", "target": "db1"}`},
		"POST /v1/plays":                     {body: ping, harmless: true},
		"GET /v1/plays/{id}/hosts/{host}":    {path: "/v1/plays/" + play.ID + "/hosts/db1"},
		"POST /v1/plays/{id}/report":         {path: "/v1/plays/" + play.ID + "/report", body: `{"returns": []}`},
		"GET /v1/events":                     {path: "/v1/events?after=0-0&no_follow=1"},
		"POST /v1/events":                    {body: `{"tag": "deploy"}`},
		"POST /v1/runners":                   {body: `{"function": "jobs.lookup_jid", "args": ["failed"]}`},

		"POST /logout":             {harmless: true},
		"POST /{$}":                {path: "/", body: local},
		"POST /run":                {body: strings.Replace(local, `"tgt"`, `"token": "TOKEN", "tgt"`, 1)},
		"GET /minions":             {},
		"GET /minions/{target...}": {path: "/minions/db1"},
		"POST /minions":            {body: local},
		"GET /jobs":                {},
		"GET /jobs/{id...}":        {path: "/jobs/failed"},
		"GET /keys":                {},
		"GET /keys/{id...}":        {path: "/keys/db1"},
		"GET /events":              {harmless: true},
		"POST /hook":               {harmless: true},
		"POST /hook/{tag...}":      {path: "/hook/build", harmless: true},
	}
}

// open are all the routes that take no token.
var open = []string{"GET /v1/openapi.json", "GET /v1/login", "POST /v1/login", "GET /{$}", "GET /login", "POST /login", "POST /token"}

func (m *team) take(route string, s step, token string) answer {
	m.t.Helper()
	if method, _, _ := strings.Cut(route, " "); s.path != "" {
		route = method + " " + s.path
	}
	var headers []string
	if strings.Contains(route, "/hosts/db1") {
		headers = []string{"Connection", "Upgrade", "Upgrade", api.RelayProtocol}
	}
	return m.ask(route, token, strings.ReplaceAll(s.body, "TOKEN", token), headers...)
}

// state is all that an operation could change.
func (m *team) state() string {
	t := m.t
	var jobs, tags []string
	for _, j := range must(m.Client.Jobs(t.Context(), api.JobQuery{}))(t) {
		jobs = append(jobs, j.ID+":"+must(m.Client.Status(t.Context(), j.ID, ""))(t).Halted)
	}
	for e, err := range m.Client.Events(t.Context(), api.EventQuery{After: "0-0", NoFollow: true}) {
		if tag := must(e, err)(t).Tag; tag == "deploy" || strings.HasPrefix(tag, "salt/netapi/") || strings.HasPrefix(tag, "salt/run/") {
			tags = append(tags, tag)
		}
	}
	return asJSON(t, []any{jobs, tags, must(m.Client.Keys(t.Context()))(t), must(m.Client.Tokens(t.Context()))(t)})
}

func TestNoOperationHasEffectWithoutTheRight(t *testing.T) {
	m := newTeam(t, "")
	steps := stage(m, m.as("admin"))
	revoked := m.session("admin").Token
	want(t, m.ask("DELETE /v1/session", revoked, "").StatusCode, http.StatusOK)
	strangers := map[string]string{
		"missing": "", "wrong": "secret", "revoked": revoked,
		"expired":     must(m.Client.SignIn(t.Context(), api.Login{User: "admin", Password: password, TTL: 1e-6}))(t).Token,
		"for joining": strings.Replace(m.Token(api.TokenRequest{}), "drover-join1.", "drover-api1.", 1),
	}
	users := map[string]string{"nothing": m.session("nothing").Token, "elsewhere": m.session("elsewhere").Token}
	before, refusals := m.state(), 0
	operations := slices.DeleteFunc(append(httpapi.Operations(), saltapi.Options{}.Operations()...), func(op httpapi.Operation) bool { return slices.Contains(open, op.Route) })
	for _, op := range operations {
		s, known := steps[op.Route]
		if !known {
			t.Fatalf("%s has no step in this test", op.Route)
		}
		for kind, token := range strangers {
			want(t, []any{op.Route, kind, m.take(op.Route, s, token).StatusCode}, []any{op.Route, kind, http.StatusUnauthorized})
			refusals++
		}
		for user, token := range users {
			if s.harmless && (user == "elsewhere" || op.Need == httpapi.SignedIn) {
				continue
			}
			got := m.take(op.Route, s, token)
			// What only reads may answer, with nothing in it.
			if answers := got.StatusCode < 300; answers && (user == "nothing" && op.Need != httpapi.SignedIn || s.body != "" && op.Route != "POST /v1/hosts/query") {
				t.Errorf("%s answers %s: %.200s", op.Route, user, got.body)
			} else if answers {
				wantNotIn(t, op.Route+" "+got.body, "db1", "s3cret", "drover_jobs_total", "\x1f\x8b")
			}
		}
	}
	want(t, m.state(), before)
	m.Await("every stranger is in the audit trail", func() bool {
		refused := must(m.Client.Audit(t.Context(), api.AuditQuery{Refused: true, Limit: 10_000}))(t)
		return len(slices.DeleteFunc(refused, func(e api.AuditEntry) bool { return e.User != "" || e.Address != "127.0.0.1" })) == refusals
	})

	// The same requests do work, so it was the credential that stopped them.
	described := loadOpenAPI(t)
	for _, op := range operations {
		got := m.take(op.Route, steps[op.Route], m.session("admin").Token)
		switch {
		case steps[op.Route].needsCluster:
			want(t, got.StatusCode, http.StatusNotFound)
		case got.StatusCode >= 300 || strings.Contains(got.body, `{"error":`):
			t.Errorf("%s fails for an administrator: %.300s", op.Route, got.body)
		case op.Dialect == nil:
			described.check(t, op.Route, steps[op.Route].body, got)
		}
	}
	want(t, m.Wait(&api.Started{Job: job.Job{Request: job.Request{ID: "waiting"}}})["db1"].Outcome, "failed")
}

func TestTheAuditTrailSaysWhoDidWhat(t *testing.T) {
	m := newTeam(t, "")
	web := m.as("web")
	started := must(web.Start(t.Context(), servertest.Request("web1", "test.echo", "s3cret")))(t)
	want(t, api.CodeOf(errorOf(web.Start(t.Context(), servertest.Request("db*", "test.ping")))), api.Forbidden)
	want(t, api.CodeOf(errorOf(m.Client.SignIn(t.Context(), api.Login{User: "admin", Password: "s3cret"}))), api.Unauthenticated)
	lines := func(client *api.Client, query api.AuditQuery) (all []string) {
		for query.Limit = 2; ; {
			page := must(client.Audit(t.Context(), query))(t)
			for _, e := range page {
				all, query.After = append(all, strings.Join([]string{e.User, e.Address, e.Action, e.Details, e.Result}, "|")), e.Cursor
			}
			if len(page) == 0 {
				return all
			}
		}
	}
	m.Await("the entries are stored", func() bool { return len(lines(m.Client, api.AuditQuery{Refused: true})) == 2 })
	m.Server.Close()
	m.Start()
	own := []string{"web|socket|login||" + audit.OK, "web|127.0.0.1|job.start|" + started.ID + ": test.echo on web1|ok", "web|127.0.0.1|job.start|test.ping on db*|forbidden"}
	want(t, lines(m.Client, api.AuditQuery{User: "w?b"}), own)
	want(t, lines(web, api.AuditQuery{}), own)
	want(t, lines(m.Client, api.AuditQuery{Refused: true}), []string{own[2], `|socket|login|as "admin"|unauthenticated`})
	wantIn(t, m.Log, `msg=audit user=web auth=file address=127.0.0.1 action=job.start details="test.ping on db*" result=forbidden`)
	wantNotIn(t, m.Log, "s3cret", password)
}
