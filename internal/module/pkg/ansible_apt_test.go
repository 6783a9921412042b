package pkg

import (
	"strings"
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// test/modules compares apt with Ansible's, on the real programs. Here are the
// cases that it cannot bring about, and the programs that a call may start.

const aptGet = "apt-get -y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "

func newDebian(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, modulesAt)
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
	const policyHeading = "#!/bin/sh\n# Written by Drover for the length of one task.\n"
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
