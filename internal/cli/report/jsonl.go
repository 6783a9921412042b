package report

import (
	"cmp"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// eventRecord is a line of `--output jsonl`. Event says which fields it has:
//
//	play       name, hosts
//	task       task, hosts
//	output     task, host, stream, line
//	retry      task, host, left
//	poll       task, host, job
//	item       as result, and item
//	result     task, and the fields of hostRecord
//	included   name, hosts, perhaps item
//	warning    text
//	recap      recap
//	no_hosts_matched, no_hosts_left
type eventRecord struct {
	Event  string        `json:"event"`
	Name   *string       `json:"name,omitempty"`
	Task   *taskRecord   `json:"task,omitempty"`
	Hosts  []string      `json:"hosts,omitempty"`
	Host   string        `json:"host,omitempty"`
	Stream string        `json:"stream,omitempty"`
	Line   *string       `json:"line,omitempty"`
	Left   *int          `json:"left,omitempty"`
	Job    string        `json:"job,omitempty"`
	Item   any           `json:"item,omitempty"`
	Text   string        `json:"text,omitempty"`
	Recap  []event.Tally `json:"recap,omitempty"`
	Stats  *value.Dict   `json:"stats,omitempty"`
	result *event.Result
}

type jsonLines struct {
	console *Console
	err     error
}

// JSONLines writes each event as one JSON object, as it happens.
func JSONLines(console *Console) Report { return &jsonLines{console: console} }

func (j *jsonLines) Event(e event.Event) {
	record := newEventRecord(e)
	if record.Event == "" {
		return
	}
	data, _ := value.From(record).(*value.Dict)
	if record.result != nil {
		host, _ := value.From(newHostRecord(record.result)).(*value.Dict)
		data.Update(host)
	}
	out, err := value.JSONStyle{}.Append(nil, data)
	j.err = cmp.Or(j.err, err)
	if err == nil {
		j.console.Print(string(out) + "\n")
	}
}

func (j *jsonLines) Close() error { return j.err }

func newEventRecord(e event.Event) eventRecord {
	switch e := e.(type) {
	case event.PlayStarted:
		return eventRecord{Event: "play", Name: &e.Name, Hosts: e.Hosts}
	case event.TaskStarted:
		return eventRecord{Event: "task", Task: new(newTaskRecord(e.Task)), Hosts: e.Hosts}
	case event.Output:
		record := eventRecord{Event: "output", Task: new(newTaskRecord(e.Task)), Host: e.Host, Stream: "stdout", Line: &e.Line}
		if e.Stderr {
			record.Stream = "stderr"
		}
		return record
	case event.Retrying:
		return eventRecord{Event: "retry", Task: new(newTaskRecord(e.Task)), Host: e.Host, Left: &e.Left}
	case event.Polled:
		return eventRecord{Event: "poll", Task: new(newTaskRecord(e.Task)), Host: e.Host, Job: e.Job}
	case event.ItemDone:
		return eventRecord{Event: "item", Task: new(newTaskRecord(e.Task)), Item: e.Result.Label, result: e.Result}
	case event.HostDone:
		return eventRecord{Event: "result", Task: new(newTaskRecord(e.Task)), result: e.Result}
	case event.Included:
		return eventRecord{Event: "included", Name: &e.Name, Hosts: e.Hosts, Item: e.Label}
	case event.NoHostsMatched:
		return eventRecord{Event: "no_hosts_matched"}
	case event.NoHostsLeft:
		return eventRecord{Event: "no_hosts_left"}
	case event.Warning:
		return eventRecord{Event: "warning", Text: e.Text}
	case event.Recap:
		return eventRecord{Event: "recap", Recap: e.Tallies, Stats: e.Stats}
	}
	return eventRecord{}
}
