package rpm

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module/tool"
)

// Package is an installed package, or one in a file.
type Package struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Release string  `json:"release"`
	Epoch   *int    `json:"epoch"`
	Arch    *string `json:"arch"`
	Source  string  `json:"source"`
}

// Installed lists the packages of the system.
func Installed(ctx context.Context, h tool.Host) ([]Package, error) { return query(ctx, h, "--all") }

func query(ctx context.Context, h tool.Host, selection ...string) (packages []Package, err error) {
	text, err := h.Output(ctx, append([]string{"rpm", "--query", `--queryformat=%{NAME} %{EPOCH} %{VERSION} %{RELEASE} %{ARCH}\n`}, selection...)...)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 5 {
			p := Package{Name: words[0], Version: words[2], Release: words[3], Source: "rpm"}
			if epoch, err := strconv.Atoi(words[1]); err == nil {
				p.Epoch = &epoch
			}
			if words[4] != "(none)" {
				p.Arch = &words[4]
			}
			packages = append(packages, p)
		}
	}
	return packages, err
}

func (p Package) epoch() int { return *cmp.Or(p.Epoch, new(0)) }

func (p Package) dotArch() string {
	if p.Arch == nil {
		return ""
	}
	return "." + *p.Arch
}

// FullVersion is [EPOCH:]VERSION-RELEASE.
func (p Package) FullVersion() string {
	if p.epoch() == 0 {
		return p.Version + "-" + p.Release
	}
	return strconv.Itoa(p.epoch()) + ":" + p.Version + "-" + p.Release
}

func (p Package) String() string { return p.Name + "-" + p.FullVersion() + p.dotArch() }

// matches reports whether spec is one of the ways to name p, or a pattern of one.
func (p Package) matches(spec string) bool {
	pattern := isPattern(spec)
	if !pattern && !strings.HasPrefix(spec, p.Name) {
		return false
	}
	forms := []string{p.Name, p.Name + p.dotArch()}
	for _, stem := range []string{p.Name + "-" + p.Version, p.Name + "-" + strconv.Itoa(p.epoch()) + ":" + p.Version} {
		forms = append(forms, stem, stem+p.dotArch(), stem+"-"+p.Release, stem+"-"+p.Release+p.dotArch())
	}
	return slices.ContainsFunc(forms, func(form string) bool { return form == spec || pattern && pyre.Fnmatch(spec, form) })
}

func (p Package) evr() evr { return evr{p.epoch(), p.Version, p.Release} }

// occupies reports whether other is a version of p, for an architecture that cannot be installed beside it.
func (p Package) occupies(other Package) bool {
	return p.Name == other.Name && (p.dotArch() == other.dotArch() || p.dotArch() == ".noarch" || other.dotArch() == ".noarch")
}

// outranks reports whether p is a newer version of one of some packages, and none of them is as new.
func (p Package) outranks(others []Package) bool {
	isAsNew := func(other Package) bool { return p.occupies(other) && other.evr().compare(p.evr()) >= 0 }
	return slices.ContainsFunc(others, p.occupies) && !slices.ContainsFunc(others, isAsNew)
}

// parsePackage returns a package as dnf's tables give it, or false if those words are not one.
func parsePackage(name, arch, version string) (Package, bool) {
	v := parseEVR(version)
	return Package{Name: name, Epoch: &v.epoch, Version: v.version, Release: v.release, Arch: &arch}, v.release != ""
}

func matching(packages []Package, spec string) (found []Package) {
	for _, p := range packages {
		if p.matches(spec) {
			found = append(found, p)
		}
	}
	return found
}

// change is one package's way from an old version to a new. Either may be nil.
type change struct{ old, new *Package }

// changesBetween compares two states of a system.
func changesBetween(before, after []Package) (changes []change) {
	gone := without(before, after)
	for _, p := range without(after, before) {
		c := change{new: &p}
		if i := slices.IndexFunc(gone, p.occupies); i >= 0 {
			c.old = new(gone[i])
			gone = slices.Delete(gone, i, i+1)
		}
		changes = append(changes, c)
	}
	for _, p := range gone {
		changes = append(changes, change{old: &p})
	}
	return changes
}

// without returns the packages that others lacks. It leaves out keys, which rpm lists as packages.
func without(packages, others []Package) []Package {
	known := make(map[string]bool, len(others))
	for _, p := range others {
		known[p.String()] = true
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p Package) bool { return known[p.String()] || p.Name == "gpg-pubkey" })
}
