package apt

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/tool/tooltest"
)

// test/modules holds these modules to Ansible with the real apt. Here are the
// cases that it cannot bring about, and the programs that a call may start.

const aptGet = "apt-get -y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "

func newDebian(t *testing.T) *tooltest.Host {
	h := tooltest.New(t, Modules)
	var status strings.Builder
	for _, p := range [][4]string{
		{"dpkg", "amd64", "1.21", "installed"}, {"curl", "amd64", "1:7.88-1", "installed"}, {"libc6", "i386", "2.36", "installed"},
		{"tzdata", "all", "2024a", "installed"}, {"torn", "amd64", "1", "half-configured"},
	} {
		status.WriteString("Package: " + p[0] + "\nStatus: install ok " + p[3] + "\nArchitecture: " + p[1] + "\nVersion: " + p[2] + "\nDescription: x\n Version: 9\n\n")
	}
	h.Write("var/lib/dpkg/status", status.String())
	h.Program("apt-cache", `for name in a b torn libc6 $(cat "$ROOT/fetched"); do printf '%s:\n  Candidate: 2\n  Version table:\n     2 500\n        500 file:/x ./ Packages\n' $name; done`)
	h.Program("apt-get", `case $* in *update) echo fresh >"$ROOT/fetched" ;; *) echo "1 upgraded, 0 newly installed, 0 to remove" ;; esac`)
	return h
}

func TestNoProgramStartsWhenNothingIsToDo(t *testing.T) {
	h := newDebian(t)
	h.Write("var/lib/apt/lists/lock", "")
	for _, args := range [][]any{
		{"name", "curl=1:7.88-1, tzdata:amd64,libc6:i386,curl>=7.90", "cache_valid_time", 3600},
		{"name", "libc6,unknown,curl=6", "state", "absent"},
	} {
		moduletest.Expect(t, h.Run("apt", args...), "changed", false)
		h.ExpectCommands("")
	}
}

func TestAFreshImageIsUpdatedAsAnsibleWould(t *testing.T) {
	h := newDebian(t)
	h.ExpectFailure(h.Run("apt", "name", "fresh", "update_cache", false), "No package matching 'fresh'")
	moduletest.Expect(t, h.Run("apt", "name", "fresh"), "changed", true)
	h.ExpectCommands("apt-get", "apt-get -q update", aptGet+"install -- fresh")
}

func TestOnlyAnExactVersionOverridesAPin(t *testing.T) {
	h := newDebian(t)
	h.Program("apt-cache", `printf 'a:\n  Candidate: 1\n  Version table:\n     2 500\n     1 1000\n'`)
	h.ExpectFailure(h.Run("apt", "name", "a>=2"), "no available installation candidate for a>=2")
	moduletest.Expect(t, h.Run("apt", "name", "a=2"), "changed", true)
}

func TestAnUnreachableServerFailsAnUpdate(t *testing.T) {
	h := newDebian(t)
	h.Program("apt-get", "echo 'W: Failed to fetch http://a/InRelease  Connection refused' >&2")
	h.ExpectFailure(h.Run("apt", "update_cache", true, "update_cache_retries", 2, "update_cache_retry_max_delay", 0), "Connection refused")
	h.ExpectCommands("", "apt-get -q update", "apt-get -q update")
}

func TestLocks(t *testing.T) {
	h := newDebian(t)
	h.Program("apt-get", `[ -e "$ROOT/free" ] && exit; touch "$ROOT/free"; echo "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7" >&2; exit 100`)
	moduletest.Expect(t, h.Run("apt", "name", "a"), "changed", true)
	h.ExpectCommands("apt-get", aptGet+"install -- a", aptGet+"install -- a")
	h.Program("apt-get", `echo "E: Could not get lock. It is held by process 7" >&2; exit 100`)
	h.ExpectFailure(h.Run("apt", "name", "a", "lock_timeout", 0), "held by process 7")
}

func TestThePolicyIsPutBack(t *testing.T) {
	const path = "usr/sbin/policy-rc.d"
	for _, files := range []map[string]string{{path: "mine"}, {path: policyHeading, path + ".drover-saved": "mine"}} {
		h := newDebian(t)
		for name, content := range files {
			h.Write(name, content)
		}
		h.Program("apt-get", `"$ROOT/`+path+`"; echo "policy $?" >&2; exit 100`)
		h.ExpectFailure(h.Run("apt", "name", "a", "policy_rc_d", 101), "policy 101")
		if h.Read(path) != "mine" || h.Read(path+".drover-saved") != "" {
			t.Errorf("from %v, the policy became %q", files, h.Read(path))
		}
	}
}

func TestBadInputStartsNothing(t *testing.T) {
	h := newDebian(t)
	h.ExpectFailure(h.Run("apt", "name", "a,-oDebug=1"), "begins with a dash")
	h.ExpectCommands("")
	h.ExpectFailure(h.Run("apt", "name", "a=1=2"), "invalid package spec")
	h.ExpectFailure(h.Run("debconf", "name", "a", "question", "q", "vtype", "string", "value", "x\nb q string y"), "single line")
	h.ExpectCommands("")
}

func TestASourceThatBreaksAptIsTakenBack(t *testing.T) {
	h := newDebian(t)
	const original = "\ufeffdeb  http://a/  b c\r\n#deb http://off/ b c\r\n"
	h.Write("etc/apt/sources.list", original)
	h.Program("apt-get", "echo E: no Release >&2; exit 100")
	moduletest.Expect(t, h.Run("apt_repository", "repo", "deb http://a/ b c"), "changed", false)
	for _, repo := range []string{"deb http://off/ b c", "deb http://new/ b c"} {
		h.ExpectFailure(h.Run("apt_repository", "repo", repo, "update_cache_retries", 1), "no Release")
	}
	if got := h.Read("etc/apt/sources.list") + h.Read("etc/apt/sources.list.d/new.list"); got != original {
		t.Errorf("the sources are %q", got)
	}
}

const fingerprint = "BBA7182AE7A2723BAC5FD2672476EF1A1EF2EF3B"

// serveKey answers as Launchpad and as a key server.
func serveKey(t *testing.T) (key, address string) {
	content, err := os.ReadFile("../pgp/testdata/key.asc")
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/pks/lookup", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	mux.HandleFunc("/~team/+archive/ppa", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"signing_key_fingerprint": "` + fingerprint + `"}`))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return string(content), server.URL
}

func TestKeys(t *testing.T) {
	h := newDebian(t)
	h.Write("etc/apt/trusted.gpg.d/broken.gpg", "<html>")
	key, server := serveKey(t)
	h.ExpectFailure(h.Run("apt_key", "id", "DEADBEEF", "keyserver", server), "nothing was added")
	ids := []string{"2476EF1A1EF2EF3B", "BDEB27221C47E994"}
	moduletest.Expect(t, h.Run("apt_key", "data", key), "changed", true, "before", []string{}, "after", ids, "fp", ids[0], "short_id", "1EF2EF3B")
	moduletest.Expect(t, h.Run("apt_key", "id", "0x1ef2ef3b", "url", server+"/never-asked"), "changed", false, "before", []string{"1EF2EF3B", "1C47E994"})
	const armored = "/etc/apt/trusted.gpg.d/own.asc"
	moduletest.Expect(t, h.Run("apt_key", "url", server+"/pks/lookup", "keyring", h.Root+armored), "changed", true)
	if h.Read(armored) != key {
		t.Errorf("the keyring is %q", h.Read(armored))
	}
	moduletest.Expect(t, h.Run("apt_key", "id", fingerprint, "state", "absent"), "changed", true, "after", []string{})
	moduletest.Expect(t, h.Run("apt_key", "id", fingerprint, "state", "absent"), "changed", false)
	if got := lookupURL("keys.example", "AB"); got != "http://keys.example:11371/pks/lookup?op=get&options=mr&search=0xAB" {
		t.Errorf("a bare key server is asked at %s", got)
	}
}

func TestPPA(t *testing.T) {
	h := newDebian(t)
	_, server := serveKey(t)
	defer func(api, keys string) { launchpadAPI, ubuntuKeyserver = api, keys }(launchpadAPI, ubuntuKeyserver)
	launchpadAPI, ubuntuKeyserver = server, server
	h.Write("etc/os-release", "VERSION_CODENAME=\"noble\"\n")
	h.Write("etc/apt/trusted.gpg.d/README", "")
	moduletest.Expect(t, h.Run("apt_repository", "repo", "ppa:team"), "changed", true)
	if got := h.Read(sourcesFolder + "ppa_team_noble.list"); got != "deb https://ppa.launchpadcontent.net/team/ppa/ubuntu noble main\n" {
		t.Errorf("the source is %q", got)
	}
	moduletest.Expect(t, h.Run("apt_key", "id", fingerprint), "changed", false)
	moduletest.Expect(t, h.Run("apt_repository", "repo", "ppa:team/ppa"), "changed", false)
	moduletest.Expect(t, h.Run("apt_repository", "repo", "ppa:team", "state", "absent"), "changed", true)
}

// The texts are those that Ansible writes for the same arguments.
func TestDeb822(t *testing.T) {
	h := newDebian(t)
	key, server := serveKey(t)
	args := []any{"name", "My Repo_x.y", "uris", "http://a,http://b", "suites", "stable", "enabled", false, "signed_by", "-----BEGIN\n\nabc\n-----END\n"}
	const want = "Enabled: no\nX-Repolib-Name: My Repo_x.y\nSigned-By:\n    -----BEGIN\n    .\n    abc\n    -----END\nSuites: stable\nTypes: deb\nURIs: http://a http://b\n"
	h.Check = true
	moduletest.Expect(t, h.Run("deb822_repository", args...), "changed", true)
	h.Check = false
	moduletest.Expect(t, h.Run("deb822_repository", args...), "changed", true, "repo", want, "mode", "0644", "dest", h.Root+sourcesFolder+"my-repo-xy.sources")
	moduletest.Expect(t, h.Run("deb822_repository", args...), "changed", false)
	moduletest.Expect(t, h.Run("deb822_repository", "name", "b", "signed_by", server+"/pks/lookup"), "key_filename", h.Root+"/etc/apt/keyrings/b.asc")
	saved := h.Read("etc/apt/keyrings/b.asc")
	moduletest.Expect(t, h.Run("deb822_repository", "name", "b", "state", "absent"), "changed", true)
	if saved != key || h.Read("etc/apt/keyrings/b.asc") != "" {
		t.Error("the key was not saved, or not removed")
	}
}

func TestAPasswordIsComparedAndNotShown(t *testing.T) {
	h := newDebian(t)
	h.Program("debconf-show", "echo '* db/root: (password omitted)'")
	h.Program("debconf-set-selections", `cat >"$ROOT/input"`)
	h.Write("var/cache/debconf/passwords.dat", "Name: db/root\nValue: hush\n")
	args := []any{"name", "db", "question", "db/root", "vtype", "password", "value"}
	moduletest.Expect(t, h.Run("debconf", append(args, "hush")...), "changed", false)
	moduletest.Expect(t, h.Run("debconf", append(args, "new")...), "changed", true, "current", map[string]string{"db/root": omittedPassword})
	if got := h.Read("input"); got != "db db/root password new\n" {
		t.Errorf("debconf was given %q", got)
	}
}

func TestOnlyAListOfChoicesHasNoOrder(t *testing.T) {
	h := newDebian(t)
	h.Program("debconf-show", "echo '* a/many: x, y'")
	h.Check = true
	args := []any{"name", "a", "question", "a/many", "vtype", "multiselect", "value"}
	moduletest.Expect(t, h.Run("debconf", append(args, []string{"y", "x"})...), "changed", false)
	moduletest.Expect(t, h.Run("debconf", append(args, "y, x")...), "changed", true)
	h.ExpectFailure(h.Run("debconf", append(args, []any{"y", 1})...), "Invalid value provided")
}

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("0.9 1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+b1 1.0-2 1.0-10 1.0a 1.0+dfsg 1.0.1 1.9 1.10 99999999999999999999 1:0.1")
	for i, a := range ascending {
		for j, b := range ascending {
			if got := compareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s is %d", a, b, got)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.StringMatching(`[01a~.:+-]{0,6}`)
		a, b := versions.Draw(t, "a"), versions.Draw(t, "b")
		if compareVersions(a, b) != -compareVersions(b, a) || compareVersions("0:"+a+"-0", "00:"+a+"-") != 0 {
			t.Fatal("the order is inconsistent")
		}
	})
}
