package rpm

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Package is an installed package, or one in a file.
type Package struct {
	Name, Version, Release string
	// Epoch and Arch are nil where rpm has none.
	Epoch *int
	Arch  *string
}

// Installed asks rpm.
func (m *Manager) Installed(ctx context.Context) ([]pkg.Package, error) {
	packages, err := m.Describe(ctx)
	return summarize(packages), err
}

// Describe is Installed with each part of a version by itself.
func (m *Manager) Describe(ctx context.Context) ([]Package, error) {
	return query(ctx, m.host, "--root="+m.options.InstallRoot, "--all")
}

func summarize(packages []Package) []pkg.Package {
	summaries := make([]pkg.Package, len(packages))
	for i, p := range packages {
		summaries[i] = pkg.Package{Name: p.Name, Version: p.FullVersion()}
	}
	return summaries
}

func query(ctx context.Context, h resource.Host, selection ...string) (packages []Package, err error) {
	argv := []string{"rpm", "--query", `--queryformat=%{NAME} %{EPOCH} %{VERSION} %{RELEASE} %{ARCH}\n`}
	text, err := h.Output(ctx, append(argv, selection...)...)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 5 {
			p := Package{Name: words[0], Version: words[2], Release: words[3]}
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

// sameSlot reports whether other is a version of the same package, for an architecture that cannot be
// installed beside p's.
func (p Package) sameSlot(other Package) bool {
	return p.Name == other.Name && (p.dotArch() == other.dotArch() || p.dotArch() == ".noarch" || other.dotArch() == ".noarch")
}

// isNewerThan reports whether others has a version of p's package, and all such versions are older than p.
func (p Package) isNewerThan(others []Package) bool {
	isAsNew := func(other Package) bool { return p.sameSlot(other) && other.evr().compare(p.evr()) >= 0 }
	return slices.ContainsFunc(others, p.sameSlot) && !slices.ContainsFunc(others, isAsNew)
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

// Transaction is what one Ensure added and removed, or would. An upgrade does both.
type Transaction struct{ Added, Removed []Package }

// transactionBetween compares two states of a system. The packages that were
// replaced come first among the removed, in the order of their replacements.
func transactionBetween(before, after []Package) Transaction {
	t := Transaction{Added: without(after, before)}
	gone := without(before, after)
	for _, p := range t.Added {
		if i := slices.IndexFunc(gone, p.sameSlot); i >= 0 {
			t.Removed = append(t.Removed, gone[i])
			gone = slices.Delete(gone, i, i+1)
		}
	}
	t.Removed = append(t.Removed, gone...)
	return t
}

// without returns the packages that others lacks. It leaves out keys.
func without(packages, others []Package) []Package {
	known := make(map[string]bool, len(others))
	for _, p := range others {
		known[p.String()] = true
	}
	return slices.DeleteFunc(withoutKeys(packages), func(p Package) bool { return known[p.String()] })
}

// withoutKeys returns a copy without the trusted keys, which rpm lists as packages.
func withoutKeys(packages []Package) []Package {
	return slices.DeleteFunc(slices.Clone(packages), func(p Package) bool { return p.Name == "gpg-pubkey" })
}
