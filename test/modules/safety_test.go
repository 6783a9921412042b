//go:build lab

package modules

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/test/lab"
)

// Here Drover is stricter than Ansible, so there is nothing to compare it with.
func TestRootWritesThroughNoLinkInAnotherUsersHome(t *testing.T) {
	t.Parallel()
	b := newBench(t, loadSuite(t, "testdata/links.yml"), 1)
	for i, result := range b.playUntouched(t, stage{name: "links", host: droverHost, cases: b.Cases}) {
		// A walk through a tree warns and goes on; anything else fails.
		if !strings.Contains(result.Text("msg"), "root does not write through it") && !strings.Contains(value.Repr(result.Get("warnings")), "left alone") {
			t.Errorf("%s was not refused: %s", b.Cases[i].Name, value.Repr(result))
		}
	}
}

func TestUnpackedFilesAreSyncedBeforeTheyAreRenamed(t *testing.T) {
	t.Parallel()
	for count, order := range map[int]string{2: `^(fsync ){2}(rename ){2}$`, 40: `^syncfs (rename ){40}$`} {
		dir := t.TempDir()
		lab.MustRun(t, exec.Command("sh", "-ec", fmt.Sprintf("cd %s; mkdir from to; (cd from; touch $(seq %d)); tar -C from -cf a.tar .", dir, count)))
		lab.MustRun(t, exec.Command("strace", "-f", "-o", dir+"/trace", "-e", "trace=/sync|rename",
			lab.Drover(t), "run", "-i", "a,", "-c", "local", "a", "unarchive", "remote_src=true", "src="+dir+"/a.tar", "dest="+dir+"/to"))
		calls := lab.MustRun(t, exec.Command("sed", "-nE", `s/^[0-9]+ +(fsync|syncfs|rename)[a-z0-9]*\(.*/\1/p`, dir+"/trace"))
		if !regexp.MustCompile(order).MatchString(strings.ReplaceAll(calls+"\n", "\n", " ")) {
			t.Errorf("for %d files, the system calls are:\n%s", count, calls)
		}
	}
}

// Only a power cut would show a missing sync, so the system calls are watched.
func TestAFileGetsItsOwnerAndModeAndIsSyncedBeforeItIsRenamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lab.MustRun(t, exec.Command("strace", "-f", "-y", "-o", dir+"/trace", "-e", "trace=/open|chown|chmod|sync|rename",
		lab.Drover(t), "run", "-i", "a,", "-c", "local", "a", "copy", "content=new", "dest="+dir+"/app.conf", "owner=1", "mode=0640"))
	trace, err := os.ReadFile(dir + "/trace")
	if err != nil {
		t.Fatal(err)
	}
	draft := `.*/\.[^/]*\.conf\b.*`
	rest := string(trace)
	for _, step := range []string{`open.*"[^"]*\.conf", .*O_CREAT.*0600`, `chown` + draft, `chmod` + draft + `0640`, `fsync` + draft, `rename.*app\.conf"`} {
		at := regexp.MustCompile(step).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%s is missing, or out of order:\n%s", step, trace)
		}
		rest = rest[at[1]:]
	}
}
