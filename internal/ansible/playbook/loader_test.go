package playbook_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag exists
	m.Run()
}

// load reads text as site.yml in dir.
func load(t rapid.TB, dir, text string) ([]*playbook.Play, error) {
	path := filepath.Join(dir, "site.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	loader := &playbook.Loader{
		Files: loader.NewLoader(nil, nil), Config: config.Defaults(),
		Resolve: func(_ *playbook.Frame, v any) (any, error) { return v, nil },
	}
	return loader.Load(path)
}

func TestAnyValueUnderAnyKeywordLoadsOrNamesTheFile(t *testing.T) {
	keywords := strings.Fields(`name hosts vars vars_files vars_prompt roles tasks handlers block rescue always when tags register
		loop with_items loop_control action local_action args listen notify collections module_defaults include include_tasks
		import_tasks include_role import_role import_playbook first_available_file sudo debug module role`)
	values := []string{"null", "1", "true", "''", "x", "a=b c", `"{{ x }}"`, "[]", "{}", "[null]", "[[x]]", "{1: 2}", "[{debug: {}}]", "{module: 1}", "[{role: []}]"}
	dir := t.TempDir()
	for _, shape := range []string{"[{hosts: a, %s}]", "[{hosts: a, tasks: [{%s}]}]", "[{hosts: a, handlers: [{debug: {}, %s}]}]", "[{hosts: a, roles: [{%s}]}]"} {
		rapid.Check(t, func(t *rapid.T) {
			for range 10 {
				entries := rapid.SliceOfNDistinct(rapid.SampledFrom(keywords), 1, 2, rapid.ID).Draw(t, "keywords")
				for i := range entries {
					entries[i] += ": " + rapid.SampledFrom(values).Draw(t, "value")
				}
				text := fmt.Sprintf(shape, strings.Join(entries, ", "))
				if _, err := load(t, dir, text); err != nil && !strings.Contains(err.Error(), "site.yml") {
					t.Fatalf("%s: the error names no file: %v", text, err)
				}
			}
		})
	}
}

func TestTasksKeepTheirOrderAndInheritFromEveryBlock(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		var write func(tags []string) string
		write = func(tags []string) string {
			var tasks []string
			for range rapid.IntRange(0, 3).Draw(t, "tasks") {
				tag := rapid.StringMatching("t[a-z]").Draw(t, "tag")
				if inner := slices.Concat(tags, []string{tag}); len(tags) < 3 && rapid.Bool().Draw(t, "block") {
					tasks = append(tasks, fmt.Sprintf("{block: %s, always: %s, tags: %s}", write(inner), write(inner), tag))
				} else {
					tasks, want = append(tasks, "{debug: {}, tags: "+tag+"}"), append(want, fmt.Sprint(inner))
				}
			}
			return "[" + strings.Join(tasks, ", ") + "]"
		}
		plays, err := load(t, dir, "[{hosts: a, tasks: "+write(nil)+"}]")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		playbook.Walk(plays[0].AllTasks(), func(task *playbook.Task) { got = append(got, fmt.Sprint(task.Tags)) })
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestEndlessImportsAreRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "again.yml"), []byte("[import_tasks: again.yml]"), 0o600); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"[import_playbook: site.yml]":                    "imports itself",
		"[{hosts: a, tasks: [import_tasks: again.yml]}]": "more than 1000 deep",
	} {
		if _, err := load(t, dir, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, and not %q", text, err, want)
		}
	}
}

func TestARolesFolderOfVariablesIsReadAsAnsibleReadsIt(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"shared/a.yml": "a: 1", "shared/.hidden/b.yml": "b: 1", "shared/sub/c.yml": "c: 1", "shared/dotted.d/d.yml": "d: 1",
		"other/e.yml": "e: 1", "shared/f~": "f: 1", "shared/g": "g: 1", "roles/r/defaults/README": "",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"roles/r/defaults/main": "../../../shared", "shared/link": "../other", "shared/h.yml": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	plays, err := load(t, dir, "[{hosts: a, roles: [r]}]")
	if err != nil {
		t.Fatal(err)
	}
	var names []any
	for _, variables := range plays[0].Roles[0].Defaults {
		names = append(names, variables.Keys()...)
	}
	if got, want := fmt.Sprint(names), "[a g e c]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
