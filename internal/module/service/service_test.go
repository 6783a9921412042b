package service

import (
	"slices"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// test/modules holds these modules to Ansible with the real systemd and init scripts.

func newOpenRC(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, modulesAt)
	for _, path := range []string{"sbin/openrc", "etc/init.d/up", "etc/init.d/down", "etc/init.d/crashed", "etc/runlevels/default/up"} {
		h.Write(path, "")
	}
	h.Program("rc-service", `case $* in "down status") exit 3 ;; "crashed status") echo " * status: crashed" >&2; exit 32 ;; esac`)
	h.Program("rc-update", "")
	return h
}

func TestWhatOpenRCRefuses(t *testing.T) {
	h := newOpenRC(t)
	h.ExpectFailure(h.Run("service", "name", "up", "masked", true), "masked, which needs systemd")
	h.ExpectFailure(h.Run("service", "name", "../init.d/up", "state", "started"), "Could not find the requested service")
}

func newSystemd(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, modulesAt)
	h.Write("proc/1/comm", "systemd\n")
	h.Write("run/systemd/system/x", "")
	h.Program("systemctl", `case $* in
*show*) printf 'LoadState=loaded\nExecStart={ path=/bin/sh ; argv[]=sh -c a\nActiveState=b }\nActiveState=inactive\nDescription={ odd\n' ;;
*is-enabled*) echo disabled; exit 1 ;;
list-units*) printf 'up.service loaded active running Up\nbad.service loaded failed failed Bad\n' ;;
list-unit-files*) printf 'up.service enabled enabled\nbad.service enabled -\noff.service disabled -\nt@.service static -\n' ;;
is-active*) echo inactive; exit 3 ;;
esac`)
	return h
}

func TestSystemdOptions(t *testing.T) {
	h := newSystemd(t)
	result := h.Run("systemd", "name", "-.mount", "state", "restarted", "scope", "user", "no_block", true, "daemon_reexec", true)
	moduletest.Expect(t, result, "status", value.DictOf(
		"LoadState", "loaded", "ExecStart", "{ path=/bin/sh ; argv[]=sh -c a\nActiveState=b }", "ActiveState", "inactive", "Description", "{ odd",
	))
	const prefix = "systemctl --user --no-block "
	h.ExpectCommands("", prefix+"daemon-reexec", prefix+"show -- -.mount", prefix+"start -- -.mount")
}

func TestOnlyEnablingTakesThePathOfAUnit(t *testing.T) {
	h := newSystemd(t)
	h.Write("opt/own.service", "[Service]\n")
	moduletest.Expect(t, h.Run("systemd", "name", "/opt/own.service", "enabled", true, "state", "started"), "changed", true)
	commands := h.Commands()
	slices.Sort(commands) // the two questions are asked at once
	want := []string{
		"systemctl enable -- /opt/own.service", "systemctl is-enabled --full -- own.service",
		"systemctl show -- own.service", "systemctl start -- own.service",
	}
	if !slices.Equal(commands, want) {
		t.Errorf("ran %q, want %q", commands, want)
	}
}

func TestFacts(t *testing.T) {
	h := newSystemd(t)
	h.Program("etc/init.d/old", "echo old is not running")
	h.Program("etc/init.d/halt", "")
	moduletest.Expect(t, h.Run("service_facts"), "ansible_facts", value.DictOf("services", map[string]serviceFact{
		"old":         {"old", "stopped", "", "sysv"},
		"up.service":  {"up.service", "running", "enabled", "systemd"},
		"bad.service": {"bad.service", "stopped", "failed", "systemd"},
		"off.service": {"off.service", "inactive", "disabled", "systemd"},
		"t@.service":  {"t@.service", "unknown", "static", "systemd"},
	}))
	h.ExpectCommands("halt")
}

func TestSaltFunctions(t *testing.T) {
	h := newOpenRC(t)
	moduletest.Expect(t, h.Run("service.status", "name", "*"), "return", map[string]bool{"up": true, "down": false, "crashed": false})
	h.ExpectCommands("rc-service crashed zap")
	moduletest.Expect(t, h.Run("service.missing", "name", "other"), "return", true)
	moduletest.Expect(t, h.Run("service.get_enabled"), "return", []string{"up"})
	moduletest.Expect(t, h.Run("service.start", "name", "other"), "failed", true, "return", false, "retcode", 1)

	h = newSystemd(t)
	moduletest.Expect(t, h.Run("service.enable", "name", "off", "no_block", true), "return", true, "changed", true)
	h.ExpectCommands("systemctl --no-block enable", "systemctl --no-block enable -- off")
	moduletest.Expect(t, h.Run("service.get_all"), "return", []string{"bad", "off", "t@", "up"})
	h.Program("shutdown", "")
	moduletest.Expect(t, h.Run("system.reboot", "at_time", 5), "changed", true)
	h.ExpectCommands("", "shutdown -r +5")
	h.Check = true
	moduletest.Expect(t, h.Run("system.reboot"), "changed", true)
	h.ExpectCommands("")
}

func TestNoValueBecomesAnOption(t *testing.T) {
	h := newOpenRC(t)
	for _, call := range [][]any{
		{"service", "name", "--all", "state", "started"},
		{"service", "name", "up", "enabled", true, "runlevel", "--all"},
		{"service.status", "name", "--all"},
	} {
		h.ExpectFailure(h.Run(call[0].(string), call[1:]...), "begins with a dash")
		h.ExpectCommands("")
	}
}

func TestSaltsReloadStartsNothing(t *testing.T) {
	h := newSystemd(t)
	h.ExpectFailure(h.Run("service.reload", "name", "off"), "not active")
	h.ExpectCommands("", "systemctl show -- off")
}
