package facts

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// sign is one piece of evidence of virtualization.
type sign struct {
	seen       bool
	tech, role string
}

// probeVirtual takes its type and role from the first sign, so that the
// innermost layer wins: a container before the machine that it runs in.
func probeVirtual(ctx context.Context, h *host, f *findings) {
	containers := slices.DeleteFunc(h.containerSigns(), func(s sign) bool { return !s.seen })
	signs := slices.Concat(containers, []sign{{len(containers) > 0, "container", "guest"}}, h.machineSigns(ctx))
	first, techs := sign{tech: "NA", role: "NA"}, map[string][]string{}
	for _, s := range signs {
		if !s.seen {
			continue
		}
		if !first.seen {
			first = s
		}
		if !slices.Contains(techs[s.role], s.tech) {
			techs[s.role] = append(techs[s.role], s.tech)
		}
	}
	f.set("virtualization_type", first.tech)
	f.set("virtualization_role", first.role)
	f.set("virtualization_tech_guest", techs["guest"])
	f.set("virtualization_tech_host", techs["host"])
}

func (h *host) containerSigns() []sign {
	cgroup := h.text("/proc/1/cgroup")
	environ := "\x00" + h.text("/proc/1/environ")
	declared := h.text("/run/systemd/container")
	_, manager, _ := strings.Cut(environ, "\x00container=")
	manager = before(manager, "\x00")
	return []sign{
		{strings.Contains(cgroup, "/docker/") || strings.Contains(cgroup, "/docker-"), "docker", "guest"},
		{strings.Contains(cgroup, "/lxc/") || strings.Contains(cgroup, "/machine.slice/machine-lxc"), "lxc", "guest"},
		{strings.Contains(cgroup, "/system.slice/containerd.service"), "containerd", "guest"},
		{strings.HasPrefix(manager, "lxc"), "lxc", "guest"},
		{manager == "podman", "podman", "guest"},
		{manager != "", "container", "guest"},
		{h.exists("/proc/vz") && !h.exists("/proc/lve") && !h.exists("/proc/bc"), "openvz", "guest"},
		{declared != "", declared, "guest"},
		{h.exists("/.dockerenv") || h.exists("/.dockerinit"), "docker", "guest"},
	}
}

func (h *host) machineSigns(ctx context.Context) []sign {
	if h.system == "freebsd" {
		sysctl := pairs(h.output(ctx, "sysctl", "-i", "security.jail.jailed", "kern.vm_guest"), ":")
		guest := cmp.Or(sysctl["kern.vm_guest"], "none")
		return []sign{{sysctl["security.jail.jailed"] == "1", "jails", "guest"}, {guest != "none", guest, "guest"}}
	}
	product := h.dmi("product_name")
	vendor := h.dmi("sys_vendor")
	bios := h.dmi("bios_vendor")
	modules := "\n" + h.text("/proc/modules")
	among := func(text string, options ...string) bool { return slices.Contains(options, text) }
	return []sign{
		{h.exists("/proc/vz") && h.exists("/proc/bc") && !h.exists("/proc/lve"), "openvz", "host"},
		{strings.Contains(h.text("/proc/xen/capabilities"), "control_d"), "xen", "host"},
		{h.exists("/proc/xen"), "xen", "guest"},
		{among(product, "KVM", "KVM Server", "Bochs", "AHV"), "kvm", "guest"},
		{vendor == "oVirt", "oVirt", "guest"},
		{vendor == "Red Hat" && h.dmi("product_family") == "RHV", "RHV", "guest"},
		{product == "RHEV Hypervisor", "RHEV", "guest"},
		{strings.HasPrefix(product, "VMware"), "VMware", "guest"},
		{among(product, "OpenStack Compute", "OpenStack Nova"), "openstack", "guest"},
		{bios == "Xen", "xen", "guest"},
		{bios == "innotek GmbH", "virtualbox", "guest"},
		{among(bios, "Amazon EC2", "DigitalOcean", "Hetzner"), "kvm", "guest"},
		{among(vendor, "QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"), "kvm", "guest"},
		{vendor == "KubeVirt", "KubeVirt", "guest"},
		{vendor == "Microsoft Corporation", "VirtualPC", "guest"},
		{strings.HasPrefix(vendor, "Parallels"), "parallels", "guest"},
		{vendor == "OpenStack Foundation", "openstack", "guest"},
		{strings.Contains(h.cpuinfo(), "QEMU Virtual CPU"), "kvm", "guest"},
		{strings.Contains(modules, "\nkvm "), "kvm", "host"},
		{strings.Contains(modules, "\nvboxdrv "), "virtualbox", "host"},
		{strings.Contains(modules, "\nvirtio "), "kvm", "guest"},
		{h.exists("/dev/kvm"), "kvm", "host"},
	}
}

func probeChroot(_ context.Context, h *host, f *findings) {
	f.set("is_chroot", h.getenv("debian_chroot") != "" || h.isChroot())
}

// isChroot compares our root with that of process 1, which only root may see. For other users it
// checks whether our root has the inode number of a file system's top folder.
func (h *host) isChroot() bool {
	ours, err := os.Stat(h.root + "/")
	if theirs, theirErr := os.Stat(h.root + "/proc/1/root/."); err == nil && theirErr == nil {
		return !os.SameFile(ours, theirs)
	}
	var file unix.Stat_t
	var system unix.Statfs_t
	if unix.Stat(h.root+"/", &file) != nil || unix.Statfs(h.root+"/", &system) != nil {
		return false
	}
	const btrfs, xfs = 0x9123683e, 0x58465342
	return file.Ino != cmp.Or(map[uint32]uint64{btrfs: 256, xfs: 128}[uint32(system.Type)], 2)
}
