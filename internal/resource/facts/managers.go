package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

func probePackageManager(_ context.Context, h *host, f *findings) {
	f.set("pkg_mgr", h.packageManager())
}

// packageManager prefers the family's own, since others can be installed too.
func (h *host) packageManager() string {
	family := h.distribution().family
	switch {
	case family == "Debian":
		return "apt"
	case family == "RedHat" && h.exists("/run/ostree-booted"):
		return "atomic_container"
	}
	found := "unknown"
	for _, m := range slices.Backward([]struct{ name, path, family string }{
		{"dnf", "/usr/bin/dnf", "RedHat"},
		{"dnf", "/usr/bin/microdnf", "RedHat"},
		{"yum", "/usr/bin/yum", "RedHat"},
		{"zypper", "/usr/bin/zypper", "Suse"},
		{"pacman", "/usr/bin/pacman", "Archlinux"},
		{"apk", "/sbin/apk", "Alpine"},
		{"portage", "/usr/bin/emerge", "Gentoo"},
		{"pkgng", "/usr/sbin/pkg", "FreeBSD"},
		{"homebrew", "/opt/homebrew/bin/brew", "Darwin"},
		{"homebrew", "/usr/local/bin/brew", "Darwin"},
		{"macports", "/opt/local/bin/port", "Darwin"},
		{"apt", "/usr/bin/apt-get", ""},
		{"xbps", "/usr/bin/xbps-install", ""},
		{"opkg", "/bin/opkg", ""},
		{"swupd", "/usr/bin/swupd", ""},
	}) {
		if (m.family == family || !hasOwnManager(family)) && h.exists(m.path) {
			found = m.name
			if h.linkName(m.path) == "dnf5" {
				found = "dnf5"
			}
		}
	}
	return found
}

func hasOwnManager(family string) bool {
	return slices.Contains([]string{"RedHat", "Suse", "Archlinux", "Alpine", "Gentoo", "FreeBSD", "Darwin"}, family)
}

func probeServiceManager(_ context.Context, h *host, f *findings) {
	f.set("service_mgr", h.serviceManager())
}

func (h *host) serviceManager() string {
	// The name of process 1 decides, unless it is "init", which many managers use, or a shell, as in a container.
	if first := h.text("/proc/1/comm"); first != "" && first != "init" && !strings.HasSuffix(first, "sh") {
		return cmp.Or(map[string]string{"procd": "openwrt_init", "runit-init": "runit", "openrc-init": "openrc"}[first], first)
	}
	switch {
	case h.system == "darwin":
		return "launchd"
	case h.system == "freebsd":
		return "bsdinit"
	case h.runsSystemd():
		return "systemd"
	case h.exists("/etc/init") && h.program("initctl") != "":
		return "upstart"
	case h.exists("/sbin/openrc"):
		return "openrc"
	case h.linkName("/sbin/init") == "systemd" && h.program("systemctl") != "":
		return "systemd"
	case h.exists("/etc/init.d"):
		return "sysvinit"
	case h.exists("/etc/dinit.d"):
		return "dinit"
	}
	return "service"
}

func (h *host) runsSystemd() bool {
	return h.exists("/run/systemd/system") && h.program("systemctl") != ""
}

func probeSystemd(ctx context.Context, h *host, f *findings) {
	if !h.runsSystemd() {
		return
	}
	if title, rest, ok := strings.Cut(h.output(ctx, "systemctl", "--version"), "\n"); ok {
		f.set("systemd", value.DictOf("features", before(rest, "\n"), "version", number(field(title, 1))))
	}
}

// PackageManager returns the pkg_mgr fact of the system under root, alone.
func PackageManager(root string, env process.Environment) string {
	return newHost(root, Options{Env: env}).packageManager()
}

// ServiceManager returns the service_mgr fact of the system under root, alone.
func ServiceManager(root string, env process.Environment) string {
	return newHost(root, Options{Env: env}).serviceManager()
}
