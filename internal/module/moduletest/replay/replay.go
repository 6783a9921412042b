// Package replay compares the file modules with recordings of ansible-core 2.20. A recording has one
// case a line: the task, Ansible's result under --diff, and how the folder changed. In it "@" stands
// for the folder, and "*" for any value.
package replay

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/file/managed"
)

// shownContent is how much of a file a recording keeps.
const shownContent = 200

// Task runs a module with --diff, and returns its result even if it fails.
type Task func(t *testing.T, name string, args *value.Dict, check bool) *value.Dict

// Main is a TestMain that sets the umask that the recordings were made under.
func Main(m *testing.M) {
	syscall.Umask(0o022)
	m.Run()
}

// Run replays a recording. It also checks that a dry run changes nothing and predicts the outcome, and
// that a second run finds nothing to do.
func Run(t *testing.T, recording string, run Task) {
	data, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		t.Run(fmt.Sprint("line", i+1), func(t *testing.T) {
			t.Parallel()
			folder := managed.RealPath(t.TempDir())
			parsed, err := value.ParseJSON(strings.ReplaceAll(line, "@", folder))
			if err != nil {
				t.Fatal(err)
			}
			c := &recorded{parsed.(*value.Dict), folder}
			if c.Has("root") && os.Geteuid() != 0 {
				t.Skip("only root can give files away")
			}
			t.Log(c.Text("module"), value.Repr(c.Get("args")), c.Text("setup"))
			c.replay(t, run)
		})
	}
}

type recorded struct {
	*value.Dict
	folder string
}

func (c *recorded) replay(t *testing.T, run Task) {
	if err := prepare(c.folder, c.Text("setup")); err != nil {
		t.Fatal(err)
	}
	name := c.Text("module")
	args := c.Dict.Dict("args")
	want := c.Dict.Dict("result")
	before := c.snapshot(t)
	dry := run(t, name, args, true)
	if changes := c.changesSince(t, before); changes.Len() > 0 {
		t.Errorf("the dry run changed %s", value.Repr(changes))
	}
	if c.Has("check") {
		compareResult(t, dry, want)
		return
	}
	compareResult(t, run(t, name, args, false), want)
	compare(t, "the folder", c.changesSince(t, before), cmp.Or(c.Dict.Dict("changes"), value.NewDict(0)))
	if want.Has("failed") {
		return
	}
	if !dry.Has("skipped") && dry.Get("changed") != want.Get("changed") {
		t.Errorf("the dry run said %s", value.Repr(dry))
	}
	if again := run(t, name, args, false); !c.Has("repeats") && (again.Get("changed") != false || again.Has("failed")) {
		t.Errorf("the second run said %s", value.Repr(again))
	}
}

// compareResult compares results. A failure's message need only contain Ansible's.
func compareResult(t *testing.T, got, want *value.Dict) {
	if !want.Has("failed") {
		compare(t, "result", got, want)
		return
	}
	if !strings.Contains(got.Text("msg"), want.Text("msg")) {
		t.Errorf("got %s, want a failure that says %q", value.Repr(got), want.Text("msg"))
	}
	for name, v := range want.Fields() {
		if name != "msg" {
			compare(t, name, got.Get(name), v)
		}
	}
}

func compare(t *testing.T, where string, got, want any) {
	gotDict, _ := got.(*value.Dict)
	wantDict, _ := want.(*value.Dict)
	gotItems, _ := value.Items(got)
	wantItems, _ := value.Items(want)
	switch {
	case want == "*":
	case gotDict != nil && wantDict != nil:
		for name := range gotDict.Fields() {
			if !wantDict.Has(name) {
				t.Errorf("%s has an extra %s: %s", where, name, value.Repr(gotDict.Get(name)))
			}
		}
		for name, v := range wantDict.Fields() {
			if !gotDict.Has(name) {
				t.Errorf("%s lacks %s: %s", where, name, value.Repr(gotDict))
				continue
			}
			compare(t, where+"."+name, gotDict.Get(name), v)
		}
	case len(gotItems) > 0 && len(gotItems) == len(wantItems):
		if strings.HasSuffix(where, ".files") { // the file system decides their order
			slices.SortFunc(gotItems, func(a, b any) int { return strings.Compare(value.Repr(a), value.Repr(b)) })
		}
		for i := range gotItems {
			compare(t, fmt.Sprintf("%s[%d]", where, i), gotItems[i], wantItems[i])
		}
	case undated(value.Repr(got)) != value.Repr(want):
		t.Errorf("%s is %s, want %s", where, value.Repr(got), value.Repr(want))
	}
}

var backupStamp = regexp.MustCompile(`\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~`)

func undated(text string) string { return backupStamp.ReplaceAllString(text, ".BACKUP") }

func (c *recorded) changesSince(t *testing.T, before map[string]string) *value.Dict {
	after := c.snapshot(t)
	for name := range before {
		if after[name] == "" {
			after[name] = "removed"
		}
	}
	maps.DeleteFunc(after, func(name, state string) bool { return before[name] == state })
	return value.From(after).(*value.Dict)
}

func (c *recorded) snapshot(t *testing.T) map[string]string {
	states := map[string]string{}
	err := filepath.WalkDir(c.folder, func(path string, _ fs.DirEntry, err error) error {
		if name, below := strings.CutPrefix(path, c.folder+"/"); below && err == nil {
			states[undated(name)] = c.stateOf(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return states
}

func (c *recorded) stateOf(path string) (state string) {
	status := managed.Peek(path, false)
	if c.Has("root") && (status.UID != 0 || status.GID != 0) {
		state = fmt.Sprintf("%d:%d ", status.UID, status.GID)
	}
	if target, err := os.Readlink(path); err == nil {
		return state + "link " + target
	}
	if status.IsFolder() {
		return fmt.Sprintf("%s%04o folder", state, status.Mode)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		content = []byte(err.Error())
	}
	return fmt.Sprintf("%s%04o x%d %s", state, status.Mode, status.Links, content[:min(len(content), shownContent)])
}
