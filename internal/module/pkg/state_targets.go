package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/detect"
)

// selectionArgs say which packages a state is about.
type selectionArgs struct {
	Name        string `arg:"name,required" doc:"The package, unless there is a list."`
	Version     any    `arg:"version" doc:"Its version: exact, with wildcards, comparisons such as '>=1.2, <2', or latest."`
	Pkgs        []any  `arg:"pkgs" doc:"A list of packages, in place of name; each may be {NAME: VERSION}."`
	Normalize   bool   `arg:"normalize" default:"true" doc:"Drop the host's own architecture from names."`
	IgnoreEpoch *bool  `arg:"ignore_epoch" doc:"Compare versions without their epochs. By default only an exact version that has none is."`
}

// isEmptyList is true of `pkgs: []`, which does not fall back on the name.
func (a *selectionArgs) isEmptyList() bool { return a.Pkgs != nil && len(a.Pkgs) == 0 }

// specs returns each package once, in the order given.
func (a *selectionArgs) specs(family detect.Family) (specs []pkg.Spec, err error) {
	items := a.Pkgs
	if len(items) == 0 {
		items = []any{value.DictOf(a.Name, a.Version)}
	}
	places := map[string]int{}
	for _, item := range items {
		versions, isDict := item.(*value.Dict)
		if _, isList := value.Items(item); isList || !value.Truthy(item) {
			return nil, fmt.Errorf("Invalidly formatted 'pkgs' parameter: %s is neither a name nor {NAME: VERSION}", value.Repr(item))
		} else if !isDict {
			versions = value.DictOf(value.Str(item), nil)
		}
		for name, version := range versions.Fields() {
			spec := a.spec(family, name, version)
			if place, isListed := places[spec.Name]; isListed {
				specs[place] = spec
				continue
			}
			places[spec.Name] = len(specs)
			specs = append(specs, spec)
		}
	}
	return specs, resource.CheckNames(namesOf(specs)...)
}

func (a *selectionArgs) spec(family detect.Family, name string, version any) pkg.Spec {
	spec := pkg.Spec{Name: strings.TrimSpace(name)}
	if value.Truthy(version) && version != "None" {
		spec.Version = strings.TrimSpace(value.Str(version))
	} else if i := strings.IndexAny(spec.Name, "<=>"); i > 0 && family != detect.RPM {
		spec.Name, spec.Version = strings.TrimSpace(spec.Name[:i]), strings.TrimPrefix(spec.Name[i:], "=")
	}
	if a.Normalize {
		spec.Name = normalize(family, spec.Name)
	}
	return spec
}

// nativeSuffixes are how dpkg and rpm name each of Go's architectures.
var nativeSuffixes = map[string][2]string{
	"amd64": {":amd64", ".x86_64"}, "arm64": {":arm64", ".aarch64"}, "386": {":i386", ".i686"}, "arm": {":armhf", ".armv7hl"},
	"ppc64le": {":ppc64el", ".ppc64le"}, "s390x": {":s390x", ".s390x"}, "riscv64": {":riscv64", ".riscv64"},
}

func normalize(family detect.Family, name string) string {
	suffixes := []string{nativeSuffixes[runtime.GOARCH][0], ":all", ":any"}
	if family == detect.RPM {
		suffixes = []string{nativeSuffixes[runtime.GOARCH][1], ".noarch"}
	}
	for _, suffix := range suffixes {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func (a *selectionArgs) constraint(m *manager, spec pkg.Spec) pkg.Constraint {
	return pkg.Constraint{Text: spec.Version, IgnoreEpoch: a.IgnoreEpoch, Compare: m.CompareVersions}
}

// isMet reports whether any of some versions is the spec's.
func (a *selectionArgs) isMet(m *manager, spec pkg.Spec, versions pkg.Versions) bool {
	return slices.ContainsFunc(versions, a.constraint(m, spec).Accepts)
}

// pin replaces each spec's conditions by the newest version on offer that meets them.
func (a *selectionArgs) pin(ctx context.Context, m *manager, specs []pkg.Spec) ([]pkg.Spec, error) {
	versioned := filter(specs, hasVersion)
	if len(versioned) == 0 {
		return specs, nil
	}
	offered, err := m.Offered(ctx, namesOf(versioned))
	if err != nil {
		return nil, err
	}
	pinned := slices.Clone(specs)
	for i, spec := range specs {
		if !hasVersion(spec) {
			continue
		}
		pinned[i].Version = a.constraint(m, spec).Newest(offered[spec.Name])
		if pinned[i].Version == "" {
			available := cmp.Or(strings.Join(offered[spec.Name], ", "), "None")
			return nil, fmt.Errorf("No version matching '%s' could be found (available: %s)", spell(spec), available)
		}
	}
	return pinned, nil
}

func hasVersion(spec pkg.Spec) bool { return spec.Version != "" }

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// spell lists packages with their versions, for a comment.
func spell(specs ...pkg.Spec) string { return strings.Join(pkg.Arguments(specs, "="), ", ") }

func sortedList(names []string) string {
	return strings.Join(slices.Sorted(slices.Values(names)), ", ")
}

// newer returns the version that the repositories have of each name, if that is newer than what is installed.
func (m *manager) newer(ctx context.Context, names []string, have *inventory) (map[string]string, error) {
	candidates, err := m.Candidates(ctx, names)
	versions := map[string]string{}
	for _, name := range names {
		candidate := candidates[name]
		isAsNew := func(version string) bool { return m.CompareVersions(version, candidate) >= 0 }
		if candidate != "" && !slices.ContainsFunc(have.whole[name], isAsNew) {
			versions[name] = candidate
		}
	}
	return versions, err
}

// withoutHolds runs work while some packages are not held. Salt does so always for apt, and for dnf if it is asked.
func (m *manager) withoutHolds(ctx context.Context, names []string, isAsked bool, work func() error) error {
	if m.family != detect.Deb && !isAsked {
		return work()
	}
	holds, err := m.Holds(ctx)
	if err != nil {
		return err
	}
	holds = filter(holds, func(name string) bool { return slices.Contains(names, name) })
	if len(holds) == 0 {
		return work()
	}
	_, err = m.Hold(ctx, holds, false)
	if err == nil {
		err = work()
	}
	_, holdErr := m.Hold(context.WithoutCancel(ctx), holds, true)
	return errors.Join(err, holdErr)
}
