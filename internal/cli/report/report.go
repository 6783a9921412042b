// Package report turns a run's events into output: Drover's own, Ansible's,
// and documents for programs.
package report

import (
	"errors"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Report is one account of a run. Its methods are not called concurrently.
type Report interface {
	// Event is the report's event.Sink.
	Event(event.Event)
	// Close writes whatever had to wait for the end of the run.
	Close() error
}

// Several is reports that each get every event, in order.
type Several []Report

// Event implements Report.
func (s Several) Event(e event.Event) {
	for _, report := range s {
		report.Event(e)
	}
}

// Close implements Report.
func (s Several) Close() error {
	var errs []error
	for _, report := range s {
		errs = append(errs, report.Close())
	}
	return errors.Join(errs...)
}

// immediate is a report that keeps nothing for the end.
type immediate event.Sink

func (i immediate) Event(e event.Event) { i(e) }
func (immediate) Close() error          { return nil }

// Options are the choices that the reports for people share.
type Options struct {
	Verbosity   int
	DiffContext int
	// YAML writes results as YAML where Ansible would write JSON.
	YAML bool
	// HideOK and HideSkipped leave those results out of a playbook's output.
	HideOK, HideSkipped bool
	// FailuresToStderr sends a playbook's failures to standard error.
	FailuresToStderr bool
	// CustomStats shows those of set_stats after the recap.
	CustomStats bool
}

// Warnings writes each distinct warning to standard error, those in results too.
func Warnings(console *Console, deprecations bool) Report {
	return immediate(func(e event.Event) {
		switch e := e.(type) {
		case event.Warning:
			console.Warn(e.Text)
		case event.HostDone:
			for _, part := range e.Result.Parts() {
				warnOf(console, "[WARNING]: ", part.Data.Get("warnings"))
				if deprecations {
					warnOf(console, "[DEPRECATION WARNING]: ", part.Data.Get("deprecations"))
				}
			}
		}
	})
}

func warnOf(console *Console, prefix string, list any) {
	warnings, _ := value.Items(list)
	for _, warning := range warnings {
		if details, ok := warning.(*value.Dict); ok {
			warning = details.Get("msg")
		}
		console.warnOnce(prefix + value.Str(warning))
	}
}

// Stream writes "host | line" for each line of output, as it arrives.
func Stream(console *Console) Report {
	width := 0
	return immediate(func(e event.Event) {
		switch e := e.(type) {
		case event.TaskStarted:
			for _, host := range e.Hosts {
				width = max(width, len(host))
			}
		case event.Output:
			to, bar := stdout, span{faint, " | "}
			if e.Stderr {
				to, bar.color = stderr, red
			}
			console.print(to, span{bold, padRight(e.Host, width)}, bar, span{plain, e.Line + "\n"})
		}
	})
}
