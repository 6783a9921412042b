// Package saltapi has the routes of salt-api, so that its clients work. They are
// rows of the same table as our own, and a thin front to the same actor.
package saltapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/console"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/operations"
	"example.com/drover/internal/server/runners"
	"example.com/drover/internal/server/tokens"
)

// Options are Salt's settings.
type Options struct {
	// Clients are those that may be used: all if it is nil.
	Clients []string
	// OpenHook takes web hooks from anyone.
	OpenHook bool
}

// Operations returns the routes.
func (o Options) Operations() []httpapi.Operation {
	row := func(route string, need httpapi.Need, run func(*httpapi.Request) (any, error)) httpapi.Operation {
		return httpapi.Operation{Route: route, Need: need, Run: negotiated(run), Dialect: &dialect}
	}
	hookNeed := httpapi.SomeRight
	if o.OpenHook {
		hookNeed = httpapi.Nobody
	}
	return []httpapi.Operation{
		row("GET /{$}", httpapi.Nobody, o.welcome),
		row("GET /login", httpapi.Nobody, func(r *httpapi.Request) (any, error) {
			r.Out.Header().Set("WWW-Authenticate", "Session")
			return value.DictOf("status", nil, "return", "Please log in"), nil
		}),
		row("POST /login", httpapi.Nobody, login),
		row("POST /token", httpapi.Nobody, token),
		row("POST /logout", httpapi.SignedIn, func(r *httpapi.Request) (any, error) {
			r.SetCookie(cookieName, "", time.Time{})
			return value.DictOf("return", "Your token has been cleared"), r.End()
		}),
		row("POST /{$}", httpapi.SomeRight, func(r *httpapi.Request) (any, error) { return o.runAll(r, "", false) }),
		row("POST /run", httpapi.Nobody, func(r *httpapi.Request) (any, error) { return o.runAll(r, "", true) }),
		row("GET /minions", httpapi.SomeRight, minions),
		row("GET /minions/{target...}", httpapi.SomeRight, minions),
		row("POST /minions", httpapi.SomeRight, o.startJobs),
		row("GET /jobs", httpapi.SomeRight, jobs),
		row("GET /jobs/{id...}", httpapi.SomeRight, jobs),
		row("GET /keys", httpapi.SomeRight, keys),
		row("GET /keys/{id...}", httpapi.SomeRight, keys),
		{Route: "GET /events", Need: httpapi.SomeRight, Run: events, Dialect: &dialect},
		row("POST /hook", hookNeed, hook),
		row("POST /hook/{tag...}", hookNeed, hook),
	}
}

func (o Options) welcome(r *httpapi.Request) (any, error) {
	if strings.HasPrefix(r.Header.Get("Accept"), "text/html") {
		http.Redirect(r.Out, r.Request, console.Path, http.StatusFound)
		return httpapi.Answered, nil
	}
	return value.DictOf("return", "Welcome", "clients", value.Strings(o.enabled())), nil
}

func returning(results ...any) *value.Dict { return value.DictOf("return", value.NewList(results...)) }

// credentials takes them out of a command. Salt has no default backend, and nor have its routes here.
func credentials(command *value.Dict) *api.Login {
	take := func(key string) any { v, _ := command.Delete(key); return v }
	text := func(key string) string { return value.Str(cmp.Or[any](take(key), "")) }
	life, _ := value.ToFloat(take("token_expire")) // 0 is the default
	return &api.Login{User: text("username"), Password: text("password"), Auth: cmp.Or(text("eauth"), "?"), Token: text("token"), TTL: job.Seconds(life)}
}

// begin returns a session, and Salt's account of it.
func begin(r *httpapi.Request) (*api.Session, *value.Dict, error) {
	commands, err := readCommands(r)
	if err != nil {
		return nil, nil, err
	}
	session, err := r.Begin(credentials(append(commands, value.NewDict(0))[0]))
	if err != nil {
		return nil, nil, err
	}
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	return session, value.DictOf("token", session.Token, "expire", seconds(session.Expires), "start", seconds(time.Now()), "eauth", session.Auth), nil
}

func login(r *httpapi.Request) (any, error) {
	session, about, err := begin(r)
	if err != nil {
		return nil, err
	}
	secret := tokens.Secret(session.Token)
	about.Update(value.DictOf("token", secret, "user", session.Name, "perms", session.Permissions))
	if len(session.Permissions.Items) == 0 {
		about.Set("perms", value.NewDict(0))
	}
	r.Out.Header().Set(tokenHeader, secret)
	r.SetCookie(cookieName, secret, session.Expires)
	return returning(about), nil
}

func token(r *httpapi.Request) (any, error) {
	session, about, err := begin(r)
	if err != nil {
		return nil, err
	}
	about.Set("name", session.Name)
	return value.NewList(about), nil
}

// minions gives the grains that the server has, where Salt would run a job to ask for them.
func minions(r *httpapi.Request) (any, error) {
	found, err := r.Actor.Hosts(r.Context(), &api.HostQuery{Target: job.Target{Expression: cmp.Or(r.PathValue("target"), "*")}, Grains: true})
	if err != nil {
		return nil, err
	}
	grains := value.NewDict(len(found.Hosts))
	for _, host := range found.Hosts {
		grains.Set(host.ID, false)
		if host.State == api.Connected && host.Grains != nil {
			grains.Set(host.ID, host.Grains)
		}
	}
	return returning(grains), nil
}

func (o Options) startJobs(r *httpapi.Request) (any, error) {
	answer, err := o.runAll(r, "local_async", false)
	if err != nil {
		return nil, err
	}
	links := value.NewList()
	for _, started := range answer.Get("return").(*value.List).Items {
		if id := started.(*value.Dict).Text("jid"); id != "" {
			links.Append(value.DictOf("href", "/jobs/"+id))
		}
	}
	answer.Set("_links", value.DictOf("jobs", links))
	return accepted{answer}, nil
}

func jobs(r *httpapi.Request) (any, error) {
	id := r.PathValue("id")
	call := &job.Call{Function: "jobs.list_jobs"}
	if id != "" {
		call = &job.Call{Function: "jobs.list_job", Args: value.NewList(id)}
	}
	ran, err := runners.Runners.Run(r.Context(), r.Actor, call)
	info := value.DictOf("jid", id, "Error", "Cannot contact returner or no job with this jid", "Result", value.NewDict(0))
	switch {
	case api.CodeOf(err) == api.UnknownJob:
	case err != nil:
		return nil, err
	case id == "":
		return returning(ran.About.Get("return")), nil
	default:
		info = ran.About.Dict("return")
	}
	returned := value.NewDict(0)
	for host := range info.Dict("Result").Fields() {
		returned.Set(host, info.Dict("Result").Dict(host).Get("return"))
	}
	return value.DictOf("info", value.NewList(info), "return", value.NewList(returned)), nil
}

func keys(r *httpapi.Request) (any, error) {
	if id := r.PathValue("id"); id != "" {
		matching, err := runners.MatchingKeys(r.Actor, id)
		return value.DictOf("return", api.SaltKeys(matching, runners.Fingerprint)), err
	}
	all, err := runners.ListKeys(r.Actor)
	return value.DictOf("return", all), err
}

func events(r *httpapi.Request) (any, error) {
	begun := false
	return nil, r.Actor.Follow(r.Context(), api.EventQuery{}, func(batch []api.Event) error {
		return r.Stream("text/event-stream;charset=utf-8").Write(func(w io.Writer) (err error) {
			if !begun {
				begun = true
				_, err = io.WriteString(w, "retry: 400\n")
			}
			for _, e := range batch {
				if e.Tag != "" && err == nil {
					// A tag with a line break would let its sender write the next event.
					_, err = fmt.Fprintf(w, "tag: %s\ndata: %s\n\n", oneLine.Replace(e.Tag), asJSON(value.DictOf("data", e.Data, "tag", e.Tag)))
				}
			}
			return err
		})
	})
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

// hook leaves out of the event the headers that hold credentials, since others read it.
func hook(r *httpapi.Request) (any, error) {
	content, err := r.Content()
	if err != nil {
		return nil, err
	}
	posted, err := decode(r, content)
	if err != nil {
		return nil, err
	}
	headers := value.DictOf("Remote-Addr", r.Address(), "Host", r.Host)
	for _, name := range sortedKeys(url.Values(r.Header)) {
		if name != tokenHeader && name != "Authorization" && name != "Proxy-Authorization" && name != "Cookie" && !strings.HasPrefix(name, "Drover-") {
			headers.Set(name, strings.Join(r.Header[name], ", "))
		}
	}
	if r.Actor == nil {
		r.Assume(access.With("", value.DictOf("@runner", value.DictOf("event.send", value.DictOf("args", value.NewList(operations.HookPrefix+".*"))))))
	}
	tag := strings.TrimSuffix(operations.HookPrefix+"/"+r.PathValue("tag"), "/")
	return value.DictOf("success", true), r.Actor.Publish(r.Context(), tag, value.DictOf("body", string(content), "post", posted, "headers", headers))
}
