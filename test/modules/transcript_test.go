//go:build lab

package modules

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/drover/internal/lang/value"
)

// transcript is all that one tool said and did on a fresh host.
type transcript []entry

// entry is one case's result in one stage, or what became of the host.
type entry struct {
	Step   string            `json:"step"`
	Fields map[string]string `json:"fields,omitempty"`
	Lines  []string          `json:"lines,omitempty"`
}

const hostStep = "changes to the host"

func (tr *transcript) add(s stage, results []*value.Dict) {
	for i, c := range s.cases {
		if !s.check || !c.OwnCheck {
			*tr = append(*tr, entry{Step: s.name + ": " + c.Name, Fields: c.stable(results[i])})
		}
	}
}

func (tr transcript) expect(t *testing.T, theirs transcript) {
	if len(tr) != len(theirs) {
		t.Fatalf("Drover took %d steps and Ansible %d", len(tr), len(theirs))
	}
	for i, ours := range tr {
		for name, text := range theirs[i].Fields {
			if text == temporary && strings.HasPrefix(ours.Fields[name], "'") {
				ours.Fields[name] = temporary
			}
		}
		if diff := cmp.Diff(theirs[i], ours, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-Ansible +Drover):\n%s", ours.Step, diff)
		}
	}
}

func heading(s *suite) string { return "Ansible's answers to the cases with checksum " + s.Checksum }

func (tr transcript) write(t *testing.T, path string, s *suite) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, e := range append(transcript{{Step: heading(s)}}, tr...) {
		if err := encoder.Encode(e); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readTranscript(t *testing.T, path string, s *suite) (tr transcript) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v: record it with -update", err)
	}
	for line := range bytes.Lines(text) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		tr = append(tr, e)
	}
	if len(tr) == 0 || tr[0].Step != heading(s) {
		t.Fatalf("the cases have changed since %s was recorded: record it again with -update", path)
	}
	return tr[1:]
}
