package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Minimal is the output of the ansible command.
func Minimal(console *Console, options Options) Report {
	return immediate(func(e event.Event) {
		done, ok := e.(event.HostDone)
		if !ok || done.Result.Module == "meta" && done.Result.Outcome.Succeeded() {
			return
		}
		r := done.Result
		var text string
		switch {
		case r.Outcome == event.Skipped:
			text = "SKIPPED"
		case isCommand(r) && !r.Outcome.Lost():
			text = commandHeading(r) + " >>\n" + field(r.Data, "stdout") + field(r.Data, "stderr") + field(r.Data, "msg") + "\n"
		default:
			text = caption(r.Outcome) + " => " + options.dump(r, true)
		}
		console.print(stdout, append(options.diffs(r), span{colorOf(r.Outcome), ended(r.Host + " | " + text)})...)
	})
}

// OneLine is the output of `ansible -o`.
func OneLine(console *Console, options Options) Report {
	escape := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace
	return immediate(func(e event.Event) {
		done, ok := e.(event.HostDone)
		if !ok {
			return
		}
		r := done.Result
		var text string
		switch {
		case r.Outcome == event.Skipped:
			text = "SKIPPED"
		case r.Outcome.Lost():
			text = caption(r.Outcome) + ": " + escape(field(r.Data, "msg"))
		case isCommand(r):
			text = commandHeading(r) + " | (stdout) " + escape(field(r.Data, "stdout"))
			if errors := field(r.Data, "stderr"); errors != "" {
				text += " (stderr) " + escape(errors)
			}
			if r.Outcome == event.Failed { // only the whole result says why
				text += "\n" + r.Host + " | " + caption(r.Outcome) + " => " + options.compact(r)
			}
		case r.ShowData:
			data := options.shown(r)
			data.Set("changed", value.Truthy(r.Data.Get("changed")))
			text = caption(r.Outcome) + " => " + strings.ReplaceAll(ansibleJSON(data, true), "\n", "")
		default:
			text = caption(r.Outcome) + " => " + options.compact(r)
		}
		console.line(colorOf(r.Outcome), r.Host+" | "+text)
	})
}

func (o Options) compact(r *event.Result) string {
	return dumpJSON(value.JSONStyle{KeySeparator: ": ", SortKeys: true}, o.shown(r))
}

func caption(outcome event.Outcome) string {
	switch outcome {
	case event.OK:
		return "SUCCESS"
	case event.Changed:
		return "CHANGED"
	case event.Failed:
		return "FAILED!"
	default:
		return "UNREACHABLE!"
	}
}

func commandHeading(r *event.Result) string {
	return strings.TrimSuffix(caption(r.Outcome), "!") + " | rc=" + cmp.Or(field(r.Data, "rc"), "-1")
}

type tree struct {
	root    *os.Root
	options Options
	err     error
}

// Tree writes each host's result as JSON to a file of its name in dir, as
// `ansible -t` does.
func Tree(dir string, options Options) (Report, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &tree{root: root, options: options}, err
}

func (t *tree) Event(e event.Event) {
	done, ok := e.(event.HostDone)
	if !ok || done.Result.Outcome == event.Skipped {
		return
	}
	text := ansibleJSON(t.options.shown(done.Result), done.Result.ShowData)
	if err := t.root.WriteFile(done.Result.Host, []byte(text), 0o666); err != nil && t.err == nil {
		t.err = fmt.Errorf("cannot write %s: %w", filepath.Join(t.root.Name(), done.Result.Host), err)
	}
}

func (t *tree) Close() error { return cmp.Or(t.err, t.root.Close()) }
