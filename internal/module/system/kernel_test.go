package system

import (
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

func expectFile(t *testing.T, h *hosttest.Host, path, want string) {
	t.Helper()
	if got := h.Read(path); got != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestSysctlBringsTheKernelInLine(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Program("sysctl", `echo '1	2' >"$ROOT/proc/sys/net/eth0.5/range"`)
	h.Write("proc/sys/net/eth0.5/range", "3\t4\n")
	h.Write("sysctl.conf", "# note\r\nnet.eth0/5.range = 1 2\r\n")
	args := []any{"name", "net.eth0/5.range", "value", "1 2", "sysctl_file", h.Root + "/sysctl.conf", "sysctl_set", true, "ignoreerrors", true}

	h.Check = true
	moduletest.Expect(t, h.Run("sysctl", args...), "changed", true)
	h.ExpectCommands("")
	h.Check = false
	moduletest.Expect(t, h.Run("sysctl", args...), "changed", true)
	h.ExpectCommands("", "sysctl -e -w -- net.eth0/5.range=1 2", "sysctl -e -p /sysctl.conf")
	moduletest.Expect(t, h.Run("sysctl", args...), "changed", false)
	h.ExpectCommands("")
}

func TestSysctlKeepsNoValueThatTheKernelRefuses(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Program("sysctl", `echo 'sysctl: setting key "vm.x": Invalid argument' >&2`)
	h.Write("proc/sys/vm/x", "1\n")
	h.ExpectFailure(h.Run("sysctl", "name", "vm.x", "value", "bad", "sysctl_file", h.Root+"/conf", "sysctl_set", true), "Invalid argument")
	h.ExpectFailure(h.Run("sysctl", "name", "vm.x", "value", "1\nvm.y=2", "sysctl_file", h.Root+"/conf"), "line break")
	h.ExpectFailure(h.Run("sysctl", "name", "vm.y=2\nvm.x", "value", "yes", "sysctl_file", h.Root+"/conf"), "line break")
	expectFile(t, h, "conf", "")
}

func TestModprobeCommentsOutWhatItReplaces(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Write("proc/modules", "br_netfilter 1 0\n")
	h.Write("etc/modprobe.d/old.conf", "options br-netfilter a=0\noptions other a=0\n")
	moduletest.Expect(t, h.Run("modprobe", "name", "br-netfilter", "params", "a=1 b=2", "persistent", "present"), "changed", true)
	expectFile(t, h, "etc/modprobe.d/br-netfilter.conf", "options br-netfilter a=1\noptions br-netfilter b=2\n")
	expectFile(t, h, "etc/modprobe.d/old.conf", "#options br-netfilter a=0\noptions other a=0\n")
	h.Write("proc/modules", "")
	moduletest.Expect(t, h.Run("modprobe", "name", "br-netfilter", "state", "absent", "persistent", "absent"), "changed", true)
	expectFile(t, h, "etc/modules-load.d/br-netfilter.conf", "#br-netfilter\n")
	h.ExpectFailure(h.Run("modprobe", "name", "--all"), "begins with a dash")
}

func TestAFailedMountLeavesNothingBehind(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Program("mount", `echo "bad option $(cat "$ROOT/fstab")" >&2; exit 32`)
	h.Write("fstab", "# mine\n")
	result := h.Run("mount", "path", h.Root+"/data", "src", "//nas/a", "fstype", "cifs", "opts", "password=hunter22", "opts_no_log", true, "state", "mounted", "fstab", h.Root+"/fstab")
	h.ExpectFailure(result, "cifs ******** 0 0")
	h.ExpectCommands("", "mount -T /fstab /data")
	expectFile(t, h, "fstab", "# mine\n")
}

func TestSwapAreasAreToldApartBySource(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Write("fstab", "/a none swap sw 0 0\n")
	swap := []any{"path", "none", "fstype", "swap", "opts", "sw", "fstab", h.Root + "/fstab"}
	moduletest.Expect(t, h.Run("mount", append(swap, "src", "/b", "state", "present")...), "changed", true)
	moduletest.Expect(t, h.Run("mount", append(swap, "src", "/a", "state", "absent_from_fstab")...), "changed", true)
	expectFile(t, h, "fstab", "/b none swap sw 0 0\n")
}

func TestNoValueBecomesAnOption(t *testing.T) {
	h := hosttest.New(t, kernelModules)
	h.Program("mount", "")
	h.Program("modprobe", "")
	for _, call := range [][]any{
		{"modprobe", "name", "dummy", "params", "--all"},
		{"mount", "path", h.Root + "/mnt", "src", "--all", "fstype", "tmpfs", "state", "mounted", "fstab", h.Root + "/fstab"},
	} {
		h.ExpectFailure(h.Run(call[0].(string), call[1:]...), "begins with a dash")
		h.ExpectCommands("")
	}
}
