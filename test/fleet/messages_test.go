package fleet

import (
	"strings"
	"testing"
)

func TestAnEmptyTargetPointsToPendingKeys(t *testing.T) {
	f := newFleet(t, "web1")
	address := strings.Fields(strings.SplitAfter(f.server.output.String(), "agents=")[1])[0]
	f.startAgent("new1", "--server", address, "--pin", strings.TrimSpace(f.run(0, "keys", "pin")))
	f.await("it is pending", func() bool { return strings.Contains(f.run(0, "keys"), "pending") })
	f.want(f.run(3, "run", "new*", "test.ping"), "not accepted yet: new1; see `drover keys`")
}

func TestWhatIsSaidOfAJobThatIsDone(t *testing.T) {
	f := newFleet(t, "web1")
	f.want(f.run(2, "run", "--jid", "two", "*", "test.echo,cmd.run", "hi", ",", "exit 3"), `failed: cmd.run \(exit 3\)\n`)
	f.run(0, "run", "--jid", "one", "--match", "grain", "id:web1", "test.ping")
	f.want(f.run(0, "jobs", "--limit", "1"), ` grain id:web1 `)
	f.want(f.run(0, "jobs", "show", "one"), `\ngrain id:web1: test.ping\n`)
	f.want(f.run(3, "jobs", "retry", "one"), `--unknown`)
}
