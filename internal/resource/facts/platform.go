package facts

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/resolver"
)

type kernel struct{ system, node, release, version, machine string }

func uname() kernel {
	var u unix.Utsname
	if unix.Uname(&u) != nil {
		return kernel{}
	}
	text := unix.ByteSliceToString
	return kernel{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

func probePlatform(_ context.Context, h *host, f *findings) {
	k, bits := h.uname(), h.userspaceBits()
	f.set("system", k.system)
	f.set("kernel", k.release)
	f.set("kernel_version", k.version)
	f.set("machine", k.machine)
	f.set("hostname", before(k.node, "."))
	f.set("nodename", k.node)
	f.set("userspace_bits", bits)
	architecture := k.machine
	if slices.Contains([]string{"i386", "i486", "i586", "i686"}, architecture) {
		architecture = "i386"
	}
	f.set("architecture", architecture)
	if architecture == "i386" || architecture == "x86_64" {
		f.set("userspace_architecture", map[string]string{"32": "i386", "64": "x86_64"}[bits])
	}
	if id := cmp.Or(h.text("/var/lib/dbus/machine-id"), h.text("/etc/machine-id")); id != "" {
		f.set("machine_id", before(id, "\n"))
	}
}

// userspaceBits asks the shell's ELF header, because this program is chosen to
// suit the kernel, and a 64-bit kernel may carry a 32-bit system.
func (h *host) userspaceBits() string {
	var header [5]byte
	if shell, err := os.Open(h.root + "/bin/sh"); err == nil {
		defer shell.Close()
		if _, err := io.ReadFull(shell, header[:]); err == nil && string(header[:4]) == "\x7fELF" {
			return strconv.Itoa(32 * int(header[4]))
		}
	}
	return strconv.Itoa(strconv.IntSize)
}

func probeFQDN(ctx context.Context, h *host, f *findings) {
	fqdn := h.uname().node
	names := namesInHostsFile(h.text("/etc/hosts"), fqdn)
	if names == nil {
		names = namesInDNS(ctx, fqdn)
	}
	if len(names) > 0 {
		fqdn = names[max(0, slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") }))]
	} else if ctx.Err() != nil {
		f.warnf("looking up %s in the DNS: %v, so ansible_fqdn is that name", fqdn, context.Cause(ctx))
	}
	_, domain, _ := strings.Cut(fqdn, ".")
	f.set("fqdn", fqdn)
	f.set("domain", domain)
}

// namesInHostsFile finds name's address, and then the first line with that
// address, as the C library does.
func namesInHostsFile(text, name string) []string {
	firstNames := map[string][]string{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(before(line, "#"))
		if len(fields) < 2 {
			continue
		}
		if firstNames[fields[0]] == nil {
			firstNames[fields[0]] = fields[1:]
		}
		if slices.ContainsFunc(fields[1:], func(other string) bool { return strings.EqualFold(other, name) }) {
			return firstNames[fields[0]]
		}
	}
	return nil
}

func namesInDNS(ctx context.Context, name string) []string {
	addresses, err := resolver.Lookup(ctx, name)
	if err != nil {
		return nil
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0].String())
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".")
	}
	return names
}

func probeDNS(_ context.Context, h *host, f *findings) {
	dns := value.NewDict(0)
	for line := range strings.Lines(h.text("/etc/resolv.conf")) {
		switch fields := strings.Fields(line); field(line, 0) {
		case "nameserver":
			appendTo(dns, "nameservers", value.Strings(fields[1:]).Items...)
		case "search", "sortlist":
			dns.Set(fields[0], value.Strings(fields[1:]))
		case "domain":
			dns.Set("domain", field(line, 1))
		case "options":
			options := value.NewDict(0)
			for _, option := range fields[1:] {
				options.Set(flagOrPair(option, ":"))
			}
			dns.Set("options", options)
		}
	}
	f.set("dns", dns)
}

func appendTo(d *value.Dict, key string, items ...any) {
	old, _ := value.Items(d.Get(key))
	d.Set(key, value.NewList(append(old, items...)...))
}

func flagOrPair(word, separator string) (key string, v any) {
	if key, text, ok := strings.Cut(word, separator); ok {
		return key, text
	}
	return word, true
}

// probeCmdline keeps a repeated key's last value in cmdline, and all of its
// values in proc_cmdline.
func probeCmdline(_ context.Context, h *host, f *findings) {
	last, all := value.NewDict(0), value.NewDict(0)
	for word := range strings.FieldsSeq(h.text("/proc/cmdline")) {
		key, v := flagOrPair(word, "=")
		last.Set(key, v)
		switch old := all.Get(key).(type) {
		case nil:
			all.Set(key, v)
		case *value.List:
			old.Append(v)
		default:
			all.Set(key, value.NewList(old, v))
		}
	}
	if last.Len() > 0 {
		f.set("cmdline", last)
		f.set("proc_cmdline", all)
	}
}
