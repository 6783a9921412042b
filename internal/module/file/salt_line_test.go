package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// Each row has a file, the arguments, and what Salt 3006.0 makes of the file, or
// null where it fails. A fourth item is our result where Salt's is a plain bug.
func TestLineAgreesWithSalt(t *testing.T) {
	rows, err := os.ReadFile("testdata/line.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "file")
	line := module.NewRegistry(saltFunctions()...).Find("file.line")
	for text := range strings.Lines(string(rows)) {
		parsed, err := value.ParseJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		row, _ := value.Items(parsed)
		old, args, want := row[0].(string), row[1].(*value.Dict), row[len(row)-1]
		if err := os.WriteFile(path, []byte(old), 0o600); err != nil {
			t.Fatal(err)
		}
		args.Set("path", path)
		result, err := line.Run(t.Context(), &module.Call{}, args)
		got, _ := os.ReadFile(path)
		if (err != nil) != (want == nil) || err != nil && string(got) != old ||
			err == nil && (string(got) != want || value.Truthy(result.Get("return")) != (want != old)) {
			t.Errorf("got %q, %v for %s", got, err, text)
		}
	}
}
