//go:build lab

package fleet

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/processes"
)

// oldestRelease is the first release that speaks link.OldestProtocol. The clone must have this commit.
const oldestRelease = "8a03aef"

func buildReleasedAgent(t *testing.T) string {
	dir := t.TempDir()
	build := exec.Command("sh", "-ec", `git -C ../.. archive -o "$1/source.tar" "$2"
		cd "$1"; tar -xf source.tar; go build -trimpath -buildvcs=false -o agent ./cmd/drover-agent`, "sh", dir, oldestRelease)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", oldestRelease, err, output)
	}
	return filepath.Join(dir, "agent")
}

func TestAReleasedAgentWorksWithThisServer(t *testing.T) {
	program := buildReleasedAgent(t)
	f := newFleet(t, "new")
	token := strings.TrimSpace(f.run(0, "keys", "token"))
	released := processes.New(t, f.dir, "--dir", f.path("old"), "--id", "old", "--join", token)
	released.Path, released.Args[0] = program, program
	released.Launch(t)
	f.awaitConnected(2)

	f.want(f.run(0, "run", "old", "cmd.run", "echo as a job"), "as a job")
	f.want(f.run(2, "run", "old", "cmd.run", "exit 3"), "failed")
	servertest.Write(t, f.path("text"), "from the controller")
	servertest.Write(t, f.path("play.yml"), "- {hosts: old, tasks: [copy: {src: text, dest: "+f.path("copied")+"}]}")
	f.run(0, "play", "play.yml")
	f.want(f.read("copied"), "^from the controller$")

	f.run(0, "run", "old", "cmd.run", gated, "--jid", "held", "--async")
	f.awaitStarts(1)
	f.run(0, "jobs", "kill", "held")
	f.want(f.run(0, "jobs", "list", "--limit=1"), "^held .* 1 failed")
}
