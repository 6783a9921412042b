package fleet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/servertest"
)

// paths are the ways in which a call reaches this machine, as flags of `drover run`.
var paths = map[string][]string{
	"local": {"-i", "a,b,c", "-c", "local"},
	"job":   nil,
	"relay": {"-i", "relayed"},
}

// relayed names each agent by another's id, which takes the controller, and so a relay.
const relayed = `a ansible_connection=drover ansible_drover_id=b
b ansible_connection=drover ansible_drover_id=c
c ansible_connection=drover ansible_drover_id=a
`

// outcomesBy runs a call by one path, and returns the exit code and a line for each host.
func (f *fleet) outcomesBy(path string, words []string) []string {
	f.Helper()
	p := f.start(slices.Concat([]string{"run", "--output=json"}, paths[path], words)...)
	lines := []string{fmt.Sprint("exit ", p.code())}
	var report struct {
		Hosts []struct {
			Host, Outcome, Code string
			Result              map[string]any
		}
	}
	if err := json.Unmarshal([]byte(p.output.String()), &report); err != nil {
		f.Fatalf("%s by %s: %v in\n%s", words, path, err, p.output)
	}
	for _, h := range report.Hosts {
		for _, varies := range []string{"start", "end", "delta"} {
			delete(h.Result, varies)
		}
		lines = append(lines, fmt.Sprint(h.Host, " ", h.Outcome, " ", h.Code, " ", h.Result))
	}
	if path != "local" {
		var listed []job.Summary
		servertest.Must(0, json.Unmarshal([]byte(f.run(0, "jobs", "list", "--limit=1", "--output=json")), &listed))(f)
		if listed[0].Play != (path == "relay") {
			f.Errorf("%s did not go by %s", words, path)
		}
	}
	slices.Sort(lines)
	return lines
}

func TestEveryPathGivesTheSameResults(t *testing.T) {
	f := newFleet(t, "a", "b", "c")
	servertest.Write(t, f.path("relayed"), relayed)
	for _, c := range []struct{ words, want string }{
		{"a|ping", "a ok"},
		{"a|ping|data=crash", "a failed"},
		{"a|command|echo hi", "a changed"},
		{"a|shell|exit 3", "a failed"},
		{"a|command|true|--check", "a skipped"},
		{"a|cmd.run|pwd|/", "a changed"},
		{"a|cmd.run|exit 3", "a failed"},
		{"a|test.arg|007|1|k=yes", "a ok"},
		{"a|grains.get|nosuch|default={result: false}", "a failed"},
		{"a,b,c|cmd.run|exit 3|--batch=34%|--failhard", "a failed.*\nb unreachable halted.*\nc unreachable halted"},
	} {
		words := strings.Split(c.words, "|")
		local := strings.Join(f.outcomesBy("local", words), "\n")
		f.want(local, "^"+c.want)
		for _, path := range []string{"job", "relay"} {
			if got := strings.Join(f.outcomesBy(path, words), "\n"); got != local {
				t.Errorf("%s\nby %s:\n%s\nlocally:\n%s", words, path, got, local)
			}
		}
	}
	for path := range paths {
		if got := f.outcomesBy(path, []string{"a,b,c", "test.ping", "--subset=2"}); len(got) != 3 {
			t.Errorf("a subset of 2 by %s gave %q", path, got)
		}
	}
	f.agents["c"].end(syscall.SIGTERM)
	f.awaitConnected(2)
	for path, offline := range map[string]string{"job": "c", "relay": "b"} {
		got := f.outcomesBy(path, []string{"a,b,c", "test.ping", "--subset=3"})
		if len(got) != 3 || got[2] != "exit 0" {
			t.Errorf("a subset by %s, with %s offline, gave %q", path, offline, got)
		}
		f.run(3, slices.Concat([]string{"run", offline, "test.ping", "--subset=1"}, paths[path])...)
	}
}

func TestHostsWhoseVariablesChangeACallDoNotShareAJob(t *testing.T) {
	f := newFleet(t, "a", "b")
	servertest.Write(t, f.path("hosts"), "a ansible_connection=drover\nb ansible_connection=drover ansible_shell_executable=/no/such/shell\n")
	f.want(f.run(2, "run", "-i", "hosts", "a,b", "shell", "true"), "/no/such/shell")
}
