package resume

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

func sample() *value.Dict {
	return value.DictOf("text", "{{ 1+1 }} \xff", "numbers", value.DictOf(int64(1), 2.0), "list", value.NewList("dict", nil, true), "bytes", value.Bytes("\x00"))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func optionsIn(dir string) Options {
	return Options{Dir: dir, Secrets: new(redact.Secrets), InDoubt: Stop, MayBeCommand: func(string) bool { return true }, Warn: func(string) {}}
}

// begin asks about a registered command of web1.
func begin(j *Journal, name Digest) *Ticket {
	return j.Visit(Task{Text: name, Name: name, Format1: name}, j.Trail("web1")).Begin(Call{Action: name, Effect: Command, NeedsData: true, Notify: []string{"restart"}})
}

func finish(ticket *Ticket, data *value.Dict) {
	ticket.Finish(&event.Result{Outcome: event.Changed, Data: data}, true)
}

// written returns a journal in which "first" has finished with data, and "second" has no answer.
func written(t *testing.T, data *value.Dict, killed bool) []byte {
	options := optionsIn(t.TempDir())
	options.Secrets.Add("swordfish")
	j, err := Create(options)
	must(t, err)
	finish(begin(j, "first"), data)
	begin(j, "second")
	if killed {
		must(t, j.file.Close())
	} else {
		_, err = j.Close(true, false)
		must(t, err)
	}
	content, err := os.ReadFile(options.path())
	must(t, err)
	return content
}

func opened(t *testing.T, options Options, content []byte) (*Journal, error) {
	must(t, os.WriteFile(options.path(), content, 0o600))
	j, err := Open(options)
	if err == nil {
		t.Cleanup(func() { _ = j.file.Close() })
	}
	return j, err
}

// plainText returns the records of a journal that is not sealed.
func plainText(t *testing.T, path string) (text string) {
	raw, err := os.Open(path)
	must(t, err)
	defer raw.Close()
	f := &file{File: raw}
	_, err = f.readHeader(nil)
	must(t, err)
	_, err = f.scan(func(data []byte) error { text += string(data); return nil })
	must(t, err)
	return text
}

func TestAFinishedCommandComesBackAndAnUnansweredOneIsInDoubt(t *testing.T) {
	j, err := opened(t, optionsIn(t.TempDir()), written(t, sample(), true))
	must(t, err)
	if got := begin(j, "first"); got.Verdict != Replay || got.Outcome != event.Changed || got.Owed[0] != "restart" || value.Repr(got.Data) != value.Repr(sample()) {
		t.Errorf("the first is %+v", got)
	}
	if got := begin(j, "second"); got.Verdict != InDoubt || got.Reason != reasonUnanswered {
		t.Errorf("the second is %+v", got)
	}
	if _, err := Open(j.options); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("a second run got %v", err)
	}
}

func TestAnUnansweredCommandIsInDoubtWhateverItsInputsAreNow(t *testing.T) {
	j, err := opened(t, optionsIn(t.TempDir()), written(t, sample(), true))
	must(t, err)
	if got := j.Visit(Task{Name: "second"}, j.Trail("web1")).Begin(Call{Action: "other", Effect: Command}); got.Verdict != InDoubt {
		t.Errorf("got %+v", got)
	}
}

func TestSecretAndHugeResultsAreNotKept(t *testing.T) {
	for _, stdout := range []string{"it is swordfish", strings.Repeat("swordfis", maxData/8)} {
		j, err := opened(t, optionsIn(t.TempDir()), written(t, value.DictOf("stdout", stdout), false))
		must(t, err)
		if strings.Contains(plainText(t, j.options.path()), "swordfis") {
			t.Errorf("the file holds %.20s", stdout)
		}
		if got := begin(j, "first"); got.Verdict != InDoubt || got.Reason != reasonNoData {
			t.Errorf("got %+v", got)
		}
	}
}

func TestFormat1IsMigratedWithoutItsSecrets(t *testing.T) {
	content, err := os.ReadFile(filepath.Join("testdata", "format1.journal"))
	must(t, err)
	options := optionsIn(t.TempDir())
	for range 2 { // as it was, and as it was rewritten
		j, err := opened(t, options, content)
		must(t, err)
		if got := begin(j, "task"); got.Verdict != Replay || got.Owed[0] != "restart" || value.Repr(got.Data) != value.Repr(sample()) {
			t.Errorf("got %+v", got)
		}
		if text := plainText(t, options.path()); strings.Contains(text, "secrets") {
			t.Errorf("the file holds %s", text)
		}
		_, err = j.Close(true, false)
		must(t, err)
		content, err = os.ReadFile(options.path())
		must(t, err)
	}
	if options.Secrets.Text("swordfish") == "swordfish" {
		t.Error("a secret of the earlier run is not hidden")
	}
}

func TestAJournalCutInARecordIsContinuedOnlyOnRequest(t *testing.T) {
	content, options := written(t, sample(), false), optionsIn(t.TempDir())
	_, err := opened(t, options, content[:len(content)-1])
	if err == nil || !strings.Contains(err.Error(), "--in-doubt repeat") {
		t.Fatalf("got %v", err)
	}
	options.InDoubt = Repeat
	for length := bytes.IndexByte(content, '\n') + 1; length < len(content); length += 37 {
		j, err := opened(t, options, content[:length])
		must(t, err)
		finish(begin(j, "third"), sample())
		must(t, j.file.Close())
		j, err = Open(options)
		must(t, err)
		if got := begin(j, "third"); got.Verdict != Replay {
			t.Fatalf("cut to %d bytes, it lost what was added", length)
		}
		must(t, j.file.Close())
	}
}

func TestWhatCannotBeTrustedIsRefused(t *testing.T) {
	damaged := written(t, sample(), false)
	damaged[len(damaged)-1] ^= 1
	restart := func(content []byte) []byte {
		return bytes.Replace(content, []byte(`"boot":"`), []byte(`"boot":"earlier`), 1)
	}
	for want, content := range map[string][]byte{
		"damaged":       damaged,
		"later release": []byte(`{"format":3}` + "\n"),
		"went down":     restart(written(t, sample(), true)),
	} {
		if _, err := opened(t, optionsIn(t.TempDir()), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, and not %q", err, want)
		}
	}
	_, err := opened(t, optionsIn(t.TempDir()), restart(written(t, sample(), false)))
	must(t, err)
}

func TestACheckOfFormat1KeepsItsAnswerOnlyIfAChangeFollowedIt(t *testing.T) {
	j, err := Create(optionsIn(t.TempDir()))
	must(t, err)
	defer j.file.Close()
	recorded := func(order int, name Digest, outcome event.Outcome) *entry {
		return &entry{key: format1Key(name, 1, nil), Task: format1Task, Outcome: outcome, Changed: outcome == event.Changed, Data: encode(sample()), order: order}
	}
	j.Trail("web1").expect([]*entry{recorded(1, "before", event.OK), recorded(2, "change", event.Changed), recorded(3, "after", event.OK)})
	for name, want := range map[Digest]Verdict{"before": Replay, "after": Run} {
		got := j.Visit(Task{Text: name, Format1: name}, j.Trail("web1")).Begin(Call{Action: name, Looks: true, NeedsData: true})
		if got.Verdict != want {
			t.Errorf("the check %s the change is %+v", name, got)
		}
	}
}
