package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

const osReleasePath = "/etc/os-release"

type distribution struct {
	name, family          string
	version, major, minor string
	release               string

	// Which file gave the name, and how.
	path, variety, searchString string
}

func probeDistribution(_ context.Context, h *host, f *findings) {
	d := h.distribution()
	f.set("distribution", d.name)
	f.set("distribution_release", d.release)
	f.set("distribution_version", d.version)
	f.set("distribution_major_version", d.major)
	f.set("os_family", d.family)
	optionals := [][2]string{{"minor_version", d.minor}, {"file_path", d.path}, {"file_variety", d.variety}, {"file_search_string", d.searchString}}
	for _, optional := range optionals {
		if optional[1] != "" {
			f.set("distribution_"+optional[0], optional[1])
		}
	}
	if d.path != "" && d.variety != "Archlinux" { // that file is empty
		f.set("distribution_file_parsed", true)
	}
}

func (h *host) findDistribution() distribution {
	var d distribution
	switch k := h.uname(); h.system {
	case "darwin":
		_, rest, _ := strings.Cut(h.text("/System/Library/CoreServices/SystemVersion.plist"), "<key>ProductVersion</key>")
		_, rest, _ = strings.Cut(rest, "<string>")
		d = distribution{name: "MacOSX", family: "Darwin", version: before(rest, "<"), release: k.release}
	case "freebsd":
		d = distribution{name: "FreeBSD", family: "FreeBSD", version: before(k.release, "-"), release: k.release}
	default:
		d = h.linuxDistribution()
	}
	d.version = cmp.Or(d.version, "NA")
	d.major = before(d.version, ".")
	return d
}

// osRelease holds the fields of /etc/os-release.
type osRelease map[string]string

func (h *host) osRelease() osRelease {
	return pairs(cmp.Or(h.text(osReleasePath), h.text("/usr/lib/os-release")), "=")
}

func (r osRelease) codename() string {
	for _, key := range []string{"UBUNTU_CODENAME", "VERSION_CODENAME"} {
		if name, ok := r[key]; ok && (key == "VERSION_CODENAME" || r["ID"] != "linuxmint") {
			return name
		}
	}
	return cmp.Or(inParentheses(r["VERSION"]), "NA")
}

func inParentheses(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	return before(rest, ")")
}

// linuxDistribution starts from os-release, and then applies the ways in which
// Ansible reads each family differently, since roles compare with those values.
func (h *host) linuxDistribution() distribution {
	r := h.osRelease()
	d := distribution{name: "OtherLinux", version: r["VERSION_ID"], release: r.codename()}
	if len(r) > 0 {
		d.name = cmp.Or(r["NAME"], "Linux")
		d.path = osReleasePath
		d.variety = "NA"
	}
	switch id := r["ID"]; {
	case h.exists("/etc/oracle-release"):
		d.name = "OracleLinux"
		d.path = "/etc/oracle-release"
		d.variety = "OracleLinux"
		d.searchString = "Oracle Linux"
	case id == "amzn":
		d.name = "Amazon"
		d.variety = "Amazon"
		d.release = "NA"
		d.minor = cmp.Or(minorOf(d.version), "NA")
	case h.exists("/etc/redhat-release"):
		d.readRedHat(h.text("/etc/redhat-release"))
	case h.exists("/etc/alpine-release"):
		d.name = "Alpine"
		d.path = "/etc/alpine-release"
		d.variety = "Alpine"
		d.version = h.text("/etc/alpine-release")
	case h.exists("/etc/arch-release") || id == "arch":
		d.name = "Archlinux"
		d.path = "/etc/arch-release"
		d.variety = "Archlinux"
	case strings.Contains(id+r["ID_LIKE"], "suse"):
		d.readSUSE(r, h.linkName("/etc/products.d/baseproduct"))
	case id == "debian" || id == "raspbian":
		d.readDebian(id, h.text("/etc/debian_version"))
	default:
		names := map[string]string{"ubuntu": "Ubuntu", "linuxmint": "Linux Mint", "kali": "Kali", "devuan": "Devuan", "parrot": "Parrot"}
		if name := names[id]; name != "" {
			d.name, d.variety = name, "Debian"
		}
	}
	d.family = familyOf(d, r)
	return d
}

func minorOf(version string) string {
	_, rest, _ := strings.Cut(version, ".")
	return before(rest, ".")
}

// readRedHat reads a line such as "CentOS Linux release 7.9.2009 (Core)".
func (d *distribution) readRedHat(line string) {
	d.name = field(line, 0)
	d.path = "/etc/redhat-release"
	d.variety = "RedHat"
	if _, rest, _ := strings.Cut(line, " release "); d.version == "" || d.name == "CentOS" {
		parts := strings.Split(field(rest, 0), ".")
		d.version = cmp.Or(strings.Join(parts[:min(2, len(parts))], "."), d.version)
	}
	if d.release == "NA" {
		d.release = cmp.Or(inParentheses(line), "NA")
	}
	switch {
	case strings.Contains(line, "CentOS Stream"):
		d.release = "Stream"
		d.path = "/etc/centos-release"
		d.variety = "CentOS"
	case strings.Contains(line, "Red Hat"):
		d.name, d.searchString = "RedHat", "Red Hat"
	}
}

// readSUSE gives the service pack as the release.
func (d *distribution) readSUSE(r osRelease, product string) {
	d.variety = "SUSE"
	d.release = minorOf(d.version)
	if !strings.HasPrefix(r["ID"], "opensuse") {
		d.release = cmp.Or(d.release, "0")
	}
	if product == "SLES_SAP.prod" {
		d.name = "SLES_SAP"
	}
}

func (d *distribution) readDebian(id, pointRelease string) {
	d.name = "Debian"
	d.variety = "Debian"
	d.minor = minorOf(pointRelease)
	if id == "debian" && (d.minor != "" || d.version == "") {
		d.version = pointRelease
	}
}

// familyOf uses ID_LIKE, so that it also classifies derivatives that it does not know by name.
func familyOf(d distribution, r osRelease) string {
	ids := strings.Fields(r["ID"] + " " + r["ID_LIKE"])
	isLike := func(parents ...string) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(parents, id) })
	}
	switch {
	case d.variety == "RedHat" || isLike("rhel", "fedora", "centos", "amzn", "ol", "openEuler", "euleros"):
		return "RedHat"
	case isLike("debian", "ubuntu"):
		return "Debian"
	case d.variety == "SUSE":
		return "Suse"
	case isLike("arch"):
		return "Archlinux"
	case isLike("gentoo", "funtoo"):
		return "Gentoo"
	}
	return d.name
}

func probeLSB(ctx context.Context, h *host, f *findings) {
	lsb := value.NewDict(5)
	for i, text := range h.lsb(ctx) {
		if text != "" {
			lsb.Set([...]string{"id", "description", "release", "codename"}[i], text)
		}
	}
	if lsb.Has("release") {
		lsb.Set("major_release", before(lsb.Text("release"), "."))
	}
	f.set("lsb", lsb)
}

// lsb runs lsb_release, a script, only where its answer is not in a file.
func (h *host) lsb(ctx context.Context) [4]string {
	file := pairs(h.text("/etc/lsb-release"), "=")
	r := h.osRelease()
	switch {
	case file["DISTRIB_CODENAME"] != "" || h.program("lsb_release") == "":
		return [...]string{file["DISTRIB_ID"], file["DISTRIB_DESCRIPTION"], file["DISTRIB_RELEASE"], file["DISTRIB_CODENAME"]}
	case r["ID"] == "debian" && number(r["VERSION_ID"]) >= 11:
		return [...]string{"Debian", r["PRETTY_NAME"], r["VERSION_ID"], r["VERSION_CODENAME"]}
	}
	printed := pairs(h.output(ctx, "lsb_release", "-a"), ":")
	return [...]string{printed["Distributor ID"], printed["Description"], printed["Release"], printed["Codename"]}
}
