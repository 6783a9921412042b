package pkg

import (
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
)

// Versions are the installed versions of one package. Only rpm keeps several, as of a kernel.
type Versions []string

// String puts commas between the versions.
func (v Versions) String() string { return strings.Join(v, ",") }

func (v Versions) equal(other Versions) bool {
	if len(v) < 2 {
		return slices.Equal(v, other)
	}
	return slices.Equal(slices.Sorted(slices.Values(v)), slices.Sorted(slices.Values(other)))
}

// orNil returns the value that a resource.Change holds.
func (v Versions) orNil() any {
	if len(v) == 0 {
		return nil
	}
	return v
}

// ByName returns the versions of each package.
func ByName(packages []Package) map[string]Versions {
	versions := make(map[string]Versions, len(packages))
	for _, p := range packages {
		versions[p.Name] = append(versions[p.Name], p.Version)
	}
	return versions
}

// Compare returns a change for each package whose versions differ, sorted by name.
func Compare(before, after []Package) (changes resource.Changes) {
	old, current := ByName(before), ByName(after)
	all := maps.Clone(old)
	maps.Copy(all, current)
	for name := range all {
		if !old[name].equal(current[name]) {
			changes = append(changes, resource.Change{
				Subject: name, Property: VersionProperty, Old: old[name].orNil(), New: current[name].orNil(),
			})
		}
	}
	slices.SortFunc(changes, func(a, b resource.Change) int { return strings.Compare(a.Subject, b.Subject) })
	return changes
}
