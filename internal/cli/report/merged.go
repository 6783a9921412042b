package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

// outcomeOrder puts last what most needs to stay on the screen.
func outcomeOrder() []event.Outcome {
	return []event.Outcome{event.OK, event.Changed, event.Skipped, event.Unreachable, event.Unknown, event.Failed}
}

type merged struct {
	console  *Console
	options  Options
	started  time.Time
	place    map[string]int // of each host in the target
	streamed map[string]bool
	groups   map[string]*group // by how they look
}

// group is hosts whose results look the same.
type group struct {
	outcome event.Outcome
	remark  string
	body    []span
	hosts   []string
}

// Merged is the output of `drover run`: once every host has answered, each
// distinct result under the folded names of its hosts, and then a summary.
func Merged(console *Console, options Options) Report {
	return &merged{
		console: console, options: options, started: time.Now(),
		place: map[string]int{}, streamed: map[string]bool{}, groups: map[string]*group{},
	}
}

func (m *merged) Event(e event.Event) {
	switch e := e.(type) {
	case event.TaskStarted:
		for _, host := range e.Hosts {
			m.place[host] = len(m.place)
		}
	case event.Output:
		m.streamed[e.Host] = true
	case event.HostDone:
		g := m.describe(e.Result)
		var look strings.Builder
		look.WriteString(string(g.outcome) + g.remark)
		for _, s := range g.body {
			look.WriteString("\x00" + string(s.color) + "\x00" + s.text)
		}
		if same, found := m.groups[look.String()]; found {
			g = same
		}
		g.hosts = append(g.hosts, e.Result.Host)
		m.groups[look.String()] = g
	}
}

func (m *merged) describe(r *event.Result) *group {
	g := &group{outcome: r.Outcome}
	data := without(r.Data, "changed", "failed", "skipped", "unreachable", "invocation", "exception", "diff", "warnings", "deprecations")
	for _, name := range []string{"rc", "retcode"} {
		if value.Truthy(data.Get(name)) {
			g.remark = "exit " + field(data, name)
		}
	}
	switch {
	case job.AppliesStates(r.Module) && data.Has("return"):
		g.body, g.remark = m.states(r), ""
	case m.options.Verbosity > 0:
		g.body = []span{{plain, tidy(data)}}
	case data.Has("return"), data.Has("stdout") && (isCommand(r) || r.Module == "script"):
		g.body = m.output(r)
	default:
		g.body = fields(r, data)
	}
	g.body = append(g.body, m.options.diffs(r)...)
	return g
}

// output shows what a command wrote or one of Salt's functions returned.
func (m *merged) output(r *event.Result) []span {
	var body []span
	if returned, found := r.Data.Field("return"); found {
		if _, isText := returned.(string); (!isText || !m.streamed[r.Host]) && (returned != nil || r.Outcome.Succeeded()) {
			body = []span{{plain, tidy(returned)}}
		}
	} else if !m.streamed[r.Host] {
		body = []span{{plain, ended(field(r.Data, "stdout"))}, {faint, ended(field(r.Data, "stderr"))}}
	}
	// The heading has the exit code, so a message that only repeats it is noise.
	if msg := field(r.Data, "msg"); !r.Outcome.Succeeded() && !strings.Contains(msg, "non-zero return code") {
		body = append(body, span{colorOf(r.Outcome), ended(msg)})
	}
	return body
}

// fields shows a result as its message and then the rest, less what differs
// from run to run or repeats something else.
func fields(r *event.Result, data *value.Dict) []span {
	if data.Has("delta") {
		data = without(data, "start", "end", "delta")
	}
	if r.Outcome.Succeeded() && data.Has("checksum") {
		data = without(data, "md5sum", "remote_md5sum", "remote_checksum")
	}
	if data.Has("owner") {
		data = without(data, "uid", "gid")
	}
	data = without(data, "stdout_lines", "stderr_lines")
	var body []span
	if msg, isText := data.Get("msg").(string); isText {
		data.Delete("msg")
		body = append(body, span{plain, ended(msg)})
		if isBad(r) {
			body[0].color = colorOf(r.Outcome)
		}
	}
	if data.Len() > 0 {
		body = append(body, span{plain, tidy(data)})
	}
	return body
}

// tidy writes text as it is, and anything else as YAML.
func tidy(v any) string {
	if text, isText := v.(string); isText {
		return ended(text)
	}
	return strings.TrimSuffix(dumpYAML(yaml.Style{Width: -1, LiteralLines: true}, v), "\n...\n")
}

func (m *merged) Close() error {
	if len(m.groups) == 0 {
		return nil
	}
	byPlace := func(a, b string) int { return cmp.Compare(m.place[a], m.place[b]) }
	for _, g := range m.groups {
		slices.SortFunc(g.hosts, byPlace)
	}
	order := outcomeOrder()
	groups := slices.SortedFunc(maps.Values(m.groups), func(a, b *group) int {
		return cmp.Or(slices.Index(order, a.outcome)-slices.Index(order, b.outcome), byPlace(a.hosts[0], b.hosts[0]))
	})
	if len(m.streamed) > 0 {
		m.console.Print("\n")
	}
	hosts := map[event.Outcome][]string{}
	for _, g := range groups {
		m.console.print(stdout, g.spans()...)
		hosts[g.outcome] = append(hosts[g.outcome], g.hosts...)
	}
	slices.SortFunc(hosts[event.Unknown], byPlace)
	m.console.print(stdout, summary(hosts, time.Since(m.started))...)
	return nil
}

func (g *group) spans() []span {
	spans := []span{{bold, job.Fold(g.hosts)}}
	if len(g.hosts) > 1 {
		spans = append(spans, span{faint, " (" + strconv.Itoa(len(g.hosts)) + ")"})
	}
	status := string(g.outcome)
	if g.remark != "" {
		status += ", " + g.remark
	}
	spans = append(spans, span{plain, "  "}, span{colorOf(g.outcome), status + "\n"})
	for _, s := range g.body {
		if s.text != "\n" {
			spans = append(spans, span{s.color, indent(ended(s.text), "  ")})
		}
	}
	return spans
}

func summary(hosts map[event.Outcome][]string, elapsed time.Duration) []span {
	var counts []span
	total, separator := 0, ": "
	for _, outcome := range outcomeOrder() {
		if len(hosts[outcome]) == 0 {
			continue
		}
		count := fmt.Sprintf("%d %s", len(hosts[outcome]), outcome)
		if outcome == event.Unknown {
			count += " (may have run on " + job.Fold(hosts[outcome]) + ")"
		}
		counts = append(counts, span{plain, separator}, span{colorOf(outcome), count})
		total, separator = total+len(hosts[outcome]), ", "
	}
	return slices.Concat([]span{{plain, "\n" + countHosts(total)}}, counts, []span{{faint, " in " + formatDuration(elapsed) + "\n"}})
}
