//go:build linux

package account

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
)

func TestSaltCommands(t *testing.T) {
	for _, c := range []struct {
		function string
		args     []any
		want     string
	}{
		{"user.chshell", []any{"name", "ann", "shell", "/bin/zsh"}, "usermod|-s|/bin/zsh|--|ann"},
		{"user.chfullname", []any{"name", "ann", "fullname", "Ann Lee"}, "usermod|-c|Ann Lee|--|ann"},
		{"user.chshell", []any{"name", "homeless", "shell", "/bin/sh"}, ""},
		{"user.delete", []any{"name", "ann", "remove", true}, "userdel|-r|--|ann"},
		{"group.adduser", []any{"name", "g2", "username", "ann"}, "usermod|-a|-G|g2|--|ann"},
		{"group.deluser", []any{"name", "g1", "username", "ann"}, "usermod|-G||--|ann"},
		{"group.add", []any{"name", "g3", "gid", 4103}, "groupadd|-g|4103|--|g3"},
	} {
		h := newFakeHost(t)
		moduletest.Expect(t, h.run(t, false, c.function, c.args...), "return", true, "changed", c.want != "")
		if got := h.Commands(); got != c.want {
			t.Errorf("%s ran %q, want %q", c.function, got, c.want)
		}
	}
}

func TestSaltNeitherCreatesNorAdoptsByMistake(t *testing.T) {
	h := newFakeHost(t)
	moduletest.Expect(t, h.run(t, false, "user.add", "name", "ann", "shell", "/bin/zsh"), "failed", true, "return", false)
	moduletest.Expect(t, h.run(t, false, "user.chuid", "name", "anne", "uid", 5), "failed", true)
	moduletest.Expect(t, h.run(t, false, "group.chgid", "name", "g9", "gid", 5), "failed", true)
	moduletest.Expect(t, h.run(t, false, "group.chgid", "name", "4101", "gid", 5), "failed", true)
	moduletest.Expect(t, h.run(t, false, "group.delete", "name", "4101"), "failed", true)
	if got := h.Commands(); got != "" {
		t.Errorf("ran %q", got)
	}
}

func TestSaltLookUps(t *testing.T) {
	h := newFakeHost(t)
	moduletest.Expect(t, h.run(t, false, "user.info", "name", "ann").Dict("return"), "uid", 4100, "fullname", "Ann", "groups", []string{"ann", "g1"})
	moduletest.Expect(t, h.run(t, false, "user.info", "name", "anne"), "return", value.NewDict(0))
	moduletest.Expect(t, h.run(t, false, "group.info", "name", "g1").Dict("return"), "gid", 4101, "members", []string{"bob", "ann"})
}
