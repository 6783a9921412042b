package report

import (
	"cmp"
	"slices"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/event"
)

// Format is a syntax for programs to read.
type Format string

// The formats. Programs depend on the shapes below: add to them, never rename.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// runDocument is the output of `drover run`. Hosts are in the target's order.
type runDocument struct {
	Hosts []hostRecord `json:"hosts"`
	// Summary counts the hosts under each outcome, with none left out.
	Summary *value.Dict `json:"summary"`
}

// playDocument is the output of `drover play`. A play has an entry per batch.
type playDocument struct {
	Plays []*playRecord `json:"plays"`
	Recap []event.Tally `json:"recap"`
	Stats *value.Dict   `json:"stats,omitempty"`
}

type playRecord struct {
	Name  string         `json:"name"`
	Hosts []string       `json:"hosts"`
	Tasks []*taskResults `json:"tasks"`
}

type taskRecord struct {
	Name    string `json:"name"`
	Module  string `json:"module"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Handler bool   `json:"handler,omitempty"`
}

type taskResults struct {
	Task  taskRecord   `json:"task"`
	Hosts []hostRecord `json:"hosts"`
	order []string
}

type hostRecord struct {
	Host    string `json:"host"`
	Outcome string `json:"outcome"`
	// Code says why a host gave no answer.
	Code     string      `json:"code,omitempty"`
	Delegate string      `json:"delegate,omitempty"`
	Ignored  bool        `json:"ignored,omitempty"`
	Seconds  float64     `json:"seconds"`
	Result   *value.Dict `json:"result"`
}

func newTaskRecord(t *event.Task) taskRecord {
	return taskRecord{Name: t.Name, Module: t.Module, File: t.At.File, Line: t.At.Line, Handler: t.Handler}
}

func newHostRecord(r *event.Result) hostRecord {
	return hostRecord{
		Host: r.Host, Outcome: string(r.Outcome), Code: r.Code, Delegate: r.Delegate, Ignored: r.Ignored,
		Seconds: float64(r.Duration.Milliseconds()) / 1000, Result: r.Data,
	}
}

// history gathers a run into a playDocument. A lone call is a play without a name.
type history struct {
	playDocument
	tasks map[*event.Task]*taskResults
}

func (h *history) Event(e event.Event) {
	switch e := e.(type) {
	case event.PlayStarted:
		h.Plays = append(h.Plays, &playRecord{Name: e.Name, Hosts: e.Hosts})
	case event.TaskStarted:
		task := h.task(e.Task)
		task.order = append(task.order, e.Hosts...)
	case event.HostDone:
		task := h.task(e.Task)
		task.Hosts = append(task.Hosts, newHostRecord(e.Result))
	case event.Recap:
		h.Recap, h.Stats = e.Tallies, e.Stats
	}
}

func (h *history) task(t *event.Task) *taskResults {
	if task, found := h.tasks[t]; found {
		return task
	}
	if h.tasks == nil {
		h.tasks = map[*event.Task]*taskResults{}
	}
	if len(h.Plays) == 0 {
		h.Plays = append(h.Plays, &playRecord{})
	}
	play := h.Plays[len(h.Plays)-1]
	task := &taskResults{Task: newTaskRecord(t)}
	play.Tasks = append(play.Tasks, task)
	h.tasks[t] = task
	return task
}

// sort puts hosts in the order they were named, which unlike that of their
// answers is the same from run to run.
func (h *history) sort() {
	for _, task := range h.tasks {
		place := make(map[string]int, len(task.order))
		for i, host := range task.order {
			place[host] = i
		}
		slices.SortStableFunc(task.Hosts, func(a, b hostRecord) int { return cmp.Compare(place[a.Host], place[b.Host]) })
	}
}

type document struct {
	history
	console *Console
	format  Format
	shape   func(playDocument) any
}

// PlayDocument writes every result of a playbook as one document, at the end.
func PlayDocument(console *Console, format Format) Report {
	return &document{console: console, format: format, shape: func(d playDocument) any { return d }}
}

// RunDocument writes every result of one call as one document, at the end.
func RunDocument(console *Console, format Format) Report {
	return &document{console: console, format: format, shape: func(d playDocument) any {
		run := runDocument{Summary: value.NewDict(0)}
		for _, play := range d.Plays {
			for _, task := range play.Tasks {
				run.Hosts = append(run.Hosts, task.Hosts...)
			}
		}
		counts := map[event.Outcome]int64{}
		for _, host := range run.Hosts {
			counts[event.Outcome(host.Outcome)]++
		}
		for _, outcome := range outcomeOrder() {
			run.Summary.Set(string(outcome), counts[outcome])
		}
		return run
	}}
}

func (d *document) Close() error {
	d.sort()
	return d.console.Encode(d.format, d.shape(d.playDocument))
}

// Encode writes a Go value, converted by value.From, as one document.
func (c *Console) Encode(format Format, v any) error {
	data := value.From(v)
	if format == JSON {
		out, err := value.JSONStyle{Multiline: true, Indent: "  ", KeySeparator: ": "}.Append(nil, data)
		c.Print(ended(string(out)))
		return err
	}
	text, err := yaml.Style{Width: -1, Binary: true}.Dump(data)
	if err == nil && printable.Text(text) != text {
		text, err = yaml.Style{Width: -1, Binary: true, ASCII: true}.Dump(data) // our escapes would change its meaning
	}
	c.Print(text)
	return err
}

// DocumentFormat returns the format of --output for a command that writes a single value, where jsonl is the same as json.
func DocumentFormat(output string) Format {
	if output == cmdline.JSONLines {
		return JSON
	}
	return Format(output)
}
