package report

import (
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

func result(task *event.Task, host string, outcome event.Outcome, fields ...any) *event.Result {
	data := value.DictOf("changed", outcome == event.Changed)
	data.Update(value.DictOf(fields...))
	return &event.Result{Host: host, Module: task.Module, Outcome: outcome, Data: data, Duration: 250 * time.Millisecond}
}

func run(task *event.Task, hosts []string, results ...*event.Result) []event.Event {
	events := []event.Event{event.TaskStarted{Task: task, Hosts: hosts}}
	for _, r := range results {
		events = append(events, event.HostDone{Task: task, Result: r})
	}
	return events
}

// commandRun has every outcome that a command can, in no particular order.
func commandRun() []event.Event {
	task := &event.Task{Name: "command", Module: "command"}
	ran := func(host, stdout string) *event.Result {
		return result(task, host, event.Changed, "rc", 0, "stdout", stdout, "stderr", "")
	}
	lost := func(host string, outcome event.Outcome, msg string) *event.Result {
		r := result(task, host, outcome, "unreachable", true, "msg", msg)
		r.Code = string(outcome)
		return r
	}
	return run(task, []string{"web01", "web02", "web03", "web04", "db1", "db2", "db3", "mail"},
		result(task, "db1", event.Failed, "rc", 3, "stdout", "half", "stderr", "no space", "msg", "non-zero return code"),
		ran("web04", "up\n\nand well"), ran("web01", "up\n\nand well"), ran("web03", "\x1b[2Jcleared\xff"), ran("web02", "up\n\nand well"),
		lost("db3", event.Unknown, "the connection was lost"), lost("db2", event.Unreachable, "connection refused"),
		result(task, "mail", event.Skipped, "msg", "Command would have run if not in check mode"))
}

func copyRun() []event.Event {
	task := &event.Task{Name: "copy", Module: "copy"}
	changed := func(host string, diff ...any) *event.Result {
		r := result(task, host, event.Changed, "dest", "/etc/motd", "diff", value.DictOf(diff...), "warnings", value.NewList("said once"))
		r.ShowDiff = true
		return r
	}
	return run(task, []string{"web1", "web2", "web3"},
		result(task, "web3", event.OK, "dest", "/etc/motd", "checksum", "f572", "md5sum", "b194", "owner", "root", "uid", 0),
		changed("web2", "dst_binary", 1),
		changed("web1", "before", "same\nold\r\n", "after", "same\nnew", "before_header", "/etc/motd"))
}

func streamedRun() []event.Event {
	task := &event.Task{Name: "shell", Module: "shell"}
	events := run(task, []string{"web1", "db"},
		result(task, "web1", event.Changed, "rc", 0, "stdout", "out"), result(task, "db", event.Failed, "rc", 1, "stdout", "", "stderr", "err"))
	return append([]event.Event{
		events[0], event.Output{Task: task, Host: "web1", Line: "out"}, event.Output{Task: task, Host: "db", Line: "err", Stderr: true},
	}, events[1:]...)
}

func playRun() []event.Event {
	hosts := []string{"web1", "web2"}
	at := func(line int) value.Position { return value.Position{File: "site.yml", Line: line} }
	loop := &event.Task{Name: "app : Make folders", Module: "file", At: at(4)}
	wait := &event.Task{Name: "Wait", Module: "command", At: at(8)}
	handler := &event.Task{Name: "Tell", Module: "debug", At: at(15), Handler: true}

	item := result(loop, "web1", event.Changed)
	item.Label = "logs"
	looped := result(loop, "web1", event.Changed)
	looped.Items = []*event.Result{item}
	ignored := result(wait, "web1", event.Failed, "msg", "not yet")
	ignored.Ignored, ignored.Delegate, ignored.Duration = true, "gate", 61*time.Second
	told := result(handler, "web1", event.OK, "msg", "done")
	told.ShowData = true

	return []event.Event{
		event.PlayStarted{Name: "Nobody"}, event.NoHostsMatched{},
		event.PlayStarted{Name: "Site", Hosts: hosts},
		event.Included{Name: "app", Hosts: hosts},
		event.TaskStarted{Task: loop, Hosts: hosts},
		event.ItemDone{Task: loop, Result: item}, event.HostDone{Task: loop, Result: looped},
		event.HostDone{Task: loop, Result: result(loop, "web2", event.Skipped, "skip_reason", "Conditional result was False")},
		event.TaskStarted{Task: wait, Hosts: hosts},
		event.Retrying{Task: wait, Host: "web1", Left: 1}, event.Polled{Task: wait, Host: "web2", Job: "j1.2"},
		event.HostDone{Task: wait, Result: ignored},
		event.HostDone{Task: wait, Result: result(wait, "web2", event.Failed, "msg", "<broken> & gone")},
		event.Warning{Text: "take care"},
		event.TaskStarted{Task: handler, Hosts: hosts[:1]}, event.HostDone{Task: handler, Result: told},
		event.Recap{Tallies: []event.Tally{{Host: "web1", OK: 3, Changed: 1, Ignored: 1}, {Host: "web2", Failed: 1, Skipped: 1}}},
	}
}
