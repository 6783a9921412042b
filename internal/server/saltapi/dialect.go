package saltapi

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/output"
	"example.com/drover/internal/server/httpapi"
)

const (
	tokenHeader = "X-Auth-Token"
	cookieName  = "session_id"

	jsonType, yamlType, formType = "application/json", "application/x-yaml", "application/x-www-form-urlencoded"
	// maxYAML is far below the limit on JSON, since YAML is slow to read.
	maxYAML = 1 << 20
	// notAcceptable is a code of this dialect alone.
	notAcceptable api.Code = "not_acceptable"
)

var dialect = httpapi.Dialect{Token: tokenOf, Respond: respond}

func tokenOf(r *http.Request) string {
	token := r.Header.Get(tokenHeader)
	if bearer, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		token = cmp.Or(token, bearer)
	}
	if r.URL.Path == "/events" { // a browser's EventSource can set no header
		token = cmp.Or(token, r.URL.Query().Get("token"), r.URL.Query().Get("salt_token"))
	}
	if cookie, err := r.Cookie(cookieName); err == nil {
		token = cmp.Or(token, cookie.Value)
	}
	return token
}

// answerType is empty if the client takes neither of ours.
func answerType(r *httpapi.Request) string {
	for accepted := range strings.SplitSeq(cmp.Or(r.Header.Get("Accept"), "*/*"), ",") {
		switch kind, _, _ := mime.ParseMediaType(accepted); kind { // one that is malformed is not ours
		case jsonType, "*/*", "application/*":
			return jsonType
		case yamlType:
			return yamlType
		}
	}
	return ""
}

// negotiated refuses a request whose answer could not be read, before it has any effect.
func negotiated(run func(*httpapi.Request) (any, error)) func(*httpapi.Request) (any, error) {
	return func(r *httpapi.Request) (any, error) {
		if answerType(r) == "" && r.Method+r.URL.Path != "GET/" {
			return nil, api.Errorf(notAcceptable, "the answer is %s or %s, and the header Accept names neither", jsonType, yamlType)
		}
		return run(r)
	}
}

// accepted is an answer with the status 202.
type accepted struct{ *value.Dict }

func respond(r *httpapi.Request, answer any, failure *api.Error) {
	if r.EndStream() {
		return
	}
	var text string
	status, kind := http.StatusOK, cmp.Or(answerType(r), jsonType)
	if pending, isAccepted := answer.(accepted); isAccepted {
		status, answer = http.StatusAccepted, pending.Dict
	}
	switch {
	case failure != nil:
		status, kind = statusOf(r, failure), "text/html;charset=utf-8"
		const page = "<!doctype html>\n<title>%d %s</title>\n<h2>%[1]d %[2]s</h2>\n<p>%s</p>\n"
		text = fmt.Sprintf(page, status, http.StatusText(status), html.EscapeString(failure.Message))
	case kind == yamlType:
		text, _ = output.Format("yaml", answer, output.Options{}) // whatever JSON has carried, YAML can
	default:
		text = asJSON(answer)
	}
	r.Out.Header().Set("Content-Type", kind)
	r.Out.WriteHeader(status)
	_ = httpapi.SetWriteDeadline(r.Out) // every connection of ours supports it
	_, _ = io.WriteString(r.Out, text)  // nobody is left to tell
}

func statusOf(r *httpapi.Request, failure *api.Error) int {
	switch failure.Code {
	case api.Forbidden: // Salt's clients know only this for a refusal
		return http.StatusUnauthorized
	case api.NotFound:
		return http.StatusBadRequest
	case notAcceptable:
		return http.StatusNotAcceptable
	}
	return httpapi.StatusOf(r.Out, failure)
}

func asJSON(v any) string {
	oneLine := -1
	text, _ := output.Format("json", v, output.Options{Indent: &oneLine}) // it has all come as JSON
	return strings.TrimSuffix(text, "\n")
}

func contentType(r *httpapi.Request) string {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // one that is malformed is refused as unknown
	return kind
}

// decode reads a body. Nothing in it is a template.
func decode(r *httpapi.Request, content []byte) (v any, err error) {
	switch kind := contentType(r); {
	case len(content) == 0:
		return value.NewDict(0), nil
	case kind == jsonType, kind == "text/plain":
		v, err = value.ParseJSON(string(content))
		if err != nil && kind != jsonType {
			return string(content), nil
		}
	case (kind == yamlType || kind == "text/yaml") && len(content) > maxYAML:
		return nil, api.Errorf(api.TooLarge, "YAML may have at most %d MiB: send JSON", maxYAML>>20)
	case kind == yamlType || kind == "text/yaml":
		v, err = yaml.ParseData(string(content))
	case kind == formType:
		v, err = decodeForm(string(content))
	default:
		return nil, api.Errorf(notAcceptable, "the header Content-Type must be %s, %s or %s", jsonType, yamlType, formType)
	}
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "the request's body cannot be read as %s", contentType(r)) // the reason may quote a password
	}
	return v, nil
}

func sortedKeys(fields url.Values) []string { return slices.Sorted(maps.Keys(fields)) }

func decodeForm(text string) (*value.Dict, error) {
	fields, err := url.ParseQuery(text)
	form := value.NewDict(len(fields))
	for _, name := range sortedKeys(fields) {
		form.Set(name, fields[name][0])
		if len(fields[name]) > 1 {
			form.Set(name, value.Strings(fields[name]))
		}
	}
	return form, err
}

// readCommands returns what Salt calls a lowstate: one dict, or a list of them.
func readCommands(r *httpapi.Request) (commands []*value.Dict, err error) {
	content, err := r.Content()
	if err != nil {
		return nil, err
	}
	posted, err := decode(r, content)
	if err != nil {
		return nil, err
	}
	for _, item := range listOf(posted) {
		command, isDict := item.(*value.Dict)
		if !isDict || len(commands) == maxCommands {
			return nil, api.Errorf(api.BadRequest, "the request must be a dict, or a list of up to %d", maxCommands)
		}
		commands = append(commands, command)
		if contentType(r) == formType && command.Has("arg") { // a form has no types, so its words are read as on a command line
			command.Set("arg", typed(listOf(command.Get("arg"))))
		}
	}
	return commands, nil
}

// typed gives each word without a name the type that it would have on a command line.
func typed(words []any) *value.List {
	all := value.NewList()
	for _, item := range words {
		if word, isText := item.(string); isText && !strings.Contains(word, "=") {
			item = args.Value(word)
		}
		all.Append(item)
	}
	return all
}

func listOf(v any) []any {
	if items, isList := value.Items(v); isList || v == nil {
		return items
	}
	return []any{v}
}
