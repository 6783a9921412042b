//go:build linux

package account

import (
	"os"
	"testing"

	"example.com/drover/internal/resource/account/accounttest"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/resource/file/managed"
)

type fakeHost struct{ accounttest.Host }

func newFakeHost(t *testing.T) fakeHost { return fakeHost{accounttest.New(t, accounttest.ShadowTools)} }

func (h fakeHost) run(t *testing.T, check bool, name string, args ...any) *value.Dict {
	t.Helper()
	return moduletest.RunCall(t, root(h.Root).modules(), name, &module.Call{Check: check}, args...)
}

// The commands are Ansible's, but for the "--" and the order of options.
func TestCommands(t *testing.T) {
	for _, c := range []struct {
		module string
		args   []any
		want   string
	}{
		{"group", []any{"name", "g1", "gid", 4101, "system", true}, ""},
		{"group", []any{"name", "new", "state", "absent"}, ""},
		{"group", []any{"name", "new", "gid", 4200, "system", true, "gid_min", 200}, "groupadd|-g|4200|-r|-K|GID_MIN=200|--|new"},
		{"group", []any{"name", "--root=/x"}, "groupadd|--|--root=/x"},
		{"group", []any{"name", "g1", "gid", 4102, "non_unique", true}, "groupmod|-g|4102|-o|--|g1"},
		{"group", []any{"name", "g1", "state", "absent", "force", true}, "groupdel|-f|--|g1"},

		{"user", []any{"name", "ann", "uid", 4100, "group", "ann", "groups", "g1", "comment", "Ann", "shell", "/bin/sh", "password", "hash",
			"password_lock", true, "expires", 1900000000, "password_expire_max", 99999, "password_expire_account_disable", -1}, ""},
		{"user", []any{"name", "ann", "groups", []any{4101}, "append", true, "password", "other", "update_password", "on_create"}, ""},
		{"user", []any{"name", "new", "state", "absent"}, ""},
		{"user", []any{"name", "new"}, "useradd|-m|--|new"},
		{"user", []any{"name", "-o"}, "useradd|-m|--|-o"},
		{"user", []any{"name", "g2", "system", true, "createhome", false, "uid_min", 300}, "useradd|-N|-M|-r|-K|UID_MIN=300|--|g2"},
		{"user", []any{"name", "new", "uid", 4300, "non_unique", true, "group", 4101, "groups", "g2, g1", "comment", "-c", "expires", 1900000000,
			"password", "*", "password_lock", true, "skeleton", "/s", "umask", "027", "password_expire_account_disable", 4, "password_expire_max", 9},
			"useradd|-u|4300|-o|-g|4101|-G|g2,g1|-c|-c|-e|2030-03-17|-f|4|-p|!*|-m|-k|/s|-K|UMASK=027|--|new\nchage|-M|9|--|new"},
		{"user", []any{"name", "ann", "groups", "g2", "append", true}, "usermod|-a|-G|g2|--|ann"},
		{"user", []any{"name", "ann", "groups", ""}, "usermod|-G||--|ann"},
		{"user", []any{"name", "ann", "groups", []any{}}, "usermod|-G||--|ann"},
		{"user", []any{"name", "ann", "uid", 4300, "group", "g1", "home", "/", "move_home", true}, "usermod|-u|4300|-g|4101|-d|/|-m|--|ann"},
		{"user", []any{"name", "ann", "password_lock", false, "expires", -1}, "usermod|-e||-U|--|ann"},
		{"user", []any{"name", "ann", "password_lock", true, "password", "*"}, "usermod|-p|!*|--|ann"},
		{"user", []any{"name", "ann", "password_expire_min", 0, "password_expire_warn", 3}, "chage|-W|3|--|ann"},
		{"user", []any{"name", "ann", "local", true, "groups", "g2", "expires", 0}, "lchage|-E|0|--|ann\nlgroupmod|-M|ann|--|g2\nlgroupmod|-m|ann|--|g1"},
		{"user", []any{"name", "ann", "state", "absent", "remove", true, "force", true}, "userdel|-f|-r|--|ann"},
	} {
		t.Run(c.want, func(t *testing.T) {
			h := newFakeHost(t)
			moduletest.Expect(t, h.run(t, true, c.module, c.args...), "changed", c.want != "")
			if got := h.Commands(); got != "" {
				t.Errorf("the dry run ran %s", got)
			}
			moduletest.Expect(t, h.run(t, false, c.module, c.args...), "changed", c.want != "")
			if got := h.Commands(); got != c.want {
				t.Errorf("ran %q", got)
			}
		})
	}
}

func TestResults(t *testing.T) {
	h := newFakeHost(t)
	moduletest.Expect(t, h.run(t, false, "user", "name", "ann", "groups", "g1", "password", "hash"),
		"name", "ann", "state", "present", "append", false, "move_home", false, "uid", 4100, "group", 4100,
		"comment", "Ann", "home", h.Etc, "shell", "/bin/sh", "groups", "g1", "password", "NOT_LOGGING_PASSWORD")
	moduletest.Expect(t, h.run(t, false, "user", "name", "ann", "groups", "nope"), "failed", true, "msg", "Group nope does not exist")
	moduletest.Expect(t, h.run(t, false, "group", "name", "g1"), "name", "g1", "state", "present", "system", false, "gid", 4101)
	if err := os.WriteFile(h.Etc+"/bin/useradd", []byte("#!/bin/sh\necho taken >&2; exit 4"), 0o700); err != nil {
		t.Fatal(err)
	}
	moduletest.Expect(t, h.run(t, false, "user", "name", "new"), "failed", true, "changed", false, "rc", 4, "msg", "taken\n")
}

func TestMissingHomeIsCreated(t *testing.T) {
	h := newFakeHost(t)
	moduletest.Expect(t, h.run(t, true, "user", "name", "homeless"), "changed", true)
	if managed.Peek(h.Etc+"/home", false) != nil {
		t.Fatal("the dry run made the home")
	}
	moduletest.Expect(t, h.run(t, false, "user", "name", "homeless"), "changed", true)
	moduletest.Expect(t, h.run(t, false, "user", "name", "homeless"), "changed", false)
	if rc, _ := os.ReadFile(h.Etc + "/home/sub/.rc"); string(rc) != "rc" || managed.Peek(h.Etc+"/home", false).Mode != 0o750 {
		t.Errorf("the home has mode %o, and its copy of the skeleton holds %q", managed.Peek(h.Etc+"/home", false).Mode, rc)
	}
}
