//go:build lab

package console

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

func TestTheFleetIsLiveAndFiltered(t *testing.T) {
	f := newFleet(t, "web2", "web10", "db1")
	b := f.open("operator", "")
	b.seeAll(".tile .name", "db1|web2|web10")
	f.agents["web2"].Stop()
	b.see(".tile", "web2", "lost")
	b.enter("[name=target]", "web* and not G@name:web10")
	b.seeAll(".tile .name", "web2")
	b.load("?again" + evaluate[string](b, "location.hash"))
	b.seeAll(".tile .name", "web2")
	b.enter("[name=target]", "web* and (")
	b.see("[role=alert] .bad")
}

func TestKeys(t *testing.T) {
	f := newFleet(t, "web1")
	b := f.open("operator", "#/keys")
	b.see("tr", "web1", "accepted")
	f.addPending("new1")
	f.addPending("new2")
	b.seeAll("td.what", "new1|new2|web1")
	b.see(".badge", "2")

	b.pointAt("[aria-label='Accept new1']")
	b.click("[aria-label='Accept new1']")
	f.AwaitState("new1", api.Connected)
	b.see("tr", "new1", "accepted")
	b.seeAll("td.what", "new1|new2|web1") // the next key has not slid under the pointer
	b.pointAt("h1")
	b.seeAll("td.what", "new2|new1|web1")

	f.agents["web1"].Stop()
	b.click("[aria-label='Delete web1']")
	b.click("dialog button", "Cancel")
	b.seeNo("[aria-busy]")
	if keys := servertest.Must(f.Client.Keys(t.Context()))(t); len(keys) != 3 {
		t.Fatalf("a key was deleted without consent: %v", keys)
	}
	b.click("[aria-label='Delete web1']")
	b.click("dialog button", "Delete")
	b.seeAll("td.what", "new2|new1")
}

func TestEventsAndDriftAcrossARestart(t *testing.T) {
	f := newFleet(t, "web1")
	publish := func(tag string) {
		servertest.Must(0, f.Client.SendEvent(t.Context(), tag, value.DictOf("n", int64(1))))(t)
	}
	b := f.open("operator", "#/events?tag=app/*")
	publish("app/one")
	b.seeAll(".event-tag", "app/one")
	b.pointAt(".event")
	publish("app/two")
	b.see(".waiting", "1 new")
	b.seeAll(".event-tag", "app/one")
	b.pointAt("h1")
	b.seeAll(".event-tag", "app/two|app/one")

	f.Server.Close()
	b.see(".link-state", "Reconnecting")
	f.share("site.yml", "[{hosts: all, gather_facts: false, tasks: [{name: Write the banner, copy: {dest: "+f.shared+"/banner, content: hi}}]}]")
	servertest.Write(t, filepath.Join(f.Dir, "config.yml"), f.settings()+"schedule: {audit: {playbook: site.yml, check: true, hours: 1}}\n")
	f.Start()
	publish("app/three")
	b.seeAll(".event-tag", "app/three|app/two|app/one")
	b.seeNo(".link-state", "Reconnecting")

	b.visit("#/hosts?state=drifted")
	b.click(".tile", "web1")
	b.see(".drift", "site.yml", "Write the banner")
}

func TestTheDemosTour(t *testing.T) {
	t.Parallel()
	demo := exec.Command(servertest.Must(os.Executable())(t), "demo", "--stay", "--agents", "2")
	var complaints servertest.Log
	demo.Env, demo.Stderr = append(os.Environ(), asDrover+"=1"), &complaints
	lines := bufio.NewScanner(servertest.Must(demo.StdoutPipe())(t))
	servertest.Must(0, demo.Start())(t)
	t.Cleanup(func() {
		if err := cmp.Or(demo.Process.Signal(syscall.SIGTERM), demo.Wait()); err != nil || complaints.String() != "" {
			t.Errorf("the demo ended with %v, and said: %s", err, &complaints)
		}
	})
	var dir, origin, hash string
	for hash == "" && lines.Scan() {
		if _, rest, found := strings.Cut(lines.Text(), "on this machine, in "); found {
			dir = rest
		}
		origin, hash, _ = strings.Cut(strings.TrimSpace(lines.Text()), "/console/")
	}
	if hash == "" {
		t.Fatal("the demo printed no link")
	}

	b := newTab(t, origin)
	b.load(hash)
	b.see(".user", "demo")
	if address := evaluate[string](b, "location.href"); strings.Contains(address, "token") {
		t.Errorf("the token is left in %s", address)
	}
	b.click(".tile", "cache1", "pending")
	b.click("a", "Review its key")
	b.click("[aria-label='Accept cache1']")
	b.visit("#/hosts")
	b.see(".tile", "cache1", "connected")
	b.visit("#/run?playbook=site.yml")
	b.see("select", "site.yml")
	b.click("form button.primary", "Run on 3 hosts")
	b.seeAll(".recap p", "changedcache1, web[1-2]")
	b.see(".group", "web[1-2]", "paths differ", "+workers = 8")
	if written := string(servertest.Must(os.ReadFile(filepath.Join(dir, "web1", "app.conf")))(t)); !strings.Contains(written, "workers = 8\n") {
		t.Errorf("web1's settings are:\n%s", written)
	}
}
