package signin

import (
	"os"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
)

const usePAM = "external_auth: {pam: {}}\n"

func TestPAMSettingsThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if err := os.Chmod(write(t, dir, "open", ""), 0o777); err != nil {
		t.Fatal(err)
	}
	for settings, want := range map[string]string{
		"":                         "drover-pam is neither beside this one nor on PATH",
		"auth.pam.helper: absent":  "auth.pam.helper must be the path",
		"auth.pam.helper: open":    "every user can write",
		"auth.pam.service: ../tmp": "auth.pam.service must be the name",
		"auth.pam.python: python3": "auth.pam.python",
	} {
		_, err := configure(t, dir, usePAM+settings)
		wantError(t, settings, err, want)
	}
}

func TestWhatThePAMHelperMayAnswer(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("SERVER_SECRET", "x")
	for _, c := range []struct {
		user, script string
		want         api.Code
		logged       string
	}{
		{"root", `[ "$*|$SERVER_SECRET|$(tr '\0' :)" = 'login||root:se same' ] && echo chatter && echo root`, "", ""},
		{"root", "exit 10", api.Unauthenticated, ""},
		{"root", "echo chroot", api.Unauthenticated, "typed exactly"},
		{"ROOT", "echo ROOT", api.Unauthenticated, "typed exactly"},
		{"root", "exit 0", api.Unavailable, "named no account"},
		{"root", "echo root; echo no modules >&2; exit 11", api.Unavailable, "code 11: no modules"},
		{"root", "echo root; kill -9 $$", api.Unavailable, "code -9"},
	} {
		write(t, dir, pamHelper, "#!/bin/sh\n"+c.script)
		gate := mustConfigure(t, dir, usePAM)
		if got := gate.try(t, "a", c.user, "se same"); got != c.want || !strings.Contains(gate.log.String(), c.logged) {
			t.Errorf("%s: got %q, want %q; the log has %q", c.script, got, c.want, gate.log)
		}
	}
}
