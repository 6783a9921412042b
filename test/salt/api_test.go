package salt

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
)

// exchange is a request to salt-api, by itself or by pepper, with its answer.
type exchange struct {
	Name              string
	Request, Response struct {
		Method, Path, Body string
		Headers            map[string]string
		JSON               json.RawMessage
		Status             int
	}
}

const apiSettings = `
rest_cherrypy: {host: 127.0.0.1, port: 0, disable_ssl: true}
external_auth:
  file:
    ^filename: users
    ^filetype: htpasswd
    alice: ['.*', '@jobs', '@runner', '@wheel']
    bob: [{'web*': ['test.*']}]
`

// otherStatus are the requests to which Salt answers 500.
var otherStatus = map[string]int{"runner/unknown": 400, "bad/no-fun": 400}

// ownHosts is the answer to a target that Salt refuses, since it also matches hosts that the user may not see.
const ownHosts = `{"return": [{"web1": true, "web10": true, "web2": true}]}`

// otherwise turns a part of Salt's answer into ours.
var otherwise = strings.NewReplacer(
	`"ssh", `, "", // `drover run` does that
	`["master.pem", "master.pub"]`, "[]", // the server has no such files
	`"StartTime": "2020, Jan 01 00:00:00.000000", `, "", // of a job that never was
)

var (
	recordedToken = regexp.MustCompile(`\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b`)
	varying       = regexp.MustCompile(`"(token|expire|start)": [^,}]+|(?:[0-9a-f]{2}:){31}[0-9a-f]{2}`)
)

// replayer stands our tokens and job ids in for the recorded ones.
type replayer struct {
	*fleet
	ours map[string]string
}

func (p *replayer) translate(text string) string {
	swap := func(recorded string) string {
		if ours, known := p.ours[recorded]; known {
			return ours
		}
		return recorded
	}
	return jobID.ReplaceAllStringFunc(recordedToken.ReplaceAllStringFunc(text, swap), swap)
}

func (p *replayer) send(t *testing.T, e *exchange) *http.Response {
	request := servertest.Must(http.NewRequestWithContext(p.T.Context(), e.Request.Method, p.Server.WebURL+p.translate(e.Request.Path),
		strings.NewReader(p.translate(e.Request.Body+string(e.Request.JSON)))))(t)
	for name, text := range e.Request.Headers {
		request.Header.Set(name, p.translate(text))
	}
	return servertest.Must(http.DefaultClient.Do(request))(t)
}

func (p *replayer) learn(recorded, got string) {
	if token := regexp.MustCompile(`"token": "([^"]+)"`); token.MatchString(recorded) && token.MatchString(got) {
		p.ours[token.FindStringSubmatch(recorded)[1]] = token.FindStringSubmatch(got)[1]
	}
	if id := jobID.FindString(got); strings.Contains(recorded, `"minions": [`) && strings.Contains(recorded, `{"jid"`) {
		p.ours[jobID.FindString(recorded)] = id
		p.Wait(&api.Started{Job: job.Job{Request: job.Request{ID: id}}})
	}
}

// steadyJSON leaves out what differs from one run to the next.
func steadyJSON(t *testing.T, text string) (v any) {
	text = varying.ReplaceAllStringFunc(when.ReplaceAllString(jobID.ReplaceAllString(text, "JID"), "TIME"), func(found string) string {
		if name, _, isField := strings.Cut(found, `": `); isField {
			return name + `": 0`
		}
		return "FINGERPRINT"
	})
	servertest.Must(0, json.Unmarshal([]byte(text), &v))(t)
	return v
}

func (p *replayer) compare(t *testing.T, e *exchange, got string) {
	wanted, ours := steadyJSON(t, otherwise.Replace(string(e.Response.JSON))), steadyJSON(t, got)
	first := func(v any) map[string]any { return v.(map[string]any)["return"].([]any)[0].(map[string]any) }
	switch e.Name {
	case "local_subset": // which two is chance
		wanted, ours = len(first(wanted)), len(first(ours))
	case "jobs": // the recording is cut short, and with their ids blanked only its last is left
		wanted, ours = first(wanted)["JID"], first(ours)["JID"]
	case "minions", "minions/one": // only some grains were recorded
		for host, grains := range first(wanted) {
			for name, v := range grains.(map[string]any) {
				if have := first(ours)[host].(map[string]any)[name]; name != "<other grains>" && name != "kernel" && !cmp.Equal(v, have) {
					t.Errorf("%s: %s of %s is %v, not %v", e.Name, name, host, have, v)
				}
			}
		}
		wanted, ours = len(first(wanted)), len(first(ours))
	}
	byArrival := cmp.FilterValues(func(_, _ any) bool { return strings.Contains(e.Name, "batch") }, cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) }))
	if diff := cmp.Diff(wanted, ours, byArrival); diff != "" {
		t.Errorf("%s (-Salt +Drover):\n%s", e.Name, diff)
	}
}

// compareEvents reads as many events as were recorded. Each must have Salt's tag and fields, in Salt's framing.
func compareEvents(t *testing.T, recorded string, stream io.Reader) {
	lines := bufio.NewScanner(stream)
	for wanted := range strings.Lines(recorded) {
		if !lines.Scan() {
			t.Fatalf("the events end before %q", wanted)
		}
		wanted, got := strings.TrimSpace(wanted), lines.Text()
		if data, isData := strings.CutPrefix(wanted, "data: "); isData {
			withoutHeaders := regexp.MustCompile(`"headers": \{[^}]*\}, `)
			if diff := cmp.Diff(steadyJSON(t, withoutHeaders.ReplaceAllString(data, "")), steadyJSON(t, withoutHeaders.ReplaceAllString(strings.TrimPrefix(got, "data: "), ""))); diff != "" {
				t.Errorf("an event (-Salt +Drover):\n%s", diff)
			}
		} else if jobID.ReplaceAllString(got, "JID") != jobID.ReplaceAllString(wanted, "JID") {
			t.Errorf("got the line %q, want %q", got, wanted)
		}
	}
}

func TestSaltAPIAsRecorded(t *testing.T) {
	hash := string(servertest.Must(bcrypt.GenerateFromPassword([]byte("<password>"), bcrypt.MinCost))(t))
	p := &replayer{newFleetWith(t, apiSettings, []string{"users", "alice:" + hash + "\nbob:" + hash + "\nnoperm:" + hash}), map[string]string{}}
	var all []*exchange
	for line := range strings.Lines(testdata(t, "api.jsonl")) {
		all = append(all, new(exchange))
		servertest.Must(0, json.Unmarshal([]byte(line), all[len(all)-1]))(t)
	}
	// A stream was recorded once it had ended, and opened before what it tells of.
	opens, streams := map[string]string{"events/trigger": "events", "hook/again": "events/query-token"}, map[string]*http.Response{}
	p.Await("the events of joining are over", p.settledPresence)
	for _, e := range all {
		if e.Name == "acl/denied-target" {
			e.Response.Status, e.Response.Headers, e.Response.JSON = http.StatusOK, nil, json.RawMessage(ownHosts)
		}
		if name := opens[e.Name]; name != "" {
			streams[name] = p.send(t, all[slices.IndexFunc(all, func(e *exchange) bool { return e.Name == name })])
		}
		response := streams[e.Name]
		if response == nil {
			response = p.send(t, e)
		}
		wantedStatus, isOther := otherStatus[e.Name]
		if !isOther {
			wantedStatus = e.Response.Status
		}
		wantedType, gotType := e.Response.Headers["Content-Type"], response.Header.Get("Content-Type")
		switch {
		case response.StatusCode != wantedStatus || !isOther && wantedType != "" && gotType != wantedType:
			t.Errorf("%s: got %d %s, want %d %s: %s", e.Name, response.StatusCode, gotType, wantedStatus, wantedType, servertest.Must(io.ReadAll(response.Body))(t))
		case wantedStatus >= 300:
		case streams[e.Name] != nil:
			compareEvents(t, e.Response.Body, response.Body)
		case e.Response.JSON == nil:
			got := strings.SplitAfter(strings.ReplaceAll(string(servertest.Must(io.ReadAll(response.Body))(t)), "- ", "  "), "\n")
			if wanted := strings.SplitAfter(strings.ReplaceAll(e.Response.Body, "- ", "  "), "\n"); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(wanted))) {
				t.Errorf("%s: got %q, want %q", e.Name, got, wanted)
			}
		default:
			got := string(servertest.Must(io.ReadAll(response.Body))(t))
			p.learn(string(e.Response.JSON), got)
			p.compare(t, e, got)
		}
		response.Body.Close()
	}
}

// settledPresence reports whether the last event of presence has every host.
func (f *fleet) settledPresence() (settled bool) {
	for e, err := range f.Client.Events(f.T.Context(), api.EventQuery{Tag: "salt/presence/present", After: "0-0", NoFollow: true}) {
		settled = len(texts(servertest.Must(e, err)(f.T).Data.Get("present"))) == len(f.agents)
	}
	return settled
}
