//go:build lab

package modules

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// Ansible would need rsync, so there is no recording.
func TestSynchronizeAndWaiting(t *testing.T) {
	t.Parallel()
	b := newBench(t, loadSuite(t, "testdata/connection.yml"), 1)
	_, first, second := b.stages(droverHost)
	b.playUntouched(t, stage{"check mode", droverHost, true, b.Cases[:3]})
	for i, result := range b.play(t, drover(t), first)[0] {
		expectOutcome(t, first, i, result, b.Cases[i].firstOutcome())
	}
	b.expectSettled(t, second)
	const want = "port = 80\ncopy/site/one.txt ops:adm\ncopy/site/sub/two.txt ops:adm\nsite/one.txt ops:adm\nsite/sub/two.txt ops:adm"
	got := b.lab.Sh(t, droverHost, `cd /srv; cat renamed; find site copy -type f -printf '%p %u:%g\n' | sort`)
	if strings.TrimSpace(got) != want {
		t.Errorf("the host has\n%s\nwant\n%s", got, want)
	}
	lab.MustRun(t, exec.Command("diff", "-r", "testdata/files/tree", b.fetched(droverHost)+"/site"))
}

// The host runs systemd's own shutdown. Its kernel stays up, so the id of the
// boot does not change, and the time at which systemd started takes its place.
func TestReboot(t *testing.T) {
	t.Parallel()
	l := lab.Up(t, lab.Options{Systemd: true})
	const started = "systemctl show --value --property UserspaceTimestampMonotonic"
	for _, words := range [][]string{
		{"reboot", "boot_time_command=" + started, "msg=back soon", "reboot_timeout=90"},
		{"system.reboot"},
	} {
		before := l.Sh(t, droverHost, started)
		revived := make(chan error)
		go func() { revived <- l.Revive(droverHost).Run() }()
		result := runOnce(t, l, words...)
		if err := <-revived; err != nil {
			t.Fatalf("%s: the host did not shut down: %v\n%v", words[0], err, result)
		}
		if words[0] == "system.reboot" { // it does not wait, and its answer may be lost with the link
			result = runOnce(t, l, "wait_for_connection", "timeout=60")
		}
		if result.Code != 0 || l.Sh(t, droverHost, started) == before {
			t.Fatalf("%s: the host has not come back: %v", words[0], result)
		}
	}
}
