package debian

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
	"example.com/drover/internal/resource/pkg/aptsource"
)

// test/modules holds these modules to Ansible with the real apt. Here are the
// cases that it cannot bring about, and the programs that a call may start.

func newDebian(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, Modules)
	h.Program("apt-get", "")
	return h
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
	content, err := os.ReadFile("../../../resource/pkg/pgp/testdata/key.asc")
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
	if got := aptsource.LookupURL("keys.example", "AB"); got != "http://keys.example:11371/pks/lookup?op=get&options=mr&search=0xAB" {
		t.Errorf("a bare key server is asked at %s", got)
	}
}

func TestPPA(t *testing.T) {
	h := newDebian(t)
	_, server := serveKey(t)
	defer func(api, keys string) { aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver = api, keys }(aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver)
	aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver = server, server
	h.Write("etc/os-release", "VERSION_CODENAME=\"noble\"\n")
	h.Write("etc/apt/trusted.gpg.d/README", "")
	moduletest.Expect(t, h.Run("apt_repository", "repo", "ppa:team"), "changed", true)
	if got := h.Read(aptsource.Folder + "ppa_team_noble.list"); got != "deb https://ppa.launchpadcontent.net/team/ppa/ubuntu noble main\n" {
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
	moduletest.Expect(t, h.Run("deb822_repository", args...), "changed", true, "repo", want, "mode", "0644", "dest", h.Root+aptsource.Folder+"my-repo-xy.sources")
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
