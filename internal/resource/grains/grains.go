// Package grains finds out what a host says of itself, under Salt's names.
//
// An agent tells the server of every change, so nothing that changes by itself,
// such as free memory or the time, is a grain.
package grains

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/facts"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
	"example.com/drover/internal/sys/release"
)

// SaltVersion is the release of Salt whose behaviour Drover has.
const SaltVersion = "3006.0"

const (
	dnsTimeout   = 500 * time.Millisecond
	probeTimeout = 5 * time.Second
)

// Collect returns the grains that can be found. They have no id.
func Collect(ctx context.Context) *value.Dict {
	var fqdn string
	var addresses *value.Dict
	var resolving sync.WaitGroup
	resolving.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
		defer cancel()
		fqdn = FQDN(ctx)
		addresses = addressesOf(ctx, fqdn)
	})
	found := facts.Select(ctx, probeTimeout,
		"platform", "distribution", "dns", "service_mgr", "systemd", "selinux", "virtual", "cpu", "memory", "dmi", "hardware")
	interfaces, _ := facts.Interfaces(ctx) // those that could be read will do
	resolving.Wait()

	host, domain, _ := strings.Cut(fqdn, ".")
	all := value.DictOf("host", host, "domain", domain, "fqdn", fqdn,
		"saltversion", SaltVersion, "saltversioninfo", releaseInfo(SaltVersion), "droverversion", release.Version())
	parts := []*value.Dict{
		machine(found), system(found, facts.OSRelease()), network(interfaces), resolver(found.Dict("ansible_dns")),
		session(), addresses, disks(), python(),
	}
	for _, part := range parts {
		all.Update(part)
	}
	return all
}

// FQDN returns the host's full name, or its own if the DNS is slow to give one.
func FQDN(ctx context.Context) string {
	own, _ := os.Hostname() // it comes from uname, which does not fail
	return fullName(own, facts.Select(ctx, dnsTimeout, "fqdn").Text("ansible_fqdn"))
}

// addressesOf gives none if the DNS is slow.
func addressesOf(ctx context.Context, fqdn string) *value.Dict {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", fqdn)
	var v4, v6 []netip.Prefix
	for _, ip := range addresses {
		ip = ip.Unmap()
		if ip.Is4() {
			v4 = append(v4, netip.PrefixFrom(ip, 0))
		} else {
			v6 = append(v6, netip.PrefixFrom(ip, 0))
		}
	}
	return value.DictOf("fqdn_ip4", inOrder(v4), "fqdn_ip6", inOrder(v6))
}

// fullName returns the resolved name, unless that is empty or localhost, as it is when /etc/hosts maps
// the host to loopback.
func fullName(own, resolved string) string {
	if short, _, _ := strings.Cut(resolved, "."); short == "" || short == "localhost" {
		return own
	}
	return resolved
}

func machine(found *value.Dict) *value.Dict {
	g := value.NewDict(24)
	for _, names := range [][2]string{
		{"kernel", "system"}, {"kernelrelease", "kernel"}, {"kernelversion", "kernel_version"}, {"cpuarch", "machine"},
		{"nodename", "nodename"}, {"localhost", "nodename"}, {"machine_id", "machine_id"},
		{"num_cpus", "processor_vcpus"}, {"cpu_flags", "flags"}, {"mem_total", "memtotal_mb"}, {"swap_total", "swaptotal_mb"},
		{"manufacturer", "system_vendor"}, {"productname", "product_name"}, {"serialnumber", "product_serial"}, {"uuid", "product_uuid"},
		{"biosvendor", "bios_vendor"}, {"biosversion", "bios_version"}, {"biosreleasedate", "bios_date"}, {"boardname", "board_name"},
	} {
		if v := found.Get("ansible_" + names[1]); v != nil && v != "NA" {
			g.Set(names[0], v)
		}
	}
	g.Set("cpu_model", cpuModel(found.Get("ansible_processor")))
	g.Update(virtual(found))
	g.Set("init", initSystem(found.Text("ansible_service_mgr")))
	if systemd := found.Dict("ansible_systemd"); systemd != nil {
		g.Set("systemd", value.DictOf("version", value.Str(systemd.Get("version")), "features", systemd.Get("features")))
	}
	if selinux := found.Dict("ansible_selinux"); selinux.Text("status") == "enabled" {
		modes := map[string]string{"enforcing": "Enforcing", "permissive": "Permissive"}
		g.Set("selinux", value.DictOf("enabled", true, "enforced", modes[selinux.Text("mode")]))
	}
	return g
}

// cpuModel returns the last entry of ansible_processor. On machines that name no model, that is only
// the CPU's number.
func cpuModel(described any) string {
	model, _ := described.(string)
	if items, _ := value.Items(described); len(items) > 0 {
		model = value.Str(items[len(items)-1])
	}
	if strings.Trim(model, "0123456789") == "" {
		return "Unknown"
	}
	return model
}

func virtual(found *value.Dict) *value.Dict {
	kind := found.Text("ansible_virtualization_type")
	if found.Text("ansible_virtualization_role") != "guest" {
		return value.DictOf("virtual", "physical")
	}
	if subtype := map[string]string{"docker": "Docker", "podman": "Podman", "lxc": "LXC", "containerd": "containerd"}[kind]; subtype != "" {
		return value.DictOf("virtual", "container", "virtual_subtype", subtype)
	}
	names := map[string]string{
		"virtualbox": "VirtualBox", "openstack": "OpenStack", "parallels": "Parallels", "openvz": "openvzve",
		"oVirt": "kvm", "RHV": "kvm", "RHEV": "kvm",
	}
	return value.DictOf("virtual", cmp.Or(names[kind], kind))
}

// initSystem returns "unknown" unless manager is an init system, since in a container process 1 can be
// any command.
func initSystem(manager string) string {
	if slices.Contains([]string{"systemd", "upstart", "sysvinit", "runit", "openrc", "launchd", "supervisord", "dumb-init", "tini"}, manager) {
		return manager
	}
	return "unknown"
}

func network(interfaces []facts.Interface) *value.Dict {
	both := value.NewDict(0)
	only4 := value.NewDict(0)
	only6 := value.NewDict(0)
	hardware := value.NewDict(0)
	var all4, all6 []netip.Prefix
	for _, i := range interfaces {
		var v4, v6 []string
		for _, a := range i.Addresses {
			if a.Addr().Is4() {
				v4 = append(v4, a.Addr().String())
				all4 = append(all4, a.Prefix)
			} else {
				v6 = append(v6, a.Addr().String())
				all6 = append(all6, a.Prefix)
			}
		}
		both.Set(i.Name, value.Strings(slices.Concat(v4, v6)))
		only4.Set(i.Name, value.Strings(v4))
		only6.Set(i.Name, value.Strings(v6))
		if i.MAC != "" {
			hardware.Set(i.Name, i.MAC)
		}
	}
	return value.DictOf("ipv4", inOrder(all4), "ipv6", inOrder(all6),
		"ip_interfaces", both, "ip4_interfaces", only4, "ip6_interfaces", only6, "hwaddr_interfaces", hardware)
}

func inOrder(prefixes []netip.Prefix) (addresses []string) {
	slices.SortFunc(prefixes, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	for _, p := range prefixes {
		addresses = append(addresses, p.Addr().String())
	}
	return slices.Compact(addresses)
}

func resolver(dns *value.Dict) *value.Dict {
	list := func(key string) []any {
		items, _ := value.Items(dns.Get(key))
		return items
	}
	var ipv4, ipv6 []any
	for _, server := range list("nameservers") {
		if strings.Contains(value.Str(server), ":") {
			ipv6 = append(ipv6, server)
		} else {
			ipv4 = append(ipv4, server)
		}
	}
	var options []string
	for name, v := range dns.Dict("options").Fields() {
		if v != true {
			name += ":" + value.Str(v)
		}
		options = append(options, name)
	}
	return value.DictOf("dns", value.DictOf("nameservers", list("nameservers"), "ip4_nameservers", ipv4, "ip6_nameservers", ipv6,
		"sortlist", list("sortlist"), "domain", dns.Text("domain"), "search", list("search"), "options", options))
}

// session describes the process that collects the grains.
func session() *value.Dict {
	path := os.Getenv("PATH")
	g := value.DictOf("uid", os.Geteuid(), "gid", os.Getegid(), "shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
		"path", path, "systempath", filepath.SplitList(path))
	if user := passwd.UserByID(os.Geteuid()); user != nil {
		g.Set("username", user.Name)
	}
	if group := passwd.GroupByID(os.Getegid()); group != nil {
		g.Set("groupname", group.Name)
	}
	g.Set("locale_info", localeInfo(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"))))
	return g
}

func localeInfo(locale string) *value.Dict {
	zone, _ := time.Now().In(process.Inherit(nil).Zone()).Zone()
	info := value.DictOf("defaultlanguage", nil, "defaultencoding", nil, "detectedencoding", "utf-8", "timezone", zone)
	locale, _, _ = strings.Cut(locale, "@")
	language, encoding, hasEncoding := strings.Cut(locale, ".")
	if hasEncoding || !slices.Contains([]string{"", "C", "POSIX"}, language) {
		info.Set("defaultlanguage", language)
	}
	if hasEncoding {
		info.Set("defaultencoding", strings.Replace(encoding, "utf8", "UTF-8", 1))
	}
	return info
}
