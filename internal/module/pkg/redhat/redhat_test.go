package redhat

import (
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// test/modules holds these modules to Ansible with the real dnf and rpm.

func TestOtherRepositoriesAreLeftAsWritten(t *testing.T) {
	const theirs = "# Ours\r\n[a]\r\nname=A\r\nbaseurl=x\r\n  y\r\n"
	h := hosttest.New(t, Modules)
	h.Write("f.repo", theirs)
	run := func(changed bool, want string, args ...any) {
		t.Helper()
		moduletest.Expect(t, h.Run("yum_repository", append(args, "reposdir", h.Root, "file", "f")...), "changed", changed)
		if got := h.Read("f.repo"); got != want {
			t.Errorf("the file is %q, want %q", got, want)
		}
	}
	run(false, theirs, "name", "a", "description", "A", "baseurl", "x,y")
	run(true, theirs+"[b]\nenabled = 0\nmetalink = m\nname = B\n\t[c]\n\n", "name", "b", "description", "B\n[c]", "metalink", "m", "enabled", false)
	run(true, theirs, "name", "b", "state", "absent")
	run(true, "", "name", "a", "state", "absent")
}
