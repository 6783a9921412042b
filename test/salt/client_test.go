package salt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/drover"
	"example.com/drover/internal/server/servertest"
)

// clientRow is a call to Salt's LocalClient.
type clientRow struct {
	Method, Given string
	Args          []any
	Kwargs        struct {
		FullReturn    bool `json:"full_return"`
		ExpectMinions bool `json:"expect_minions"`
		Timeout       int
		Batch         string
		Subset        int
		Kwarg         map[string]any
	}
	Result any
}

func (r *clientRow) job() drover.Job {
	j := drover.Job{Target: drover.Glob(r.Args[0].(string)), Batch: r.Kwargs.Batch, Subset: r.Kwargs.Subset, Timeout: time.Duration(r.Kwargs.Timeout) * time.Second}
	args, _ := append(r.Args, nil)[2].([]any)
	if names, areSeveral := r.Args[1].([]any); areSeveral {
		for i, name := range names {
			j.Functions = append(j.Functions, drover.Func(name.(string), args[i].([]any)...))
		}
		return j
	}
	j.Functions = []drover.Function{{Name: r.Args[1].(string), Args: args, Kwargs: r.Kwargs.Kwarg}}
	return j
}

// full is a return as LocalClient has it.
func full(j *drover.Job, r *drover.Return) map[string]any {
	if len(j.Functions) == 1 {
		return map[string]any{"ret": r.Value, "retcode": r.Retcode, "jid": "JID"}
	}
	values, codes := map[string]any{}, map[string]any{}
	for i, answer := range r.Answers {
		values[j.Functions[i].Name], codes[j.Functions[i].Name] = answer.Value, answer.Retcode
	}
	return map[string]any{"ret": values, "retcode": codes, "jid": "JID"}
}

// call does in Go what the row did in Python, and gives the answer Python's shape.
func (f *fleet) call(t *testing.T, row *clientRow) any {
	t.Helper()
	j := row.job()
	started, err := f.client.Start(t.Context(), j)
	if errors.Is(err, drover.ErrNoMatch) {
		return map[string]any{"cmd": map[string]any{}, "cmd_async": 0}[row.Method]
	}
	servertest.Must(0, err)(t)
	byHost, inTurn := map[string]any{}, []any{}
	switch row.Method {
	case "cmd_async":
		return started.ID
	case "run_job":
		return map[string]any{"jid": started.ID, "minions": started.Hosts}
	case "cmd", "cmd_subset":
		for host, r := range servertest.Must(started.Wait(t.Context()))(t) {
			byHost[host] = r.Value
			if r.Outcome == drover.Unreachable {
				byHost[host] = false
			} else if row.Kwargs.FullReturn {
				byHost[host] = full(&j, &r)
			}
		}
		return byHost
	case "cmd_iter_no_block":
		var status *drover.JobStatus
		f.Await("the job is done", func() bool { status = servertest.Must(started.Poll(t.Context()))(t); return status.Done })
		for host, r := range status.Returns {
			inTurn = append(inTurn, map[string]any{host: full(&j, &r)})
		}
		return inTurn
	}
	for r, err := range started.Returns(t.Context()) {
		servertest.Must(0, err)(t)
		switch {
		case row.Method == "cmd_batch":
			inTurn = append(inTurn, map[string]any{r.Host: r.Value})
		case r.Outcome.Answered():
			inTurn = append(inTurn, map[string]any{r.Host: full(&j, &r)})
		case row.Kwargs.ExpectMinions:
			inTurn = append(inTurn, map[string]any{r.Host: map[string]any{"failed": true}})
		}
	}
	return inTurn
}

func TestRecordedClientCalls(t *testing.T) {
	f := newFleet(t)
	f.stop("web2") // no other row targets it
	var recorded struct{ LocalClient []clientRow }
	servertest.Must(0, json.Unmarshal([]byte(testdata(t, "outputs.json")), &recorded))(t)
	for i, row := range recorded.LocalClient {
		t.Run(fmt.Sprint(i, " ", row.Method), func(t *testing.T) {
			want := steady(t, asJSON(t, row.Result))
			switch row.Args[1] {
			case "no.such": // a Return names no outputter
				want = strings.Replace(want, `"out":"nested",`, "", 1)
			case "test.arg_clean": // from Go, an argument is data: "k=1" is not a keyword
				want = `{"web1":{"args":["007","1","k=1","j=yes"],"kwargs":{"s":"1"}}}`
			}
			answer := f.call(t, &row)
			got := steady(t, asJSON(t, answer))
			if row.Method == "cmd_subset" {
				got = strings.Replace(got, "db2.example.com", "db1", 1)
			} else if list, isList := answer.([]any); isList && row.Method != "cmd_batch" {
				got, want = sortedJSON(t, list), sortedJSON(t, row.Result.([]any))
			}
			if got != want {
				t.Errorf("%v\n got %s\nwant %s", row.Args, got, want)
			}
		})
	}
}

func sortedJSON(t *testing.T, list []any) string {
	t.Helper()
	var items []string
	for _, item := range list {
		items = append(items, steady(t, asJSON(t, item)))
	}
	slices.Sort(items)
	return strings.Join(items, " ")
}

func TestRecordedTargets(t *testing.T) {
	f := newFleet(t)
	mended := map[string]string{
		`os:\D+$`:                 "Cache-1 db1 db2.example.com web1 web10 web2",
		`os:\S+$`:                 "Cache-1 db2.example.com web1 web10 web2", // db1's has a space
		"not not web1":            "web1",
		"N@either and G@roles:db": "db1",
		"( web1 or web2":          "",
	}
	for line := range strings.Lines(testdata(t, "targets.jsonl")) {
		row := dict(t, line)
		target := drover.Target{Expression: row.Text("tgt"), Match: row.Text("tgt_type"), Delimiter: row.Text("delimiter")}
		if words := texts(row.Get("tgt")); target.Expression == "" && target.Match == "list" {
			target = drover.List(words...)
		} else if target.Expression == "" {
			target.Expression = strings.Join(words, " ")
		}
		returns, err := f.client.Run(t.Context(), drover.NewJob(target, "test.ping"))
		maps.DeleteFunc(returns, func(_ string, r drover.Return) bool { return r.Value != true })
		want := texts(row.Get("matched"))
		if right, isMended := mended[target.Expression]; isMended != row.Has("bug") {
			t.Errorf("%v: every bug, and only a bug, needs its right answer", target)
		} else if isMended {
			want = strings.Fields(right)
		}
		// Where Salt silently matches nobody, we may say what is wrong with the target.
		if (len(want) == 0) != (err != nil) || row.Has("error") && errors.Is(err, drover.ErrNoMatch) {
			t.Errorf("%v: the error is %v", target, err)
		}
		if diff := cmp.Diff(strings.Join(want, " "), strings.Join(slices.Sorted(maps.Keys(returns)), " ")); diff != "" {
			t.Errorf("%v: %s", target, diff)
		}
	}
}
