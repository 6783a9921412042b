package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestAPlaybookOfTheServersIsStoredEvenIfItDoesNotRun(t *testing.T) {
	m := newTeam(t, "reactor: [{go: go.sls}]", "go.sls", "go: {play: [playbook: {{ data.playbook }}, tgt: {{ data.target }}]}", "files/broken.yml", "- [")
	for i, c := range [][3]string{
		{"broken.yml", "web*", "map[unreachable:2]"},
		{"absent.yml", "db1", "map[unreachable:1]"},
		{"ping.yml", "nobody", "map[]"},
		{"ping.yml", "web1", "map[ok:1]"},
	} {
		want(t, m.Client.SendEvent(t.Context(), "go", value.DictOf("playbook", c[0], "target", c[1])), nil)
		m.Await(c[0]+" is stored", func() bool {
			listed := must(m.Client.Jobs(t.Context(), api.JobQuery{}))(t)
			return len(listed) == i+1 && listed[0].Done
		})
		last := must(m.Client.Jobs(t.Context(), api.JobQuery{}))(t)[0]
		want(t, []any{last.User, last.Calls[0].Positional()[0], last.Expression, last.Outcomes}, []any{"reactor", c[0], c[1], c[2]})
	}
}

func TestEachEventThatDiffersGetsItsPlaybookEvenAfterARestart(t *testing.T) {
	dir := t.TempDir()
	m := newTeam(t, "reactor: [{go: go.sls}]", "go.sls", "go: {play: [playbook: note.yml, tgt: web1]}", "files/note.yml", fmt.Sprintf(`
- hosts: all
  gather_facts: false
  tasks:
    - shell: cd %s; echo {{ event.data.n }} >>notes; until [ -e open ]; do sleep 0.02; done
`, dir))
	for _, n := range []int{1, 2, 3, 2, 1, 3} {
		want(t, m.Client.SendEvent(t.Context(), "go", value.DictOf("n", n)), nil)
	}
	m.Await("the repeats are logged", func() bool { return strings.Count(m.Log.String(), "already waiting to run") == 2 })
	notes := func() string {
		content, _ := os.ReadFile(filepath.Join(dir, "notes"))
		return string(content)
	}
	m.Await("the first runs", func() bool { return notes() == "1\n" })
	m.Server.Close()
	m.Start()
	servertest.Write(t, filepath.Join(dir, "open"), "")
	m.Await("each has run once", func() bool { return notes() == "1\n2\n3\n1\n" })
}
