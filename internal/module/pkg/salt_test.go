package pkg

import (
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// test/modules runs these functions with the real apt and dnf.

func newSaltDebian(t *testing.T) *hosttest.Host {
	h := newDebian(t)
	h.Write("etc/os-release", "ID=debian\nNAME=Debian\n")
	h.Write("usr/bin/apt-get", "")
	return h
}

func TestADryRunOfApkShowsVersions(t *testing.T) {
	h := newAlpine(t)
	h.Check = true
	moduletest.Expect(t, h.Run("pkg.upgrade"), "changed", true, "return", map[string]versionChange{"curl": {"8.1-r0", "8.2-r0"}})
	moduletest.Expect(t, h.Run("pkg.remove", "name", "curl"), "return", map[string]versionChange{"curl": {"8.1-r0", ""}})
	moduletest.Expect(t, h.Run("pkg.install", "name", "new"), "return", map[string]versionChange{"new": {"", "1.0-r0"}})
	h.ExpectFailure(h.Run("pkg.install", "name", "new", "only_upgrade", true), "apk cannot")
	h.ExpectFailure(h.Run("pkg.hold", "name", "curl"), "no holds")
}

func TestManyPackagesTakeOneTransaction(t *testing.T) {
	h := newSaltDebian(t)
	h.Run("pkg.install", "pkgs", []any{"a", value.DictOf("b", nil), value.DictOf("torn", "2")})
	h.ExpectCommands("", "apt-cache policy -- a b torn", aptGet+"--allow-downgrades install -- a b torn=2")
	h.Run("pkg.install", "name", "*")
	h.ExpectCommands("", aptGet+"upgrade --with-new-pkgs")
}

func TestHolds(t *testing.T) {
	h := newSaltDebian(t)
	h.Write("var/lib/dpkg/status", "Package: a\nStatus: install ok installed\n\nPackage: b\nStatus: hold ok installed\n\n"+
		"Package: c\nStatus: deinstall ok installed\n")
	h.Program("dpkg", `cat >"$ROOT/input"`)
	for function, want := range map[string]string{"pkg.hold": "a hold\nc hold\n", "pkg.unhold": "b install\n"} {
		moduletest.Expect(t, h.Run(function, "name", "a,b,c"), "changed", true)
		h.ExpectCommands("", "dpkg --set-selections")
		if got := h.Read("input"); got != want {
			t.Errorf("%s gave dpkg %q, want %q", function, got, want)
		}
	}
}

func TestOneQueryFindsEveryProvider(t *testing.T) {
	h := hosttest.New(t, modulesAt)
	h.Program("rpm", "")
	moduletest.Expect(t, h.Run("dnf", "name", "a,b,c", "state", "absent"), "changed", false)
	if commands := h.Read("log"); strings.Count(commands, "rpm --query") != 2 {
		t.Errorf("want the list of packages and one more query, got %q", commands)
	}
}
