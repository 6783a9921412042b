package salt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// expect runs a command line. Its output, standard error last, must match a pattern whole.
func (f *fleet) expect(line string, exit int, pattern string) {
	f.T.Helper()
	stdin, command, isPiped := strings.Cut(line, " | ")
	if !isPiped {
		stdin, command = "", line
	}
	got := f.answer(stdin, servertest.Must(words.Split(command))(f.T)...)
	if got.Exit != exit || !regexp.MustCompile(`(?s)\A(?:`+pattern+`)\z`).MatchString(returnsInAnyOrder(got.Stdout)+got.Stderr) {
		f.T.Errorf("%s\n got %#v\nwant exit %d and %q", line, got, exit, pattern)
	}
}

func TestTargetFlags(t *testing.T) {
	f := newFleet(t)
	for flags, want := range map[string]string{
		`-E 'web\d$'`: "web1 web2", "-G os:ubuntu": "web1 web2", "--grain-pcre 'os:(Rocky|Cent)'": "db1 db2.example.com",
		"-I tier:data": "db1 db2.example.com", "-J 'app:name:bl.g'": "web10", "-S 198.51.100.128/25": "db2.example.com",
		"-N prodweb": "web1 web2", "-C 'G@os:Debian and not L@ghost,web10'": "Cache-1", "-G --delimiter=/ a:b/c": "db1", "--node single": "web1",
	} {
		f.expect("salt --preview-target "+flags, 0, "- "+strings.ReplaceAll(want, " ", "\n- ")+"\n")
	}
	f.expect("salt -R %web test.ping", 1, "ERROR: .*range_server.*")
	f.expect("salt -G -E web1 test.ping", 64, "Usage: .*only one kind of target.*")
	f.expect("salt --preview-target ''", 1, "ERROR: the target is empty\n")
}

func TestReportedMistakes(t *testing.T) {
	f := newFleet(t, "web1", "web2", "db1")
	f.stop("db1")
	f.expect("salt -C 'not L@ghost' --preview-target", 0, "- db1\n- web1\n- web2\n")
	got := f.run("salt", "--static", "--out=yaml", "-L", "web1,db1,typo", "test.ping")
	if want := (outcome{"db1: Minion did not return. [Not connected]\ntypo: Minion did not return. [No such host]\nweb1: true\n", nonZero, 1}); got != want {
		t.Errorf("got %#v", got)
	}
	f.expect("salt web1 cmd.run false", 1, "web1:\nERROR.*")
	f.expect("salt -b 1 web1 cmd.run false", 1, ".*")
	f.expect("salt --out=txt web1 cmd.run 'v=hi; echo $v'", 0, "web1: hi\n")
	f.expect("salt --out=raw web1 test.echo 16:10", 0, `\{'web1': '16:10'\}\n`)
	f.expect("salt --out=raw web1 cmd.run cat stdin=01", 0, `\{'web1': '01'\}\n`)

	// Each outlasts the time-out. mkdir fails if the other is still at work.
	busy := filepath.Join(t.TempDir(), "busy")
	f.expect(fmt.Sprintf("salt -b 1 -t 0.2 -s 'web*' cmd.run 'mkdir %s && sleep 1 && rmdir %[1]s && echo done'", busy), 0, "web1:\n    done\nweb2:\n    done\n")

	f.expect("salt --queue 1h db1 test.echo later", 1, `db1:\n    Minion did not return. \[Queued\]\n.*`)
	f.agents["db1"].Start()
	f.Await("db1 gets the job", func() bool { return strings.Contains(f.run("salt-run", "jobs.last_run").Stdout, "retcode") })
}

func TestLostHostsCanBeForgotten(t *testing.T) {
	f := newFleet(t, "web1", "web2", "db1")
	f.stop("web2")
	f.stop("db1")
	f.expect("salt-run manage.down removekeys=True tgt='web*'", 0, "- web2\n")
	f.expect("salt-key -l accepted", 0, "Accepted Keys:\ndb1\nweb1\n")
}

func TestAMissingNameIsNoMinion(t *testing.T) {
	f := newFleet(t, "web1")
	f.run("salt", "-L", "a-typo,web1", "test.ping")
	events, _ := f.since("")
	at := slices.IndexFunc(events, func(e *api.Event) bool { return strings.HasSuffix(e.Tag, "/new") })
	if got := fmt.Sprint(texts(events[at].Data.Get("minions")), texts(events[at].Data.Get("missing"))); got != "[web1] [a-typo]" {
		t.Errorf("the minions and the missing are %s", got)
	}
}

func TestSaltsFlags(t *testing.T) {
	f := newFleet(t, "web1")
	file := filepath.Join(t.TempDir(), "out")
	servertest.Write(t, file, "what was there, which is longer than what replaces it\n")
	f.expect("salt --output=txt --out-file "+file+" web1 test.echo 1", 0, "")
	f.expect("salt --out txt --out-file "+file+" --out-file-append web1 test.echo 2", 0, "")
	if got := string(servertest.Must(os.ReadFile(file))(t)); got != "web1: 1\nweb1: 2\n" {
		t.Errorf("the file has %q", got)
	}
	f.expect("salt --out-file "+file+"/x web1 test.ping", 1, "ERROR: --out-file: .*")
	f.expect("salt --out=raw --args-separator=+ web1 test.echo,test.arg , + 1", 0, `\{'web1': \{'test.echo': ',', 'test.arg': \{'args': \[1\].*`)
	f.expect("salt -p web1 test.ping", 0, `web1:\n    True\n.*returned: 1\n.*100% Returns: \[1/1\]\n`)
	f.expect("salt web1 -d test.ping", 0, "test.ping:\n    test.ping: Return true.\n *\n")
	f.expect("salt -l quiet --out=nosuch web1 test.ping", 0, "web1:\n    True\n")
	f.expect("salt --hide-timeout --show-timeout -L web1,typo test.ping", 1, ".*No such host.*")
	f.expect("salt --metadata=7 web1 test.ping", 64, "Usage: .*must be a dict.*")
	f.expect("salt --password=hunter2 web1 test.ping", 1, `ERROR: no answer to "username:": EOF\n`)
	f.expect("salt --version", 0, `salt 3006.0 \(Drover .*\)\n`)
	f.expect("salt-run -d manage.up", 0, "manage.up:\n    manage.up: List the hosts.*")
	f.expect("salt-run manage.down remove=True", 1, "ERROR: Unsupported parameters .*: remove\\..*")
	for _, line := range []string{"salt --return_config=alternative", "salt --out=pony", "salt-call --module-dirs=x", "salt-key --gen-keys=x", "salt-run --async"} {
		flag, _, _ := strings.Cut(strings.Fields(line)[1], "=")
		f.expect(line, 64, "Usage: [^\n]*\n\n[a-z-]+: error: "+flag+"(=pony)? is not supported: [^=]*")
	}
}

func TestAnsiblesModules(t *testing.T) {
	f := newFleet(t, "web1")
	dir := t.TempDir()
	servertest.Write(t, dir+"/a", "text")
	for _, front := range []string{"salt web1 ", "salt-call "} {
		for _, call := range []string{"copy src=" + dir + "/a dest=" + dir + "/b", "template src=a dest=b", "fetch src=a dest=b", "script a", "unarchive src=a dest=b"} {
			f.expect(front+call, 1, "ERROR: .*use `drover run TARGET .*")
		}
		f.expect(front+"copy remote_src=yes src="+dir+"/a dest="+dir+"/c", 0, ".*checksum.*")
		f.expect(front+"copy content=text dest="+dir+"/d", 0, ".*checksum.*")
	}
	if entries := servertest.Must(os.ReadDir(dir))(t); len(entries) != len([]string{"a", "c", "d"}) {
		t.Errorf("the folder has %v", entries)
	}
}

func TestSaltCall(t *testing.T) {
	f := newFleet(t, "web1")
	dir := t.TempDir()
	servertest.Write(t, dir+"/top.sls", "base: {other: [own]}")
	servertest.Write(t, dir+"/own.sls", "tier: own")
	servertest.Write(t, dir+"/motd", "from here\n")
	servertest.Write(t, dir+"/minion", "id: masterless\nfile_client: local\n")
	f.expect("salt-call pillar.get tier", 0, "local:\n    frontend\n")
	f.expect("salt-call --out=txt cp.get_file_str salt://motd", 0, "local: from the server\n")
	f.expect("salt-call --out=txt --file-root "+dir+" cp.get_file_str salt://motd", 0, "local: from here\n")
	f.expect("salt-call --local --id other --pillar-root "+dir+" pillar.get tier", 0, "local:\n    own\n")
	f.expect("salt-call -c "+dir+" grains.get id", 0, "local:\n    masterless\n")
	f.expect("salt-call -g", 0, "local:\n    ----------\n.*    owner:\n        Team Blue\n.*")
	f.expect("salt-call no.such", 255, "'no.such' is not available.\n")
	f.expect("salt-call test.echo", 1, "Passed invalid arguments to test.echo.*")
	f.expect("salt-call cmd.run 'echo no; exit 3'", 1, "local:\n    no\n")
	f.expect("salt-call --retcode-passthrough cmd.run 'echo recorded; exit 3'", 3, "local:\n    recorded\n")
	f.expect("salt-call --local test.echo unrecorded", 0, ".*")
	f.expect("salt-call --no-return-event test.echo unrecorded", 0, ".*")
	f.expect("salt-run --out=raw jobs.last_run", 0, `.*\{'web1': \{'return': 'recorded', 'retcode': 3.*`)
	f.Server.Close()
	f.expect("salt-call test.ping", 0, `local:\n    True\n\[WARNING \] the result is not in the server's job history.*`)
	f.expect("salt web1 test.ping", 1, "ERROR: no server answers.*")
}

func TestSaltKey(t *testing.T) {
	f := newFleet(t, "web1")
	for _, id := range []string{"new1", "new2"} {
		f.addPending(id)
		f.AwaitState(id, api.Pending)
	}
	pin := servertest.Must(f.Client.Server(t.Context()))(t).Pin
	key := servertest.Must(f.Client.Keys(t.Context()))(t)[0]
	f.expect("salt-key -F master", 0, "Local Keys:\nmaster.pub:  "+pin+"\nAccepted Keys:\nweb1:  \\S+\nUnaccepted Keys:\nnew1:  "+key.Fingerprint+"\nnew2:  \\S+\n")
	f.expect("salt-key -f new1", 0, "Unaccepted Keys:\nnew1:  "+key.Fingerprint+"\n")
	f.expect("salt-key -p new1", 0, "Unaccepted Keys:\nnew1:  U[A-Z2-7]{55}\n")
	f.expect("salt-key -A", 1, ".*-y does not ask\n")
	f.expect("no\n | salt-key -A", 0, `The following keys are going to be accepted:\nUnaccepted Keys:\nnew1\nnew2\nProceed\? \[n/Y\] `)
	f.expect("\n | salt-key -D", 0, `.*Proceed\? \[N/y\] `)
	f.expect("salt-key -y -d new1 new2", 64, "Usage: .*unrecognized arguments: new2.*")
	f.expect("salt-key -y -a new1 -d new2", 64, "Usage: .*one run does one thing.*")
	f.expect("salt-key -l un", 0, "Unaccepted Keys:\nnew1\nnew2\n")
	f.expect("\n | salt-key -a new1", 0, ".*Key for minion new1 accepted.\n")
	f.AwaitState("new1", api.Connected)
	f.expect("salt-key -qyR", 0, "")
	f.expect("salt-key --out=raw", 0, `\{'minions': \['new1', 'web1'\], 'minions_pre': \[\], 'minions_rejected': \['new2'\], 'minions_denied': \[\]\}\n`)
	f.expect("salt-key -y -a new2", 0, "The key glob 'new2' does not match any unaccepted keys.\n")
	f.expect("salt-key -y -a new2 --include-rejected", 0, ".*Rejected Keys:\nnew2\nKey for minion new2 accepted.\n")
	f.agents["new1"].Stop()
	f.agents["new2"].Stop()
	f.expect("y\n | salt-key -d new1,new2", 0, ".*Key for minion new1 deleted.\nKey for minion new2 deleted.\n")
	f.expect("salt-key -l acc", 0, "Accepted Keys:\nweb1\n")
}
