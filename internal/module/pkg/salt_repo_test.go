package pkg

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/aptsource"
)

// test/salt holds the other ways to configure a repository to Salt's answers.
func TestAKeyComesFromAKeyServer(t *testing.T) {
	const fingerprint = "BBA7182AE7A2723BAC5FD2672476EF1A1EF2EF3B"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pks/lookup" {
			http.ServeFile(w, r, "../../resource/pkg/pgp/testdata/key.asc")
			return
		}
		_, _ = w.Write([]byte(`{"signing_key_fingerprint": "` + fingerprint + `"}`))
	}))
	defer server.Close()
	defer func(api, keys string) { aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver = api, keys }(aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver)
	aptsource.LaunchpadAPI, aptsource.UbuntuKeyserver = server.URL, server.URL
	h := resource.Host{Root: t.TempDir()}
	for path, text := range map[string]string{"/etc/os-release": "UBUNTU_CODENAME=noble\n", "/etc/apt/trusted.gpg.d/README": ""} {
		if _, err := managed.EnsureText(t.Context(), h, h.Root+path, text, managed.Attributes{}); err != nil {
			t.Fatal(err)
		}
	}
	ensure := func(name string, args aptRepoArgs) (*value.Dict, error) {
		return (&aptRepositories{&repoArgs{aptRepoArgs: args}, new(module.Call), h}).ensure(t.Context(), name)
	}
	signed := "deb [signed-by=" + h.Root + "/keys/own.gpg] file:/own stable main"
	if _, err := ensure(signed, aptRepoArgs{aptKeyArgs: aptKeyArgs{KeyID: []any{"DEADBEEF"}, Keyserver: server.URL}}); err == nil {
		t.Error("a key with another id was accepted")
	}
	for _, c := range []struct {
		name, keyring, file, line string
		args                      aptRepoArgs
	}{
		{signed, "/keys/own.gpg", aptsource.MainFile, signed, aptRepoArgs{aptKeyArgs: aptKeyArgs{KeyID: []any{int64(0x1EF2EF3B)}, Keyserver: server.URL}}},
		{
			"any", "/etc/apt/trusted.gpg.d/team_ubuntu_tools.gpg", aptsource.Folder + "team-ubuntu-tools-noble.list",
			"deb https://ppa.launchpadcontent.net/team/tools/ubuntu noble main", aptRepoArgs{PPA: "team/tools"},
		},
	} {
		for _, wantChanges := range []int{1, 0} {
			if changes, err := ensure(c.name, c.args); err != nil || changes.Len() != wantChanges {
				t.Fatalf("%s changed %s: %v", c.line, value.Repr(changes), err)
			}
		}
		if rings, err := aptsource.Keyrings(h, h.Root+c.keyring); err != nil || !rings[0].Has(fingerprint) {
			t.Errorf("%s lacks the key: %v", c.keyring, err)
		}
		if text, _, _ := managed.ReadText(h.Root + c.file); text != c.line+"\n" {
			t.Errorf("%s has %q", c.file, text)
		}
	}
}
