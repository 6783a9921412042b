// Package salt holds the aliases, the Go client and the events to what Salt 3006
// did with the six minions of testdata/fleet.json. A recorded row with a `bug`
// field, or that we answer otherwise on purpose, is listed with its reason.
package salt

import (
	"encoding/json"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover"
	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestMain(m *testing.M) {
	agent.RunIfHelper()
	m.Run()
}

type fleet struct {
	*servertest.Fleet
	agents map[string]*servertest.Agent
	client *drover.Client
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	return string(servertest.Must(os.ReadFile("testdata/" + name))(t))
}

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	return servertest.Must(value.ParseJSON(text))(t).(*value.Dict)
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	return string(servertest.Must(json.Marshal(v))(t))
}

func texts(list any) (all []string) {
	items, _ := value.Items(list)
	for _, item := range items {
		all = append(all, value.Str(item))
	}
	return all
}

// newFleet starts the recorded fleet, or only some of it.
func newFleet(t *testing.T, only ...string) *fleet {
	t.Helper()
	return newFleetWith(t, "", nil, only...)
}

func newFleetWith(t *testing.T, settings string, files []string, only ...string) *fleet {
	t.Helper()
	t.Parallel()
	recorded := dict(t, testdata(t, "fleet.json"))
	minions, _ := value.Items(recorded.Get("minions"))
	top, files := value.NewDict(0), append(files, "files/motd", "from the server\n")
	for _, minion := range minions {
		id := minion.(*value.Dict).Text("id")
		name := strings.ReplaceAll(id, ".", "_")
		top.Set(id, value.NewList(name))
		files = append(files, "pillar/"+name+".sls", "#!yaml\n"+asJSON(t, minion.(*value.Dict).Dict("pillar")))
	}
	files = append(files, "pillar/top.sls", "#!yaml\nbase: "+asJSON(t, top))
	settings += "pillar_roots: {base: [pillar]}\nfile_roots: {base: [files]}\nnodegroups: " + asJSON(t, recorded.Dict("nodegroups"))
	f := &fleet{Fleet: servertest.New(t, settings, files...), agents: map[string]*servertest.Agent{}}
	for _, minion := range minions {
		if id := minion.(*value.Dict).Text("id"); len(only) == 0 || slices.Contains(only, id) {
			f.agents[id] = f.Join(id, "grains: "+asJSON(t, minion.(*value.Dict).Dict("grains")))
		}
	}
	f.client = servertest.Must(drover.NewClient(drover.ClientOptions{Dir: f.Dir}))(t)
	t.Cleanup(func() { f.client.Close() })
	return f
}

func (f *fleet) stop(id string) {
	f.agents[id].Stop()
	f.AwaitState(id, api.Lost)
}

// addPending starts an agent that has no token.
func (f *fleet) addPending(id string) {
	if f.agents[id] == nil {
		f.agents[id] = f.NewAgent(id, f.Master())
	} else {
		f.agents[id].Stop()
	}
	f.agents[id].Start()
}

type outcome struct {
	Stdout, Stderr string
	Exit           int
}

// run runs one of the aliases. salt-call runs on web1.
func (f *fleet) run(argv ...string) outcome { return f.answer("", argv...) }

func (f *fleet) answer(stdin string, argv ...string) outcome {
	dir := f.Dir
	if argv[0] == "salt-call" {
		dir = f.agents["web1"].Dir
	}
	var stdout, stderr servertest.Log
	code := cli.Main(slices.Insert(slices.Clone(argv), 1, "-c", dir), cli.Stdio{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return outcome{stdout.String(), stderr.String(), code}
}

var (
	jobID = regexp.MustCompile(`\b20\d{18}\b`)
	pid   = regexp.MustCompile(`(pid"?:?\s+|"(?:web1|db1)": )[1-9]\d*`)
	when  = regexp.MustCompile(`\d{4}, \w{3} \d\d [\d:]{8}\.\d{6}|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}|\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}`)
	shell = regexp.MustCompile(`\S*sh: (?:line )?1: (\w+): (?:command )?not found`)
)

// steady replaces what differs from one run, or one machine, to the next.
func steady(t *testing.T, text string) string {
	t.Helper()
	users := regexp.MustCompile(`(?i)(user"?:\s*"?)(?:root|` + regexp.QuoteMeta(servertest.Must(user.Current())(t).Username) + `)\b`)
	text = users.ReplaceAllString(jobID.ReplaceAllString(text, "JID"), "${1}USER")
	return shell.ReplaceAllString(when.ReplaceAllString(pid.ReplaceAllString(text, "${1}PID"), "TIME"), "SHELL: $1: not found")
}
