package grains

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// osName is Salt's name for the system with an ID in os-release.
func osName(id, fullName string) string {
	names := map[string]string{
		"debian": "Debian", "raspbian": "Raspbian", "ubuntu": "Ubuntu", "linuxmint": "Mint", "pop": "Pop", "kali": "Kali", "devuan": "Devuan",
		"rhel": "RedHat", "centos": "CentOS", "rocky": "Rocky", "almalinux": "AlmaLinux", "fedora": "Fedora", "amzn": "Amazon", "ol": "OEL",
		"sles": "SUSE", "sles_sap": "SUSE", "sled": "SUSE", "opensuse-leap": "SUSE", "opensuse-tumbleweed": "SUSE",
		"arch": "Arch", "archarm": "Arch ARM", "manjaro": "Manjaro", "alpine": "Alpine", "gentoo": "Gentoo",
	}
	if fullName == "CentOS Stream" {
		return fullName
	}
	return cmp.Or(names[id], strings.TrimSuffix(strings.TrimSuffix(fullName, " GNU/Linux"), " Linux"))
}

// system names the operating system, from Ansible's facts and /etc/os-release.
func system(found *value.Dict, osRelease map[string]string) *value.Dict {
	fullName := cmp.Or(osRelease["NAME"], found.Text("ansible_distribution"))
	name := osName(osRelease["ID"], fullName)
	family := found.Text("ansible_os_family")
	version := cmp.Or(osRelease["VERSION_ID"], strings.TrimPrefix(found.Text("ansible_distribution_version"), "NA"))
	codename := osRelease["VERSION_CODENAME"]
	switch family {
	case "Darwin":
		name, fullName, family = "MacOS", "macOS", "MacOS"
	case "Archlinux":
		family = "Arch"
	case "Suse":
		fullName = strings.TrimPrefix(fullName, "openSUSE ")
	case "Debian", "RedHat":
	default:
		family = name
	}
	if codename == "" {
		_, inside, _ := strings.Cut(osRelease["VERSION"], "(")
		codename = cmp.Or(strings.TrimSuffix(inside, ")"), osRelease["PRETTY_NAME"])
	}
	g := value.DictOf("os", name, "os_family", family, "osfullname", fullName, "oscodename", codename,
		"osrelease", version, "osrelease_info", releaseInfo(version), "osarch", packageArchitecture(found, family))

	major, _, _ := strings.Cut(version, ".")
	if number, err := strconv.ParseInt(major, 10, 64); err == nil {
		g.Set("osmajorrelease", number)
	}
	if slices.Contains([]string{"Debian", "Raspbian", "FreeBSD", "MacOS"}, name) {
		fullName = name
	}
	if name == "Ubuntu" || name == "Pop" { // their year alone names no release
		major = version
	}
	g.Set("osfinger", strings.TrimSuffix(fullName+"-"+major, "-"))
	return g
}

func releaseInfo(version string) (parts []any) {
	for part := range strings.FieldsFuncSeq(version, func(r rune) bool { return r == '.' }) {
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts = append(parts, number)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// packageArchitecture is what dpkg or rpm would say, without starting either.
func packageArchitecture(found *value.Dict, family string) string {
	machine := found.Text("ansible_machine")
	if family != "Debian" {
		return machine
	}
	if found.Text("ansible_userspace_bits") == "32" {
		machine = cmp.Or(map[string]string{"x86_64": "i686", "aarch64": "armv7l"}[machine], machine)
	}
	debianNames := map[string]string{"x86_64": "amd64", "i686": "i386", "aarch64": "arm64", "armv7l": "armhf", "armv6l": "armhf", "ppc64le": "ppc64el"}
	return cmp.Or(debianNames[machine], machine)
}
