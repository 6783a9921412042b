package templating

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// The answers in testdata/*.jsonl are those of ansible-core 2.20.3.

func readCases(t *testing.T, name string) (cases []*value.Dict) {
	t.Helper()
	for line := range strings.Lines(readFile(t, filepath.Join("testdata", name))) {
		v, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, v.(*value.Dict))
	}
	return cases
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func parseVars(t testing.TB, text string) *value.Dict {
	t.Helper()
	v, err := yaml.Parse(text, "vars.yml")
	if err != nil {
		t.Fatal(err)
	}
	d, _ := v.(*value.Dict)
	return d.Clone()
}

func TestFilesAgainstAnsible(t *testing.T) {
	engine := New(Options{})
	for _, c := range readCases(t, "files.jsonl") {
		t.Run(c.Text("name"), func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range c.Dict("files").Fields() {
				writeFile(t, dir, name, value.Str(text))
			}
			spelled, _ := c.Dict("vars").MarshalJSON()
			ev := engine.For(t.Context(), Vars(parseVars(t, string(spelled))))
			got, err := ev.RenderFile(writeFile(t, dir, "main.j2", c.Text("template")), FileOptions{})
			if c.Has("error") != (err != nil) || got != c.Text("expect") {
				t.Errorf("%s\n got %q, %v\nwant %q", c.Text("template"), got, err, c.Text("expect"))
			}
		})
	}
}

func TestExpressionsAgainstAnsible(t *testing.T) {
	engine, dir := New(Options{}), t.TempDir()
	vars := parseVars(t, readFile(t, "testdata/vars.yml"))
	vars.Set("ansible_search_path", value.NewList("testdata"))
	vars.Set("file", filepath.Join(dir, "main.j2"))
	before := value.Repr(vars)
	for _, c := range readCases(t, "expressions.jsonl") {
		ev, text := engine.For(t.Context(), Vars(vars)), c.Text("template")
		var got any
		var err error
		switch c.Text("mode") {
		case "inline":
			got, err = ev.Resolve(value.Authored(text, value.Position{}))
		case "condition":
			got, err = ev.Condition(value.Authored(text, value.Position{}), value.Position{})
		case "file":
			writeFile(t, dir, "main.j2", text)
			_, got, err = ev.Shown("lookup('template', file)", value.Position{})
		}
		switch want := c.Get("expect"); {
		case c.Has("error") && (err == nil || IsUndefined(err) != (c.Text("error") == "undefined")):
			t.Errorf("%s\n got %s, %v\nwant an error (%s)", text, value.Repr(got), err, c.Text("error"))
		case !c.Has("error") && (err != nil || value.Repr(got) != value.Repr(want)):
			t.Errorf("%s\n got %s, %v\nwant %s", text, value.Repr(got), err, value.Repr(want))
		}
		if after := value.Repr(vars); after != before {
			t.Fatalf("%s changed the variables to %s", text, after)
		}
	}
}
