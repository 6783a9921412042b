package httpapi

import (
	"cmp"
	_ "embed"
	"encoding/json"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/runners"
)

const (
	// defaultListed and maxListed bound a page of jobs or of the audit trail.
	defaultListed, maxListed = 100, 10_000
	sessionRoute             = "GET /v1/session"
	relayRoute               = "GET /v1/plays/{id}/hosts/{host}"
)

// OpenAPI describes the table. A test writes it from the Go types, and holds real answers to it.
//
//go:embed openapi.json
var OpenAPI []byte

// Operations returns the table of our own API.
func Operations() []Operation {
	row := func(route string, need Need, run func(*Request) (any, error)) Operation {
		return Operation{Route: route, Need: need, Run: run}
	}
	return []Operation{
		row("GET /v1/openapi.json", Nobody, func(*Request) (any, error) { return json.RawMessage(OpenAPI), nil }),
		row("GET /v1/login", Nobody, func(r *Request) (any, error) { return api.Backends{Auth: r.api.Gate.Backends()}, nil }),
		row("POST /v1/login", Nobody, withBody(func(r *Request, wanted *api.Login) (any, error) { return login(r, wanted) })),
		row(sessionRoute, SignedIn, func(r *Request) (any, error) { return r.session(), nil }),
		row("DELETE /v1/session", SignedIn, logout),
		row("GET /v1/tokens", SignedIn, func(r *Request) (any, error) { return r.Actor.Tokens(), nil }),
		row("POST /v1/tokens", SomeRight, withBody(issueToken)),
		row("DELETE /v1/tokens/{id}", SignedIn, func(r *Request) (any, error) { return nil, r.Actor.RevokeToken(r.Context(), r.PathValue("id")) }),
		row("GET /v1/audit", SignedIn, withQuery(auditQuery, func(r *Request, query api.AuditQuery) (any, error) {
			return r.Actor.Audit(r.Context(), query)
		})),

		row("GET /v1/server", SomeRight, about),
		row("DELETE /v1/server/losses", Admin, acknowledgeLosses),
		row("DELETE /v1/server/members/{server}", Admin, removeMember),
		row("GET /v1/backup", Admin, backup),
		row("GET /metrics", SomeRight, serveMetrics),

		row("GET /v1/hosts", SomeRight, withQuery(hostQuery, hosts)),
		row("POST /v1/hosts/query", SomeRight, withBody(hosts)),
		row("GET /v1/drift", SomeRight, func(r *Request) (any, error) { return r.Actor.Drift(r.Context()) }),
		row("GET /v1/keys", SomeRight, withQuery((*parameters).page, keys)),
		row("POST /v1/keys", SomeRight, withBody(func(r *Request, change *api.KeyChange) (any, error) {
			return nil, r.Actor.ChangeKeys(r.Context(), change)
		})),

		row("GET /v1/functions", SomeRight, func(r *Request) (any, error) { return r.Actor.Functions(), nil }),
		row("POST /v1/functions/parse", SomeRight, withBody(parseWords)),
		row("POST /v1/jobs", SomeRight, withBody(func(r *Request, wanted *job.Request) (any, error) { return r.Actor.Start(r.Context(), wanted) })),
		row("GET /v1/jobs", SomeRight, withQuery(jobQuery, func(r *Request, query api.JobQuery) (any, error) { return r.Actor.Jobs(r.Context(), query) })),
		row("GET /v1/jobs/{id}", SomeRight, func(r *Request) (any, error) {
			return r.Actor.Status(r.Context(), r.PathValue("id"), r.Header.Get(api.TicketHeader))
		}),
		row("GET /v1/jobs/{id}/updates", SomeRight, withQuery(func(p *parameters) uint64 { return p.count("after") }, watch)),
		row("POST /v1/jobs/{id}/stop", SomeRight, withBody(func(r *Request, stop *api.Stop) (any, error) {
			return nil, r.Actor.Stop(r.Context(), r.PathValue("id"), stop)
		})),
		row("POST /v1/jobs/{id}/retry", SomeRight, withBody(func(r *Request, retry *api.Retry) (any, error) {
			return r.Actor.Retry(r.Context(), r.PathValue("id"), retry)
		})),

		row("GET /v1/playbooks", SomeRight, func(r *Request) (any, error) { return r.Actor.Playbooks() }),
		row("POST /v1/playbooks", SomeRight, withBody(perform)),
		row("POST /v1/plays", SomeRight, withBody(func(r *Request, wanted *job.Request) (any, error) {
			return nil, r.Actor.Play(r.Context(), wanted, func(j *job.Job) error { return r.send(j) })
		})),
		row(relayRoute, SomeRight, relay),
		row("POST /v1/plays/{id}/report", SomeRight, withBody(func(r *Request, report *api.Report) (any, error) {
			return nil, r.Actor.Report(r.Context(), r.PathValue("id"), *report)
		})),

		row("GET /v1/events", SomeRight, withQuery(eventQuery, follow)),
		row("POST /v1/events", SomeRight, withBody(func(r *Request, e *api.Event) (any, error) {
			return nil, r.Actor.Publish(r.Context(), e.Tag, cmp.Or(e.Data, value.NewDict(1)))
		})),
		row("POST /v1/runners", SomeRight, withBody(runRunner)),
	}
}

func serveMetrics(r *Request) (any, error) {
	if err := r.Actor.Permit(access.Runner, &job.Call{Function: "transport.stats"}); err != nil {
		return nil, err
	}
	r.api.Metrics.ServeHTTP(r.Out, r.Request)
	return Answered, nil
}

func issueToken(r *Request, wanted *api.TokenRequest) (_ any, err error) {
	if wanted.User != "" && r.Actor.User.Admin {
		wanted.Auth, err = r.api.Gate.Choose(wanted.Auth)
		if err != nil {
			return nil, api.Errorf(api.BadRequest, "%v", err)
		}
		if user, err := r.api.Policy.For(r.Context(), api.Account{Name: wanted.User, Auth: wanted.Auth}); err == nil && len(user.Written.Items) == 0 {
			const format = "external_auth gives %.80s of %s no permission by name, so the token could do nothing"
			return nil, api.Errorf(api.BadRequest, format, wanted.User, wanted.Auth)
		}
	}
	return r.Actor.IssueToken(r.Context(), wanted)
}

func auditQuery(p *parameters) api.AuditQuery {
	return api.AuditQuery{
		User: p.text("user"), Refused: p.flag("refused"), After: p.text("after"), Since: p.since(), Limit: min(cmp.Or(p.limit(), defaultListed), maxListed),
	}
}

func hostQuery(p *parameters) *api.HostQuery {
	return &api.HostQuery{
		Target: job.Target{Expression: p.text("target"), Match: p.text("match"), Delimiter: p.text("delimiter")},
		Groups: p.flag("groups"), Grains: p.flag("grains"), Functions: p.flag("functions"), Page: p.page(),
	}
}

func hosts(r *Request, query *api.HostQuery) (any, error) { return r.Actor.Hosts(r.Context(), query) }

func keys(r *Request, page api.Page) (any, error) {
	all, err := r.Actor.Keys()
	listed, _ := api.PageOf(all, page, func(key api.Key) string { return key.ID })
	return listed, err
}

// parseWords spares a client Salt's rules for what a word stands for.
func parseWords(r *Request, typed *api.Words) (any, error) {
	const longest = 512 << 10
	if len(typed.Line) > longest {
		return nil, api.Errorf(api.TooLarge, "a line may have at most %d KiB", longest>>10)
	}
	split, err := words.Split(typed.Line)
	if err == nil && len(split) == 0 {
		return nil, api.Errorf(api.BadRequest, "the line must begin with the name of a function")
	}
	var work job.Work
	if err == nil {
		work.Calls, err = args.Calls(r.api.Modules, split[0], split[1:], ",")
	}
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "%v", err)
	}
	return work, nil
}

func jobQuery(p *parameters) api.JobQuery {
	return api.JobQuery{
		Function: p.text("function"), User: p.text("user"), Host: p.text("host"), Before: p.text("before"),
		Since: p.since(), Running: p.flag("running"), Limit: min(cmp.Or(p.limit(), defaultListed), maxListed),
	}
}

func watch(r *Request, after uint64) (any, error) {
	found := func() error {
		if after == 0 {
			return nil
		}
		return r.send() // there may be nothing else to send for a long while
	}
	send := func(update *job.Update) error { return r.send(update) }
	return nil, r.Actor.Watch(r.Context(), r.PathValue("id"), r.Header.Get(api.TicketHeader), after, found, send)
}

func eventQuery(p *parameters) api.EventQuery {
	return api.EventQuery{Tag: p.text("tag"), After: p.text("after"), NoFollow: p.flag("no_follow"), Since: p.since()}
}

func follow(r *Request, query api.EventQuery) (any, error) {
	return nil, r.Actor.Follow(r.Context(), query, func(batch []api.Event) error {
		values := make([]any, len(batch))
		for i := range batch {
			values[i] = &batch[i]
		}
		return r.send(values...)
	})
}

func runRunner(r *Request, call *job.Call) (any, error) {
	ran, err := runners.Runners.Run(r.Context(), r.Actor, call)
	if err != nil {
		return nil, err
	}
	return value.DictOf("return", ran.About.Get("return")), nil
}
