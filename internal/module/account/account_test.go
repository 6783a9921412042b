//go:build linux

package account

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/resource/file/managed"
)

const (
	shadowTools = "useradd usermod userdel groupadd groupmod groupdel chage luseradd lusermod lgroupmod lchage"
	// fakeTool records its words, and lets a new user be found.
	fakeTool = `#!/bin/sh
IFS='|'; echo "${0##*/}|$*" >>"$ETC/log"
case $0 in *useradd | *adduser) for name; do :; done; echo "$name:x:4242:4242::/:/bin/sh" >>"$ETC/passwd" ;; esac
`
	fakeGetent = `#!/bin/sh
while read -r line; do echo "$line"; done <"$ETC/$2"
`
)

// fakeHost has the users ann and homeless, and tools that change nothing.
type fakeHost struct{ etc string }

func newFakeHost(t *testing.T, tools string) fakeHost {
	h := fakeHost{t.TempDir()}
	files := map[string]string{
		"passwd":       fmt.Sprintf("ann:x:4100:4100:Ann:%s:/bin/sh\nhomeless:x:%d:%d::%[1]s/home:/bin/sh\n", h.etc, os.Getuid(), os.Getgid()),
		"group":        "ann:x:4100:\ng1:x:4101:bob,ann\ng2:x:4102:joanna\n",
		"shadow":       "ann:!hash:20000:0:99999:7::21990:\n",
		"login.defs":   "#HOME_MODE 0700\nUMASK\t027\n",
		"skel/sub/.rc": "rc",
		"bin/getent":   fakeGetent,
		"log":          "",
	}
	for tool := range strings.FieldsSeq(tools) {
		files["bin/"+tool] = fakeTool
	}
	for name, content := range files {
		path := filepath.Join(h.etc, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", h.etc+"/bin")
	t.Setenv("ETC", h.etc)
	return h
}

func (h fakeHost) run(t *testing.T, check bool, name string, args ...any) *value.Dict {
	t.Helper()
	return moduletest.RunCall(t, database(h.etc).modules(), name, &module.Call{Check: check}, args...)
}

func (h fakeHost) commands() string {
	log, _ := os.ReadFile(h.etc + "/log")
	return strings.TrimSuffix(string(log), "\n")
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
			h := newFakeHost(t, shadowTools)
			moduletest.Expect(t, h.run(t, true, c.module, c.args...), "changed", c.want != "")
			if got := h.commands(); got != "" {
				t.Errorf("the dry run ran %s", got)
			}
			moduletest.Expect(t, h.run(t, false, c.module, c.args...), "changed", c.want != "")
			if got := h.commands(); got != c.want {
				t.Errorf("ran %q", got)
			}
		})
	}
}

func TestResults(t *testing.T) {
	h := newFakeHost(t, shadowTools)
	moduletest.Expect(t, h.run(t, false, "user", "name", "ann", "groups", "g1", "password", "hash"),
		"name", "ann", "state", "present", "append", false, "move_home", false, "uid", 4100, "group", 4100,
		"comment", "Ann", "home", h.etc, "shell", "/bin/sh", "groups", "g1", "password", "NOT_LOGGING_PASSWORD")
	moduletest.Expect(t, h.run(t, false, "user", "name", "ann", "groups", "nope"), "failed", true, "msg", "Group nope does not exist")
	moduletest.Expect(t, h.run(t, false, "group", "name", "g1"), "name", "g1", "state", "present", "system", false, "gid", 4101)
	if err := os.WriteFile(h.etc+"/bin/useradd", []byte("#!/bin/sh\necho taken >&2; exit 4"), 0o700); err != nil {
		t.Fatal(err)
	}
	moduletest.Expect(t, h.run(t, false, "user", "name", "new"), "failed", true, "changed", false, "rc", 4, "msg", "taken\n")
}

func TestMissingHomeIsCreated(t *testing.T) {
	h := newFakeHost(t, shadowTools)
	moduletest.Expect(t, h.run(t, true, "user", "name", "homeless"), "changed", true)
	if managed.Peek(h.etc+"/home", false) != nil {
		t.Fatal("the dry run made the home")
	}
	moduletest.Expect(t, h.run(t, false, "user", "name", "homeless"), "changed", true)
	moduletest.Expect(t, h.run(t, false, "user", "name", "homeless"), "changed", false)
	if rc, _ := os.ReadFile(h.etc + "/home/sub/.rc"); string(rc) != "rc" || managed.Peek(h.etc+"/home", false).Mode != 0o750 {
		t.Errorf("the home has mode %o, and its copy of the skeleton holds %q", managed.Peek(h.etc+"/home", false).Mode, rc)
	}
}

func TestBusyBox(t *testing.T) {
	h := newFakeHost(t, "adduser addgroup delgroup chpasswd")
	task := &userTask{
		userArgs: &userArgs{Name: "new", System: true, Shell: new("/bin/ash"), passwordArgs: passwordArgs{Password: new("*")}},
		tools:    &tools{call: &module.Call{Env: os.Environ()}, outcome: &outcome{}},
	}
	if err := task.createWithBusyBox(t.Context(), membership{join: []string{"g1"}, leave: []string{"g2"}}); err != nil {
		t.Fatal(err)
	}
	if got, want := h.commands(), "adduser|-D|-s|/bin/ash|-H|-S|--|new\nchpasswd|-e\naddgroup|--|new|g1\ndelgroup|--|new|g2"; got != want {
		t.Errorf("ran %q, want %q", got, want)
	}
	if err := task.modifyWithBusyBox(t.Context(), []string{"-u", "1"}, membership{}, shadow{}); err == nil {
		t.Error("a change of uid was passed over")
	}
}

func TestFingerprint(t *testing.T) {
	for key, want := range map[string]string{
		"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHaRTGwEzK9B3wLfLjmCaslojheWqArLxgbBPTCHDWvg c\n": "256 SHA256:OOqz8IZf14EzymsizugVJkLo0932A2AkBSdFdkP+QNk c (ED25519)",
		"ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQDLVGfSOHuzNyaeBultRu2wMpiKJgyPlUZKYypVmQPZLzL0d188VSh7zx5YPadUIw+M/d+Nh8vqhQH2mBk7lCFRje+Su05+t3NSOS1tSGC+okC/ZWa0WZCEWgKdHtCs5am5iQqR+BE3ihHLpwdXoSafhAQVtu2M94WG502C6tyZ7Q== a b": "1024 SHA256:16REEfhFaSwH47Sd8/ZBL9EiKyjKFqqepdNaW/aKNso a b (RSA)",
		"root:$6$secret:20000": "",
	} {
		if got := fingerprint(key); got != want {
			t.Errorf("fingerprint(%q) = %q, want %q", key, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		blob := rapid.SliceOf(rapid.ByteRange(0, 3)).Draw(t, "blob")
		size := 0
		for _, part := range splitBlob(blob) {
			size += 4 + len(part)
		}
		if size > len(blob) {
			t.Fatalf("%d bytes came of %d", size, len(blob))
		}
	})
}
