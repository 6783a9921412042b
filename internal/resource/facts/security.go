package facts

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

func probeAppArmor(_ context.Context, h *host, f *findings) {
	status := "disabled"
	if h.exists("/sys/kernel/security/apparmor") {
		status = "enabled"
	}
	f.set("apparmor", value.DictOf("status", status))
}

func probeFIPS(_ context.Context, h *host, f *findings) {
	f.set("fips", h.text("/proc/sys/crypto/fips_enabled") == "1")
}

func probeSELinux(_ context.Context, h *host, f *findings) {
	// Roles read this to learn whether modules can handle SELinux.
	f.set("selinux_python_present", true)
	mode := map[string]string{"0": "permissive", "1": "enforcing"}[h.text("/sys/fs/selinux/enforce")]
	if mode == "" || !h.exists("/etc/selinux/config") {
		f.set("selinux", value.DictOf("status", "disabled"))
		return
	}
	config := pairs(h.text("/etc/selinux/config"), "=")
	f.set("selinux", value.DictOf(
		"status", "enabled", "policyvers", number(h.text("/sys/fs/selinux/policyvers")),
		"config_mode", cmp.Or(strings.ToLower(config["SELINUX"]), "unknown"), "mode", mode,
		"type", cmp.Or(config["SELINUXTYPE"], "targeted"),
	))
}

func probeCapabilities(ctx context.Context, h *host, f *findings) {
	var capabilities, enforced any = "N/A", "N/A"
	switch current := h.capabilities(ctx); current {
	case "":
	case "=ep":
		capabilities, enforced = []string{}, "False"
	default:
		_, list, _ := strings.Cut(current, "=")
		capabilities, enforced = strings.Split(before(list, "="), ","), "True"
	}
	f.set("system_capabilities_enforced", enforced)
	f.set("system_capabilities", capabilities)
}

// capabilities returns the "Current:" line of capsh, which is run only if the
// process has neither all capabilities nor none.
func (h *host) capabilities(ctx context.Context) string {
	if h.program("capsh") == "" {
		return ""
	}
	status := pairs(h.text("/proc/self/status"), ":")
	mask := func(name string) uint64 {
		bits, _ := strconv.ParseUint(status[name], 16, 64)
		return bits
	}
	switch all := uint64(2)<<uint64(number(h.text("/proc/sys/kernel/cap_last_cap"))) - 1; {
	case mask("CapInh")|mask("CapPrm") == 0:
		return "="
	case mask("CapInh") == 0 && mask("CapEff") == all:
		return "=ep"
	}
	return pairs(h.output(ctx, "capsh", "--print"), ":")["Current"]
}

func probeHostKeys(_ context.Context, h *host, f *findings) {
	for _, kind := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
		name := "/ssh_host_" + kind + "_key.pub"
		if key := cmp.Or(h.text("/etc/ssh"+name), h.text("/etc/openssh"+name), h.text("/etc"+name)); field(key, 1) != "" {
			f.set("ssh_host_key_"+kind+"_public", field(key, 1))
			f.set("ssh_host_key_"+kind+"_public_keytype", field(key, 0))
		}
	}
}
