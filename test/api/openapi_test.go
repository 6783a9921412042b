package api

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/httpapi"
)

var update = flag.Bool("update", false, "write openapi.json")

type object = map[string]any

// description is what the table of operations does not say. query has NAME:TYPE for each parameter.
type description struct {
	summary, query string
	takes, gives   any
	// media is that of an answer that is not one JSON value.
	media string
}

const lines = "application/x-ndjson"

type runnerAnswer struct {
	Return any `json:"return"`
}

var descriptions = map[string]description{
	"GET /v1/openapi.json":   {summary: "This file", gives: value.Dict{}},
	"GET /v1/login":          {summary: "List the backends that users sign in with", gives: api.Backends{}},
	"POST /v1/login":         {summary: "Sign in", takes: api.Login{}, gives: api.Session{}},
	"GET /v1/session":        {summary: "Say who asks, and with which permissions", gives: api.Session{}},
	"DELETE /v1/session":     {summary: "End the token that this request has"},
	"GET /v1/tokens":         {summary: "List the tokens that are good", gives: []api.Token{}},
	"POST /v1/tokens":        {summary: "Make a token", takes: api.TokenRequest{}, gives: api.Token{}},
	"DELETE /v1/tokens/{id}": {summary: "End a token, and the requests that it has under way"},
	"GET /v1/audit": {
		summary: "List the audit trail, oldest first. Go on with the last cursor as after", query: "user:string refused:boolean after:string since:time limit:integer", gives: []api.AuditEntry{},
	},
	"GET /v1/server":                     {summary: "Describe the server", gives: api.Server{}},
	"DELETE /v1/server/losses":           {summary: "Acknowledge what the server's store has lost"},
	"DELETE /v1/server/members/{server}": {summary: "Take a stopped server out of the cluster for good"},
	"GET /v1/backup":                     {summary: "Send all that the server keeps", media: "application/gzip"},
	"GET /metrics":                       {summary: "Send metrics for Prometheus", media: "text/plain"},
	"GET /v1/hosts": {
		summary: "List hosts, or preview a target", gives: api.Hosts{},
		query: "target:string match:string delimiter:string groups:boolean grains:boolean functions:boolean after:string limit:integer",
	},
	"POST /v1/hosts/query":     {summary: "List hosts, for a query that is too long for a URL", takes: api.HostQuery{}, gives: api.Hosts{}},
	"GET /v1/drift":            {summary: "List how hosts differ from scheduled playbooks", gives: []api.Drift{}},
	"GET /v1/keys":             {summary: "List keys by id. Go on with the last id as after", query: "after:string limit:integer", gives: []api.Key{}},
	"POST /v1/keys":            {summary: "Accept, reject or delete keys, each named by id and fingerprint", takes: api.KeyChange{}},
	"GET /v1/functions":        {summary: "Describe the built-in functions", gives: []api.Function{}},
	"POST /v1/functions/parse": {summary: "Read a line as `salt` reads its arguments", takes: api.Words{}, gives: job.Work{}},
	"POST /v1/jobs":            {summary: "Start a job, and answer once it is on the disk", takes: job.Request{}, gives: api.Started{}},
	"GET /v1/jobs": {
		summary: "List jobs, newest first. Go on with the last id as before", gives: []job.Summary{},
		query: "function:string user:string host:string before:string since:time running:boolean limit:integer",
	},
	"GET /v1/jobs/{id}":               {summary: "Give all that is known of a job", gives: job.Status{}},
	"GET /v1/jobs/{id}/updates":       {summary: "Stream a job's updates, until one says done", query: "after:integer", gives: job.Update{}, media: lines},
	"POST /v1/jobs/{id}/stop":         {summary: "Let no further host start a job", takes: api.Stop{}},
	"POST /v1/jobs/{id}/retry":        {summary: "Run a job again where it failed or did not start", takes: api.Retry{}, gives: api.Started{}},
	"GET /v1/playbooks":               {summary: "List the playbooks of file_roots", gives: []api.Playbook{}},
	"POST /v1/playbooks":              {summary: "Run one, and stream its job's id and then the lines of `drover play --output jsonl`", takes: api.PlaybookRequest{}, gives: value.Dict{}, media: lines},
	"POST /v1/plays":                  {summary: "For drover itself: hold a job while this request lasts", takes: job.Request{}, gives: job.Job{}, media: lines},
	"GET /v1/plays/{id}/hosts/{host}": {summary: "For drover itself: relay calls to a host, after an upgrade to " + api.RelayProtocol},
	"POST /v1/plays/{id}/report":      {summary: "For drover itself: end a play with its outcomes", takes: api.Report{}},
	"GET /v1/events":                  {summary: "Stream events. The first line has only a cursor", query: "tag:string after:string no_follow:boolean since:time", gives: api.Event{}, media: lines},
	"POST /v1/events":                 {summary: "Raise an event", takes: api.Event{}},
	"POST /v1/runners":                {summary: "Run a runner", takes: job.Call{}, gives: runnerAnswer{}},
}

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

func (d description) operation(s *schemas, op httpapi.Operation) object {
	parameters := []object{}
	for _, name := range placeholder.FindAllStringSubmatch(op.Route, -1) {
		parameters = append(parameters, object{"name": name[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for parameter := range strings.FieldsSeq(d.query) {
		name, kind, _ := strings.Cut(parameter, ":")
		parameters = append(parameters, object{"name": name, "in": "query", "schema": object{"type": kind}})
		if kind == "time" {
			parameters[len(parameters)-1]["schema"] = object{"type": "string", "format": "date-time"}
		}
	}
	if strings.HasPrefix(op.Route, "GET /v1/jobs/{id}") {
		parameters = append(parameters, object{"name": api.TicketHeader, "in": "header", "description": "A private job's ticket.", "schema": object{"type": "string"}})
	}
	status, success := "200", object{"description": "Done.", "content": object{"application/json": object{"schema": s.of(d.gives)}}}
	switch {
	case strings.HasSuffix(op.Route, "{host}"):
		status, success = "101", object{"description": "The connection is the relay."}
	case d.media == lines:
		success = object{"description": "One value to a line. A line may be blank, and the last may be a Failure.", "content": object{lines: object{"schema": s.of(d.gives)}}}
	case d.media != "":
		success["content"] = object{d.media: object{}}
	}
	described := object{"summary": d.summary, "parameters": parameters, "responses": object{status: success, "default": object{"$ref": "#/components/responses/Failure"}}}
	if d.takes != nil {
		described["requestBody"] = object{"content": object{"application/json": object{"schema": s.of(d.takes)}}}
	}
	if op.Need == httpapi.Nobody {
		described["security"] = []any{}
	}
	return described
}

func TestTheOpenAPIFileIsThatOfTheCode(t *testing.T) {
	s, paths := newSchemas(t), map[string]object{}
	for _, op := range httpapi.Operations() {
		method, path, _ := strings.Cut(op.Route, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = descriptions[op.Route].operation(s, op)
		if descriptions[op.Route].summary == "" {
			t.Errorf("%s has no description", op.Route)
		}
	}
	failure := object{"description": "See docs/reference/api.md for the codes.", "content": object{"application/json": object{"schema": s.of(api.Failure{})}}}
	content := append(must(json.MarshalIndent(object{
		"openapi": "3.0.3", "paths": paths, "security": []object{{"token": []any{}}},
		"info": object{"title": "Drover", "version": "1", "description": "Times are seconds. Answers may gain fields; a request with an unknown one is refused."},
		"components": object{
			"schemas": s.named, "responses": object{"Failure": failure}, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, "", " "))(t), '\n')
	if *update {
		must(0, os.WriteFile("../../internal/server/httpapi/openapi.json", content, 0o644))(t)
	} else if !slices.Equal(content, httpapi.OpenAPI) {
		t.Error("openapi.json is out of date: run this test with -update")
	}
}

type openAPI struct{ *openapi3.T }

// loadOpenAPI makes every object closed, so that a field which the file lacks is noticed.
func loadOpenAPI(t *testing.T) openAPI {
	described := must(openapi3.NewLoader().LoadFromData(httpapi.OpenAPI))(t)
	must(0, described.Validate(t.Context()))(t)
	for _, schema := range described.Components.Schemas {
		schema.Value.WithoutAdditionalProperties()
	}
	return openAPI{described}
}

// check holds a real request and its answer to the file.
func (o openAPI) check(t *testing.T, route, sent string, got answer) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	op := o.Paths.Value(path).GetOperation(method)
	fits := func(text string, media *openapi3.MediaType) {
		t.Helper()
		var v any
		must(0, json.Unmarshal([]byte(text), &v))(t)
		if err := media.Schema.Value.VisitJSON(v); err != nil {
			t.Errorf("%s: %.600v", route, err)
		}
	}
	response := op.Responses.Status(got.StatusCode)
	if got.StatusCode >= http.StatusBadRequest {
		response = op.Responses.Default()
	} else if sent != "" {
		fits(sent, op.RequestBody.Value.Content["application/json"])
	}
	switch media := response.Value.Content.Get(got.Header.Get("Content-Type")); {
	case got.StatusCode == http.StatusSwitchingProtocols:
	case media == nil:
		t.Errorf("%s answers with %s", route, got.Header.Get("Content-Type"))
	case media.Schema != nil:
		for line := range strings.FieldsFuncSeq(got.body, func(r rune) bool { return r == '\n' }) {
			fits(line, media)
		}
	}
}

func TestOpenRoutesFailuresAndParametersAreAsDescribed(t *testing.T) {
	m, described := newTeam(t, ""), loadOpenAPI(t)
	login := `{"user": "web", "password": "` + password + `"}`
	described.check(t, "POST /v1/login", login, m.ask("POST /v1/login", "", login))
	for _, route := range []string{"GET /v1/login", "GET /v1/openapi.json", "GET /v1/keys"} {
		described.check(t, route, "", m.ask(route, "", ""))
	}
	token := m.session("admin").Token
	for route, d := range descriptions {
		if d.query != "" {
			names := regexp.MustCompile(`:\w+`).ReplaceAllString(strings.ReplaceAll(d.query, " ", ", "), "")
			wantIn(t, m.ask(placeholder.ReplaceAllString(route, "x")+"?nosuch=1", token, "").body, "there are: "+names+`"`)
		}
	}
}
