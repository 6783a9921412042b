package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

const recapHostWidth = 26

func (c *Console) recap(tallies []event.Tally) {
	c.banner("PLAY RECAP")
	for _, t := range tallies {
		tint := green
		if t.Failed > 0 || t.Unreachable > 0 {
			tint = red
		} else if t.Changed > 0 {
			tint = yellow
		}
		c.print(stdout, span{tint, t.Host}, span{plain, padRight(t.Host, recapHostWidth)[len(t.Host):] + " :"},
			counter("ok", t.OK, green), counter("changed", t.Changed, yellow),
			counter("unreachable", t.Unreachable, brightRed), counter("failed", t.Failed, red),
			counter("skipped", t.Skipped, cyan), counter("rescued", t.Rescued, green),
			counter("ignored", t.Ignored, purple), span{plain, "\n"})
	}
	c.Print("\n")
}

func (c *Console) customStats(stats *value.Dict) {
	if stats.Len() == 0 {
		return
	}
	c.banner("CUSTOM STATS:")
	for owner, figures := range stats.Fields() {
		if owner == event.RunStats {
			owner = "RUN"
		}
		text, _ := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", SortKeys: true}.Append(nil, figures) // they are evaluated data
		c.Print(fmt.Sprintf("\t%s: %s\n", owner, text))
	}
}

func counter(name string, n int, tint color) span {
	if n == 0 {
		tint = plain
	}
	return span{tint, fmt.Sprintf(" %s=%-4d", name, n)}
}

// timing is a task's time on its slowest host.
type timing struct {
	task     event.Task
	host     string
	duration time.Duration
}

// Slowest lists, when the recap is due, up to count tasks that took at least
// threshold on some host. It goes before Playbook, so that the recap stays last.
func Slowest(console *Console, count int, threshold time.Duration) Report {
	var timings []timing
	index := map[event.Task]int{}
	return immediate(func(e event.Event) {
		switch e := e.(type) {
		case event.HostDone:
			if e.Result.Duration < threshold {
				return
			}
			t := timing{*e.Task, e.Result.Host, e.Result.Duration}
			if i, seen := index[t.task]; !seen {
				index[t.task] = len(timings)
				timings = append(timings, t)
			} else if t.duration > timings[i].duration {
				timings[i] = t
			}
		case event.Recap:
			slices.SortStableFunc(timings, func(a, b timing) int { return cmp.Compare(b.duration, a.duration) })
			console.timings(timings[:min(count, len(timings))])
			timings = nil
			clear(index)
		}
	})
}

func (c *Console) timings(timings []timing) {
	if len(timings) > 0 {
		c.banner("SLOWEST TASKS")
	}
	for _, t := range timings {
		c.print(stdout, span{plain, fmt.Sprintf("%8s  %s", formatDuration(t.duration), t.task.Name)},
			span{faint, fmt.Sprintf("  on %s  %s\n", t.host, t.task.At)})
	}
}
