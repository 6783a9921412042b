package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/protocol/event"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

// screen is a console's output, with standard error marked.
type screen struct{ bytes.Buffer }

type marked struct{ *screen }

func (m marked) Write(data []byte) (int, error) {
	m.WriteString(indent(string(data), "2> "))
	return len(data), nil
}

func (*screen) Close() error { return nil }

func TestGolden(t *testing.T) {
	options := Options{DiffContext: 3}
	with := func(style func(*Console, Options) Report, o Options) func(*Console, io.WriteCloser) Report {
		return func(c *Console, _ io.WriteCloser) Report { return Several{Warnings(c, true), style(c, o)} }
	}
	for name, c := range map[string]struct {
		events []event.Event
		report func(*Console, io.WriteCloser) Report
		color  bool
	}{
		"run.txt":         {events: commandRun(), report: with(Merged, options)},
		"run-color.txt":   {events: commandRun(), report: with(Merged, options), color: true},
		"run-verbose.txt": {events: commandRun(), report: with(Merged, Options{Verbosity: 1})},
		"run-copy.txt":    {events: copyRun(), report: with(Merged, options)},
		"run-stream.txt": {events: streamedRun(), report: func(c *Console, _ io.WriteCloser) Report {
			return Several{Stream(c), Merged(c, options)}
		}},
		"ansible.txt":          {events: append(commandRun(), copyRun()...), report: with(Minimal, options)},
		"ansible-one-line.txt": {events: append(commandRun(), copyRun()...), report: with(OneLine, options)},
		"run.json":             {events: copyRun(), report: func(c *Console, _ io.WriteCloser) Report { return RunDocument(c, JSON) }},
		"run.yaml":             {events: commandRun(), report: func(c *Console, _ io.WriteCloser) Report { return RunDocument(c, YAML) }},
		"play.txt": {events: playRun(), report: func(c *Console, _ io.WriteCloser) Report {
			return Several{Warnings(c, true), Slowest(c, 5, time.Second), Playbook(c, options)}
		}},
		"play-quiet.txt": {events: playRun(), report: with(Playbook, Options{HideOK: true, HideSkipped: true, FailuresToStderr: true, YAML: true})},
		"play.jsonl":     {events: playRun(), report: func(c *Console, _ io.WriteCloser) Report { return JSONLines(c) }},
		"play.xml":       {events: playRun(), report: func(_ *Console, out io.WriteCloser) Report { return JUnit(out) }},
	} {
		t.Run(name, func(t *testing.T) {
			var out screen
			synctest.Test(t, func(t *testing.T) {
				console := NewConsole(Streams{Out: &out, Err: marked{&out}, OutColor: c.color})
				report := c.report(console, &out)
				for _, e := range c.events {
					report.Event(e)
				}
				time.Sleep(1500 * time.Millisecond)
				if err := report.Close(); err != nil {
					t.Error(err)
				}
				if err := console.Flush(); err != nil {
					t.Error(err)
				}
			})
			compare(t, name, strings.ReplaceAll(out.String(), "\x1b", "␛"))
		})
	}
}

func compare(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%v (-want +got; -update accepts it):\n%s", err, diff)
	}
}

func TestProgressFitsTheTerminalAndYieldsToOutput(t *testing.T) {
	var out screen
	synctest.Test(t, func(t *testing.T) {
		console := NewConsole(Streams{Out: &out, Err: &out, Width: func() int { return 60 }})
		progress := Progress(console)
		for _, e := range commandRun()[:5] {
			progress.Event(e)
		}
		time.Sleep(progressInterval + flushDelay)
		console.Warn("in between")
		time.Sleep(2 * flushDelay)
		release := console.Hold()
		time.Sleep(10 * progressInterval) // a prompt is not drawn over
		release()
		if err := progress.Close(); err != nil {
			t.Error(err)
		}
	})
	compare(t, "progress.txt", strings.NewReplacer(eraseLine, "<erase>\n", "\x1b[?7l", "", "\x1b[?7h", "").Replace(out.String()))
}

func TestPrintableLeavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "\n", "\r", "\t", "\x1b", "\x00", "\x7f", "\u009b", "\x9b", "\xc2"})).Draw(t, "text"), "")
		if got := printable.Text(text); !utf8.ValidString(got) || strings.ContainsAny(got, "\r\x1b\x00\x7f\u009b") {
			t.Fatalf("got %q", got)
		}
		valid := strings.ToValidUTF8(text, "")
		var back string
		if err := json.Unmarshal([]byte(printable.Text(ansibleJSON(valid, false))), &back); err != nil || back != valid {
			t.Fatalf("as JSON it reads back as %q, %v", back, err)
		}
	})
}
