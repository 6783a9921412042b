package output

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
)

// recordedRuns is what Salt 3006's outputter made of some results.
type recordedRuns struct {
	Data  *value.Dict
	Cases []struct{ Data, Mode, Text string }
}

func readRecordedRuns(t *testing.T) (recorded recordedRuns) {
	content, err := os.ReadFile("testdata/highstate.json")
	if err == nil {
		err = json.Unmarshal(content, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

func TestHighstateIsSalts(t *testing.T) {
	recorded := readRecordedRuns(t)
	for _, c := range recorded.Cases {
		got, err := Format("highstate", value.DictOf("web1", recorded.Data.Get(c.Data)), Options{StateOutput: c.Mode})
		if err != nil || got != c.Text {
			t.Errorf("%s as %q: %v\n got:\n%s\nwant:\n%s", c.Data, c.Mode, err, got, c.Text)
		}
	}
}

func TestShortFormsKeepFailuresAndWarnings(t *testing.T) {
	run := value.DictOf("web1", readRecordedRuns(t).Data.Get("real"))
	for _, o := range []Options{{StateOutput: "mixed"}, {StateOutput: "changes_id"}, {HideClean: true}} {
		got, _ := Format("highstate", run, o)
		if strings.Contains(got, "ID: a\n") || !strings.Contains(got, "ID: c\n") || !strings.Contains(got, "Warnings: w1 w2") {
			t.Errorf("%+v:\n%s", o, got)
		}
	}
}
