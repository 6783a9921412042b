package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// bannerWidth is the least width of a banner, and its width without a terminal.
const bannerWidth = 80

type playbook struct {
	console *Console
	options Options
	// busy holds the hosts that have started a task and not finished it.
	busy map[string]bool
	// heading is the task whose banner is the last one shown.
	heading event.Task
	// located is the last task whose place was shown for a failure.
	located *event.Task
	polled  map[string]string // the job that each host is being asked about
}

// Playbook is the output of ansible-playbook, which scripts search.
func Playbook(console *Console, options Options) Report {
	p := &playbook{console: console, options: options, busy: map[string]bool{}, polled: map[string]string{}}
	return immediate(p.event)
}

func (p *playbook) event(e event.Event) {
	switch e := e.(type) {
	case event.PlayStarted:
		clear(p.busy)
		p.heading = event.Task{}
		p.console.banner(strings.TrimSuffix("PLAY ["+strings.TrimSpace(e.Name)+"]", " []"))
	case event.TaskStarted:
		p.taskStarted(e)
	case event.Output:
		p.head(e.Task)
	case event.Retrying:
		p.head(e.Task)
		p.console.line(gray, fmt.Sprintf("FAILED - RETRYING: [%s]: %s (%d retries left).", e.Host, e.Task.Name, e.Left))
	case event.Polled:
		p.polled[e.Host] = e.Job
		p.console.line(gray, fmt.Sprintf("ASYNC POLL on %s: jid=%s started=True finished=False", e.Host, e.Job))
	case event.ItemDone:
		p.itemDone(e.Task, e.Result)
	case event.HostDone:
		delete(p.busy, e.Result.Host)
		p.hostDone(e.Task, e.Result)
	case event.Included:
		text := "included: " + e.Name + " for " + strings.Join(e.Hosts, ", ")
		if e.HasLabel {
			text += " => (item=" + value.Str(e.Label) + ")"
		}
		p.console.line(cyan, text)
	case event.NoHostsMatched:
		p.console.line(cyan, "skipping: no hosts matched")
	case event.NoHostsLeft:
		p.console.banner("NO MORE HOSTS LEFT")
	case event.Recap:
		p.console.recap(e.Tallies)
		if p.options.CustomStats {
			p.console.customStats(e.Stats)
		}
	}
}

func (c *Console) banner(title string) {
	width := bannerWidth
	if c.IsTerminal() {
		width = max(width, c.streams.Width())
	}
	c.Print("\n" + title + " " + strings.Repeat("*", max(3, width-1-utf8.RuneCountInString(title))) + "\n")
}

// taskStarted shows the banner now, unless the results may all be hidden or
// other hosts are at other tasks. Then the first result shows it.
func (p *playbook) taskStarted(e event.TaskStarted) {
	for _, host := range e.Hosts {
		delete(p.busy, host)
	}
	if len(p.busy) == 0 {
		p.heading = event.Task{}
		if !p.options.HideOK && !p.options.HideSkipped {
			p.head(e.Task)
		}
	}
	for _, host := range e.Hosts {
		p.busy[host] = true
	}
}

func (p *playbook) head(task *event.Task) {
	if p.heading == *task {
		return
	}
	p.heading = *task
	kind := "TASK"
	if task.Handler {
		kind = "RUNNING HANDLER"
	}
	p.console.banner(kind + " [" + strings.TrimSpace(task.Name) + "]")
	if p.options.Verbosity >= 2 && task.At.File != "" {
		p.console.line(gray, "task path: "+task.At.String())
	}
}

// hides reports whether r gets no line. Includes and meta have events of their own.
func (p *playbook) hides(r *event.Result) bool {
	switch r.Module {
	case "include", "include_tasks", "include_role", "meta":
		if r.Outcome.Succeeded() {
			return true
		}
	}
	return r.Outcome == event.OK && p.options.HideOK || r.Outcome == event.Skipped && p.options.HideSkipped
}

func (p *playbook) itemDone(task *event.Task, r *event.Result) {
	if p.hides(r) {
		return
	}
	p.head(task)
	p.jobEnded(r)
	item := "(item=" + value.Str(r.Label) + ")"
	switch {
	case isBad(r):
		p.failure(red, "failed: "+hostLabel(r)+" "+item+" => "+p.options.dump(r, false))
	case r.Outcome == event.Skipped:
		p.success(r, "skipping: ["+r.Host+"] => "+item+" "+whySkipped(r))
	default:
		p.success(r, string(r.Outcome)+": "+hostLabel(r)+" => "+item)
	}
}

func (p *playbook) hostDone(task *event.Task, r *event.Result) {
	if p.hides(r) || r.Items != nil && r.Outcome.Succeeded() {
		return
	}
	p.head(task)
	p.jobEnded(r)
	switch {
	case r.Outcome == event.Skipped:
		p.success(r, strings.TrimSpace("skipping: ["+r.Host+"] "+whySkipped(r)))
	case r.Outcome.Succeeded():
		p.success(r, string(r.Outcome)+": "+hostLabel(r))
	default:
		p.locate(task, r)
		if r.Items == nil || r.Outcome.Lost() {
			p.failure(colorOf(r.Outcome), "fatal: "+hostLabel(r)+": "+caption(r.Outcome)+" => "+p.options.dump(r, false))
		}
		if r.Ignored {
			p.console.line(cyan, "...ignoring")
		}
	}
}

func whySkipped(r *event.Result) string {
	if r.Resumed == event.Replayed {
		return "(finished earlier)"
	}
	return ""
}

func (p *playbook) jobEnded(r *event.Result) {
	job, found := p.polled[r.Host]
	if !found {
		return
	}
	delete(p.polled, r.Host)
	verdict := "OK"
	if isBad(r) {
		verdict = "FAILED"
	}
	p.console.line(gray, "ASYNC "+verdict+" on "+r.Host+": jid="+job)
}

// locate says, once for a task, where to look for what has failed.
func (p *playbook) locate(task *event.Task, r *event.Result) {
	if r.Outcome != event.Failed || r.Ignored || p.located == task || task.At.File == "" {
		return
	}
	p.located = task
	reason, _, _ := strings.Cut(strings.TrimPrefix(field(r.Data, "msg"), "Task failed: "), "\n")
	p.failure(red, strings.TrimSuffix("[ERROR]: Task failed: "+reason, ": ")+"\nOrigin: "+task.At.String())
}

func (p *playbook) success(r *event.Result, text string) {
	gathered := r.Module == "gather_facts" || r.Module == "setup"
	if r.ShowData && r.Outcome.Succeeded() || p.options.Verbosity > 0 && !gathered {
		text += " => " + p.options.dump(r, false)
	}
	p.console.print(stdout, append(p.options.diffs(r), span{colorOf(r.Outcome), ended(text)})...)
}

func (p *playbook) failure(tint color, text string) {
	to := stdout
	if p.options.FailuresToStderr {
		to = stderr
	}
	p.console.print(to, span{tint, ended(text)})
}

func hostLabel(r *event.Result) string {
	if r.Delegate != "" && r.Delegate != r.Host {
		return "[" + r.Host + " -> " + r.Delegate + "]"
	}
	return "[" + r.Host + "]"
}
