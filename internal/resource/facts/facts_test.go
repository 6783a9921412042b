package facts

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// files maps paths to contents. "-> TARGET" is a link, and "#!" a program.
type files map[string]string

func (f files) host(t *testing.T) *host {
	t.Helper()
	root := t.TempDir()
	for name, text := range f {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch target, isLink := strings.CutPrefix(text, "-> "); {
		case err != nil:
		case isLink:
			err = os.Symlink(target, path)
		case strings.HasPrefix(text, "#!"):
			err = os.WriteFile(path, []byte(text), 0o755)
		default:
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	h := newHost(root, Options{FactPath: "/facts.d", Env: process.Environment{"PATH=/usr/bin"}})
	h.system, h.uname = "linux", func() kernel { return kernel{system: "Linux", node: "web1", machine: "x86_64"} }
	return h
}

func run(t *testing.T, h *host, p func(context.Context, *host, *findings)) *value.Dict {
	f := &findings{facts: value.NewDict(0)}
	p(t.Context(), h, f)
	return f.facts
}

// expect compares the facts that a JSON object names, less their prefix.
func expect(t *testing.T, facts *value.Dict, text string) {
	t.Helper()
	want, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range want.(*value.Dict).Fields() {
		if got := facts.Get("ansible_" + name); !value.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", name, value.Repr(got), value.Repr(want))
		}
	}
}

// Each "want" is what Ansible 2.20 said on a host with those files in /etc.
func TestDistributions(t *testing.T) {
	data, err := os.ReadFile("testdata/distributions.json")
	if err != nil {
		t.Fatal(err)
	}
	cases, err := value.ParseJSON(string(data))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range cases.(*value.Dict).Fields() {
		etc := files{}
		for file, text := range c.(*value.Dict).Dict("etc").Fields() {
			etc["etc/"+file] = text.(string)
		}
		if got, want := run(t, etc.host(t), probeDistribution), c.(*value.Dict).Dict("want"); !value.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", name, value.Repr(got), value.Repr(want))
		}
	}
}

func TestProbes(t *testing.T) {
	const (
		cpu = "vendor_id\t: V\nmodel name\t: M\nphysical id\t: 0\nsiblings\t: 2\ncpu cores\t: 1\nflags\t: a b\n\n"
		dmi = "sys/devices/virtual/dmi/id/"
	)
	for _, c := range []struct {
		probe func(context.Context, *host, *findings)
		files files
		want  string
	}{
		{probeCPU, files{"proc/cpuinfo": "processor\t: 0\n" + cpu + "processor\t: 1\n" + cpu},
			`{"processor": ["0", "V", "M", "1", "V", "M"], "processor_count": 1, "processor_cores": 1, "processor_threads_per_core": 2, "processor_vcpus": 2, "flags": ["a", "b"]}`},
		{probeCPU, files{"proc/cpuinfo": "processor : 0\nBogoMIPS : 50\n\nprocessor : 1\n"}, `{"processor_count": 2, "processor_cores": 1, "processor_vcpus": 2}`},
		{probeMemory, files{"proc/meminfo": "MemTotal: 10300 kB\nMemFree: 2048 kB\nBuffers: 1024 kB\nCached: 1024 kB\n"},
			`{"memtotal_mb": 10, "memory_mb": {"real": {"total": 10, "used": 8, "free": 2}, "nocache": {"free": 4, "used": 6}, "swap": {"total": 0, "free": 0, "used": 0, "cached": 0}}}`},
		{probeDMI, files{dmi + "sys_vendor": "QEMU\n", dmi + "chassis_type": "23"}, `{"system_vendor": "QEMU", "form_factor": "Rack Mount Chassis", "bios_date": "NA"}`},
		{probeVirtual, files{dmi + "sys_vendor": "QEMU", ".dockerenv": ""}, `{"virtualization_type": "docker", "virtualization_role": "guest", "virtualization_tech_guest": ["docker", "container", "kvm"]}`},
		{probeVirtual, files{}, `{"virtualization_type": "NA", "virtualization_tech_host": []}`},
		{probePlatform, files{"bin/sh": "\x7fELF\x01"}, `{"userspace_bits": "32", "userspace_architecture": "i386", "architecture": "x86_64", "machine_id": null}`},
		{probeFQDN, files{"etc/hosts": "127.0.0.1 localhost\n127.0.1.1 web1.example.com web1 # me"}, `{"fqdn": "web1.example.com", "domain": "example.com"}`},
		{probeFQDN, files{"etc/hosts": "127.0.0.1 localhost\n127.0.0.1 web1"}, `{"fqdn": "localhost", "domain": ""}`},
		{probeDNS, files{"etc/resolv.conf": "#nameserver x\nnameserver a\nnameserver b\nsearch c d\noptions ndots:2 rotate"},
			`{"dns": {"nameservers": ["a", "b"], "search": ["c", "d"], "options": {"ndots": "2", "rotate": true}}}`},
		{probeCmdline, files{"proc/cmdline": "c=1 ro c=2=3"}, `{"cmdline": {"c": "2=3", "ro": true}, "proc_cmdline": {"c": ["1", "2=3"], "ro": true}}`},
		{probeSELinux, files{"sys/fs/selinux/enforce": "0", "sys/fs/selinux/policyvers": "33", "etc/selinux/config": "# SELINUX= x\nSELINUX=enforcing\nSELINUXTYPE=mls"},
			`{"selinux": {"status": "enabled", "policyvers": 33, "config_mode": "enforcing", "mode": "permissive", "type": "mls"}}`},
		{probePackageManager, files{"etc/redhat-release": "Fedora release 41", "usr/bin/dnf": "-> dnf5", "usr/bin/dnf5": "", "usr/bin/yum": "", "usr/bin/apt-get": ""}, `{"pkg_mgr": "dnf5"}`},
		{probePackageManager, files{"etc/redhat-release": "CentOS Linux release 7.9", "usr/bin/yum": ""}, `{"pkg_mgr": "yum"}`},
		{probeServiceManager, files{"proc/1/comm": "init\n", "sbin/openrc": "", "etc/init.d/x": ""}, `{"service_mgr": "openrc"}`},
		{probeLSB, files{"etc/lsb-release": "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=22.04\nDISTRIB_CODENAME=jammy\nDISTRIB_DESCRIPTION=\"U 22\""},
			`{"lsb": {"id": "Ubuntu", "description": "U 22", "release": "22.04", "codename": "jammy", "major_release": "22"}}`},
		{probePython, files{}, `{"python": null}`},
		{probePython, files{"usr/bin/python3": "#!/bin/sh\necho Python 3.15.0rc2", "usr/lib/python3.15/ssl.py": ""},
			`{"python": {"executable": "/usr/bin/python3", "has_sslcontext": true, "type": "cpython", "version_info": [3, 15, 0, "candidate", 2],
			"version": {"major": 3, "minor": 15, "micro": 0, "releaselevel": "candidate", "serial": 2}}}`},
		{probeLocal, files{
			"facts.d/j.fact": `{"a": 1}`, "facts.d/i.fact": "[DEFAULT]\r\nd=1\r\n[S]\r\nKey = v\r\nx: 2\r\n  3", "facts.d/bad.fact": "junk", "facts.d/empty.fact": "",
			"facts.d/x.fact": "#!/bin/sh\necho '[1]'", "facts.d/f.fact": "#!/bin/sh\necho no >&2; exit 3", "facts.d/other.txt": "",
		}, `{"local": {"bad": "error loading facts as JSON or ini - please check content: /facts.d/bad.fact", "empty": {}, "j": {"a": 1}, "x": [1],
			"f": "Failure executing fact script (/facts.d/f.fact), rc: 3, err: no\n", "i": {"S": {"key": "v", "x": "2\n3", "d": "1"}}}}`},
		{probeMounts, files{
			"proc/self/mounts":    "proc /proc proc rw 0 0\n/dev/mapper/a /no\\040such ext4 rw 0 0\n",
			"proc/self/mountinfo": "1 2 8:1 /sub /no\\040such rw", "dev/mapper/a": "-> ../dm-0", "dev/disk/by-uuid/U": "-> ../../dm-0",
		}, `{"mounts": [{"mount": "/no such", "device": "/dev/mapper/a", "fstype": "ext4", "options": "rw,bind", "dump": 0, "passno": 0, "uuid": "U"}]}`},
	} {
		expect(t, run(t, c.files.host(t), c.probe), c.want)
	}
}

func TestDisks(t *testing.T) {
	h := files{
		"sys/block/sda/size": "4194304", "sys/block/sda/queue/scheduler": "none [bfq]", "sys/block/sda/sda1/size": "3072",
		"sys/block/sda/sda1/holders/dm-0/dm/name": "vg-root", "sys/block/dm-0/slaves/sda1": "", "dev/disk/by-uuid/U": "-> ../../sda1",
	}.host(t)
	disk := run(t, h, probeDevices).Dict("ansible_devices").Dict("sda")
	part := disk.Dict("partitions").Dict("sda1")
	got := value.Repr(value.NewList(disk.Get("size"), disk.Get("scheduler_mode"), part.Get("size"), part.Get("uuid"), part.Get("holders"), part.Dict("links").Get("masters")))
	if want := "['2.00 GB', 'bfq', '1.50 MB', 'U', ['vg-root'], ['dm-0']]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	lvm := parseLVM(`{"report": [{"vg": [{"vg_name": "g", "vg_size": "9.00"}], "lv": [{"lv_name": "root", "lv_size": "8.00"}, {"lv_name": "[meta]"}]}]}`)
	if got := value.Repr(lvm.Get("lvs")); got != "{'root': {'size_g': '8.00', 'vg': 'g'}}" {
		t.Errorf("lvs = %s", got)
	}
}

func TestNetwork(t *testing.T) {
	at := func(prefix, label string, secondary bool) address {
		return address{Prefix: netip.MustParsePrefix(prefix), device: "br-0", label: label, secondary: secondary, scope: "link"}
	}
	f := &findings{facts: value.NewDict(0)}
	network{
		links:     []link{{"br-0", value.DictOf("mtu", 1400)}},
		addresses: []address{at("192.0.2.2/24", "br-0", false), at("192.0.2.3/24", "br-0:1", true), at("fe80::1/64", "br-0", false)},
		route4:    route{"br-0", netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")},
	}.report(f)
	const net = `"broadcast": "", "netmask": "255.255.255.0", "network": "192.0.2.0", "prefix": "24"`
	expect(t, f.facts, `{"interfaces": ["br-0", "br-0_1"], "all_ipv4_addresses": ["192.0.2.2", "192.0.2.3"], "default_ipv6": {},
		"br_0": {"mtu": 1400, "ipv4": {"address": "192.0.2.2", `+net+`}, "ipv4_secondaries": [{"address": "192.0.2.3", `+net+`}],
			"ipv6": [{"address": "fe80::1", "prefix": "64", "scope": "link"}]},
		"default_ipv4": {"gateway": "192.0.2.1", "interface": "br-0", "address": "192.0.2.2", `+net+`, "macaddress": "", "mtu": 1400, "type": "unknown", "alias": "br-0"}}`)
}

func TestDateTime(t *testing.T) {
	got := dateTime(time.Date(2026, 12, 25, 5, 55, 33, 815671000, time.FixedZone("CET", 3600)))
	for name, want := range map[string]string{
		"iso8601_micro": "2026-12-25T04:55:33.815671Z", "iso8601_basic": "20261225T055533815671", "weeknumber": "51", "weekday_number": "5", "tz_offset": "+0100",
	} {
		if got.Text(name) != want {
			t.Errorf("%s = %s, want %s", name, got.Text(name), want)
		}
	}
}

func TestSubsets(t *testing.T) {
	for terms, want := range map[string]string{
		"all": "platform distribution env network chroot", "!all": "platform distribution env", "!hardware": "platform distribution env",
		"!min": "", "!all,!min,os_family": "distribution", "!all,!min,service_mgr": "platform distribution",
		"min,!distribution,!nope": "platform distribution env", "network,!network,!min": "platform distribution network",
		"all,!default_ipv4,!env": "platform distribution network chroot", "all,!network": "platform distribution env chroot",
	} {
		probes, err := chooseProbes(strings.Split(terms, ","))
		var got []string
		for _, p := range probes {
			if slices.Contains([]string{"platform", "distribution", "env", "network", "chroot"}, p.name) {
				got = append(got, p.name)
			}
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: %v, %v; want %s", terms, got, err, want)
		}
	}
}

func TestWhatHangsIsNamedAndTheRestReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		facts, warnings := runProbes(t.Context(), newHost("", Options{Timeout: time.Second}), []probe{
			{"stuck", func(context.Context, *host, *findings) { <-release }},
			{"broken", func(context.Context, *host, *findings) { panic("oops") }},
			{"mounts", func(ctx context.Context, _ *host, f *findings) {
				measureMounts(ctx, []mount{{Mount: "/dead"}, {Mount: "/"}}, f, func(m mount) *usage {
					if m.Mount == "/dead" {
						<-release
					}
					return &usage{SizeTotal: 7}
				})
			}},
		})
		if len(warnings) != 3 || !strings.Contains(warnings[0], "stuck") || !strings.Contains(warnings[1], "oops") || !strings.Contains(warnings[2], "/dead") {
			t.Errorf("warnings: %q", warnings)
		}
		if mounts := dictsIn(facts, "ansible_mounts"); len(mounts) != 2 || mounts[0].Has("size_total") || mounts[1].Get("size_total") != int64(7) {
			t.Errorf("facts: %s", value.Repr(facts))
		}
	})
}

func TestINIReadsWhatWasWritten(t *testing.T) {
	word := rapid.StringMatching(`[a-z]{1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(word, rapid.MapOf(word, rapid.StringMatching(`[a-z=:#\[\]]{0,4}`))).Draw(t, "sections")
		var text strings.Builder
		for name, section := range want {
			text.WriteString("[" + name + "]\n# note\n")
			for key, v := range section {
				text.WriteString(key + " = " + v + "\n")
			}
		}
		if got, ok := parseINI(text.String()); !ok || !value.Equal(got, value.From(want)) {
			t.Fatalf("%q gave %s", text.String(), value.Repr(got))
		}
	})
}
