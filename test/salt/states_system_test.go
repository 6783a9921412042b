//go:build lab

package salt

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// TestStatesOfTheSystem applies each tree dry, for real and once more, all on one host and in order of name. NAME.txt has
// each state's result and changes as Salt 3006.0 gave them. Where Drover differs on purpose, Salt's line is a comment above ours.
func TestStatesOfTheSystem(t *testing.T) {
	t.Parallel()
	l := lab.Up(t, lab.Options{})
	root := l.Root(t, "host1")
	if err := os.CopyFS(root+"/srv/salt", os.DirFS("testdata/system")); err != nil {
		t.Fatal(err)
	}
	lab.MustRun(t, exec.Command("install", "-D", "-t", root+"/opt/drover", lab.Drover(t), lab.Agent(t)))
	l.Sh(t, "host1", "/opt/drover/drover aliases /opt/drover")
	recordings, _ := filepath.Glob("testdata/system/*.txt")
	if len(recordings) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, recording := range recordings {
		tree := strings.TrimSuffix(filepath.Base(recording), ".txt")
		t.Run(tree, func(t *testing.T) {
			recorded, err := os.ReadFile(recording)
			if err != nil {
				t.Fatal(err)
			}
			want := regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(string(recorded), "")
			expectSameLines(t, systemTranscript(t, l, tree), strings.Split(strings.TrimSpace(want), "\n"))
		})
	}
}

func systemTranscript(t *testing.T, l *lab.Lab, tree string) (lines []string) {
	pid := regexp.MustCompile(`"pid":\d+`)
	for _, run := range [][2]string{{"dry", "test=True"}, {"first", ""}, {"second", ""}} {
		output := lab.Run(t, l.Command("host1", strings.Fields(ourSaltCall+" --out=json state.apply "+tree+" "+run[1])...))
		var returned struct {
			Local map[string]struct{ Result, Changes any }
		}
		if err := json.Unmarshal([]byte(output.Stdout), &returned); err != nil {
			t.Fatalf("%v: %v", err, output)
		}
		for key, state := range returned.Local {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode([]any{state.Result, state.Changes}); err != nil {
				t.Fatal(err)
			}
			line := fmt.Sprintf("%s %s %s", run[0], strings.Split(key, "_|-")[1], strings.TrimSpace(text.String()))
			lines = append(lines, pid.ReplaceAllString(line, `"pid":0`))
		}
	}
	return lines
}
