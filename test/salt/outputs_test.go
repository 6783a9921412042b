package salt

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

type commandRow struct {
	Name, Given, Bug string
	Argv             []string
	outcome
}

const (
	nonZero  = "ERROR: Minions returned with non-zero exit code\n"
	noMatch  = "No minions matched the target. No command was sent, no jid was assigned.\n"
	noReturn = "ERROR: No return received\n"
)

func prints(stdout string) func(*outcome) { return func(o *outcome) { o.Stdout = stdout } }
func becomes(o outcome) func(*outcome)    { return func(to *outcome) { *to = o } }
func fails(o *outcome)                    { o.Stderr, o.Exit = nonZero, 1 }
func exitsWithOne(o *outcome)             { o.Exit = 1 }

func lacks(pattern string) func(*outcome) {
	return func(o *outcome) { o.Stdout = regexp.MustCompile(pattern).ReplaceAllString(o.Stdout, "") }
}

// mended are the right answers of the rows that record a bug.
var mended = map[string]func(*outcome){
	"async/no-match":          becomes(outcome{noMatch, noReturn, 2}),
	"batch/no-match":          becomes(outcome{noMatch, noReturn, 2}),
	"batch/invalid":           func(o *outcome) { o.Stderr = "" },
	"compound/same-function":  prints("{\n    \"web1\": {\n        \"test.echo\": \"a\",\n        \"test.echo#2\": \"b\"\n    }\n}\n"),
	"compound/unknown":        becomes(outcome{"web1:\n    ----------\n    no.such:\n        'no.such' is not available.\n    test.ping:\n        True\n", nonZero, 1}),
	"cmd.run/timeout":         fails,
	"cmd.run_all/timeout":     fails,
	"nodegroup/unknown":       becomes(outcome{"", "ERROR: nodegroup target 'nosuch': there is no nodegroup 'nosuch' under nodegroups in the server's configuration\n", 1}),
	"runner/unknown":          exitsWithOne,
	"down/batch":              exitsWithOne,
	"static/failing":          fails,
	"static/unknown-function": fails,
	"down/static": becomes(outcome{
		"{\n    \"web1\": true,\n    \"web10\": true,\n    \"web2\": \"Minion did not return. [Not connected]\"\n}\n", nonZero, 1,
	}),
	"jobs.list_jobs/search-after-compound-job": prints(`{
    "JID": {
        "Function": "cmd.run_stdout",
        "Arguments": [
            "echo hi"
        ],
        "Target": [
            "web1",
            "db1"
        ],
        "Target-type": "list",
        "User": "root",
        "StartTime": "TIME"
    }
}
`),
}

// deliberate are the other rows that we answer otherwise. docs/salt/differences.md has each.
var deliberate = map[string]func(*outcome){
	// A text parameter gets the word as typed, so this runs true(1).
	"default/cmd-yamlified": becomes(outcome{Stdout: "web1:\n"}),
	// A word is a keyword only if the function has that parameter.
	"default/cmd-kwarg-like": becomes(outcome{Stdout: "web1:\n    hi\n"}),
	// There is no Python to trace.
	"exception": lacks(`(?s)Traceback.*omitted>\n +`),
	// __pub_* keywords are not passed.
	"test.arg": lacks(`(?s),\n +"__pub_fun".*"root"`),
	// A name that no agent has is not waited for.
	"list/unknown-id": prints("web1:\n    True\nnosuch:\n    Minion did not return. [No such host]\n"),
	// These look into Salt's Python loader, or need a chroot.
	"sys.list_functions":      lacks(` +"test\.(attr_call|cross_test|deprecation_warning|module_report|not_loaded|opts_pkg|providers?|stack|try|tty)",\n`),
	"sys.list_functions/glob": lacks(` +"cmd\.run_chroot",\n`),
}

func TestRecordedCommands(t *testing.T) {
	f := newFleet(t)
	var recorded struct{ CLI []commandRow }
	servertest.Must(0, json.Unmarshal([]byte(testdata(t, "outputs.json")), &recorded))(t)
	ids := map[string]string{} // from Salt's to ours
	for _, row := range recorded.CLI {
		argv := slices.Clone(row.Argv)
		if last := &argv[len(argv)-1]; ids[*last] != "" {
			*last = ids[*last]
		}
		f.arrange(row.Given, argv[len(argv)-1])
		got := f.run(argv...)
		if id := jobID.FindString(row.Stdout); ids[id] == "" {
			ids[id] = jobID.FindString(got.Stdout)
		}
		if row.Name == "async/sleep" {
			f.Await("both run it", func() bool {
				return strings.Count(f.run("salt", "-L", "web1,db1", "saltutil.running").Stdout, "test.sleep") == 2
			})
		}
		t.Run(row.Name, func(t *testing.T) { check(t, &row, got) })
	}
}

func (f *fleet) arrange(given, id string) {
	switch given {
	case "", "async/sleep is running":
	case "async/sleep was killed":
		f.Await("the job ends", func() bool { return servertest.Must(f.client.Status(f.T.Context(), id))(f.T).Done })
	case "web2 is stopped":
		f.stop("web2")
	case "new1 awaits acceptance":
		f.addPending("new1")
		f.AwaitState("new1", api.Pending)
	default:
		f.T.Fatalf("cannot arrange that %s", given)
	}
}

func check(t *testing.T, row *commandRow, got outcome) {
	t.Helper()
	want := row.outcome
	if (row.Bug != "") != (mended[row.Name] != nil) {
		t.Fatalf("every bug, and only a bug, needs its right answer: %q", row.Bug)
	}
	for _, corrections := range []map[string]func(*outcome){mended, deliberate} {
		if correct := corrections[row.Name]; correct != nil {
			correct(&want)
		}
	}
	want.Stdout, got.Stdout = steady(t, want.Stdout), steady(t, got.Stdout)
	if kept, _, isCut := strings.Cut(want.Stdout, "\n<"); isCut && strings.HasPrefix(got.Stdout, kept+"\n") && len(got.Stdout) > len(kept)+1 {
		got.Stdout = want.Stdout // the recording leaves out the help that follows
	}
	has := func(flag string) bool { return slices.Contains(row.Argv, flag) }
	switch isNested := !strings.Contains(strings.Join(row.Argv, " "), "--out=") || has("--out=nested") || has("--out=yaml"); {
	case row.Name == "subset/2":
		anyHost := regexp.MustCompile(`(?m)^\S+:$`)
		want.Stdout, got.Stdout = anyHost.ReplaceAllString(want.Stdout, "HOST:"), anyHost.ReplaceAllString(got.Stdout, "HOST:")
	case row.Name == "jobs.active", row.Name == "cmd.run_all/timeout", has("--static") && !isNested:
		want.Stdout, got.Stdout = anyOrder(want.Stdout, entry), anyOrder(got.Stdout, entry)
	case has("-b") && !has("--static"):
		want.Stdout, got.Stdout = asBatch(want.Stdout), asBatch(got.Stdout)
	case row.Argv[0] == "salt" && !has("--static"):
		want.Stdout, got.Stdout = returnsInAnyOrder(want.Stdout), returnsInAnyOrder(got.Stdout)
	}
	if got != want {
		t.Errorf("%q\n got %#v\nwant %#v", row.Argv, got, want)
	}
}

const anyID = `(?:web\d+|db[\w.]+|Cache-1|nosuch)`

var (
	entry = regexp.MustCompile(`[{}]|[^{},\s][^{},\n]*`)
	// oneReturn is a host's, in any outputter. In txt it may have several lines.
	oneReturn = regexp.MustCompile(`(?m)^(?:\{\n(?: .*\n)+\}\n|\{['"]` + anyID + `.*\n|` + anyID + `:\n(?:[ -].*\n)*|` + anyID + `: [Tt]rue\n)`)
	returns   = regexp.MustCompile(`(?:` + oneReturn.String() + `)+`)
	release   = regexp.MustCompile(`\nExecuting run on \[(.*)\]\n\n`)
	batchPart = regexp.MustCompile(`(?m)^\{\n(?: .*\n)+\}\n|^.*\n(?: .*\n)*`)
)

func anyOrder(text string, part *regexp.Regexp) string {
	return strings.Join(slices.Sorted(slices.Values(part.FindAllString(text, -1))), "")
}

// returnsInAnyOrder sorts the returns, and leaves what is around them in its place.
func returnsInAnyOrder(text string) string {
	return returns.ReplaceAllStringFunc(text, func(run string) string { return anyOrder(run, oneReturn) })
}

// asBatch keeps of a rollout what does not depend on timing: the size of its
// window, who was released, and what they returned.
func asBatch(text string) string {
	var hosts []string
	window := 0
	for _, found := range release.FindAllStringSubmatch(text, -1) {
		released := strings.Split(found[1], ", ")
		hosts, window = append(hosts, released...), max(window, len(released))
	}
	slices.Sort(hosts)
	return strings.Repeat("|", window) + strings.Join(hosts, " ") + "\n" + anyOrder(release.ReplaceAllString(text, ""), batchPart)
}
