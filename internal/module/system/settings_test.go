package system

import (
	"os"
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// converge checks that a dry run and the first run change, and leaves the first run's commands.
func converge(t *testing.T, h *hosttest.Host, name, prefix string, commands []string, args ...any) {
	t.Helper()
	h.Check = true
	moduletest.Expect(t, h.Run(name, args...), "changed", true)
	h.ExpectCommands(prefix)
	h.Check = false
	moduletest.Expect(t, h.Run(name, args...), "changed", true)
	h.ExpectCommands(prefix, commands...)
	moduletest.Expect(t, h.Run(name, args...), "changed", false)
}

func TestTimezoneWithoutSystemd(t *testing.T) {
	h := hosttest.New(t, settingModules)
	h.Program("hwclock", `echo LOCAL >"$ROOT/etc/adjtime"`)
	h.Write("usr/share/zoneinfo/Europe/Oslo", "TZif")
	h.Write("etc/localtime", "TZif")
	h.Write("etc/timezone", "Etc/UTC\n")
	converge(t, h, "timezone", "hwclock", []string{"hwclock --systohc --localtime"}, "name", "Europe/Oslo", "hwclock", "local")
	if link, _ := os.Readlink(h.Root + "/etc/localtime"); link != "/usr/share/zoneinfo/Europe/Oslo" || h.Read("etc/timezone") != "Europe/Oslo\n" {
		t.Errorf("the link is %q, and /etc/timezone holds %q", link, h.Read("etc/timezone"))
	}
	h.ExpectFailure(h.Run("timezone", "name", "../../../etc/timezone"), "not available")
}

// Debian has no such program. The text is what that of chkconfig 1.33 prints.
func TestAlternativesOnRedHat(t *testing.T) {
	h := hosttest.New(t, settingModules)
	h.Write("display", "java - status is auto.\n link currently points to /jvm/17\n/jvm/17 - family java-17 priority 17\n follower jar: /jvm/jar\n"+
		"/jvm/11 - family java-11 priority 11\n follower jar: (null)\nCurrent `best' version is /jvm/17.\n")
	h.Program("update-alternatives", `case $1 in --display) cat "$ROOT/display" ;; *) sed -i 's|points to .*|points to /jvm/11|' "$ROOT/display" ;; esac`)
	converge(t, h, "alternatives", "update-alternatives --set", []string{"update-alternatives --set java java-11"}, "name", "java", "family", "java-11")
}

func TestNoSettingBecomesAnOption(t *testing.T) {
	h := hosttest.New(t, settingModules)
	h.Program("getent", "")
	h.Program("update-alternatives", "")
	h.ExpectFailure(h.Run("hostname", "name", "-F/etc/shadow"), "not a host name")
	for _, call := range [][]any{
		{"getent", "database", "--help"},
		{"getent", "database", "passwd", "key", "--help"},
		{"alternatives", "name", "--all", "path", "/bin/sh"},
	} {
		h.ExpectFailure(h.Run(call[0].(string), call[1:]...), "begins with a dash")
		h.ExpectCommands("")
	}
}
