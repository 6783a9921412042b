package filters

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

type noVariables struct{}

func (noVariables) Names() []string                  { return nil }
func (noVariables) Lookup(string) (any, bool, error) { return nil, false, nil }

// Each line of the file has an expression and what Salt 3006.0 printed for it, or null where it failed.
func TestSaltsAnswers(t *testing.T) {
	recorded, err := os.ReadFile("testdata/answers.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	env := jinja.NewEnvironment(jinja.Options{Filters: All(), Tests: Tests()})
	for line := range strings.Lines(string(recorded)) {
		var pair [2]*string
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			t.Fatal(err)
		}
		expression, want := *pair[0], pair[1]
		got, err := env.NewScope(t.Context(), noVariables{}).Evaluate(jinja.ExpressionKind, expression, value.Position{})
		if want == nil && err == nil || want != nil && (err != nil || value.Str(got) != *want) {
			t.Errorf("got %q, %v for %s", value.Str(got), err, line)
		}
	}
}
