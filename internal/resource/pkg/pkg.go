// Package pkg is the contract of a package manager. The folders below implement
// it, and detect finds the one that a host uses.
package pkg

import (
	"context"
	"strings"

	"example.com/drover/internal/resource"
)

// Manager is a host's package manager, for the length of one call. Each method
// handles all of its packages together, and reads the host anew.
type Manager interface {
	// Installed lists the host's packages. A name appears once for each version of it.
	Installed(context.Context) ([]Package, error)
	// Candidates returns the version that would be installed of each name. It leaves
	// out unknown names, and may leave out those whose candidate is installed.
	Candidates(ctx context.Context, names []string) (map[string]string, error)
	// Upgrades returns the version of each package that a full upgrade would install.
	Upgrades(context.Context) (map[string]string, error)
	// Refresh fetches the repositories' indexes, unless this is a dry run.
	Refresh(context.Context) error
	// Ensure brings packages to a goal. The changes include those of their dependencies.
	Ensure(context.Context, Goal) (resource.Changes, error)
	// Hold keeps packages at their versions, or releases them. A manager
	// that cannot returns an error that wraps errors.ErrUnsupported.
	Hold(ctx context.Context, names []string, held bool) (resource.Changes, error)
}

// Catalog answers the questions of a caller that decides for itself which packages need work.
type Catalog interface {
	// Database lists the files in which the installed packages may be recorded.
	Database() []string
	// CompareVersions returns -1, 0 or 1.
	CompareVersions(a, b string) int
	// Offered returns the versions that can be had of each name. It leaves out unknown names.
	Offered(ctx context.Context, names []string) (map[string]Versions, error)
	// Provided returns those names that are not packages themselves, but that an installed package provides.
	Provided(ctx context.Context, names []string) ([]string, error)
	// Holds lists the packages that are kept at their versions.
	Holds(context.Context) ([]string, error)
}

// The properties of a package.
const (
	// VersionProperty has values of the type Versions, or nil while the package is not installed.
	VersionProperty resource.Property = "version"
	// SelectionProperty has the manager's own word for a package's status, such as "install" or "hold".
	SelectionProperty resource.Property = "selection"
	// RequestedProperty is true of a package that was asked for by name, and is no mere dependency.
	RequestedProperty resource.Property = "requested"
	// LeftoverProperty is true of a removed package whose configuration files remain.
	LeftoverProperty resource.Property = "leftover"
	// BrokenProperty is true of a package whose installation stopped half way.
	BrokenProperty resource.Property = "broken"
	// StreamProperty belongs to a module of dnf. It has only a new value: dnf's verb, such as "enabling".
	StreamProperty resource.Property = "stream"
)

// Package is an installed package.
type Package struct {
	Name, Version string
	Held          bool
	// Broken is true if its installation stopped half way.
	Broken bool
}

// State is what should be true of some packages.
type State int

// The states.
const (
	// Present accepts any installed version that the spec allows.
	Present State = iota
	// Latest wants the newest version that the spec allows.
	Latest
	Absent
	// Purged is Absent with no configuration files left, where the manager keeps any.
	Purged
	// Upgraded wants the newest version of every installed package, and takes no specs.
	Upgraded
	// FullyUpgraded is Upgraded, but apt may remove packages that are in the way.
	FullyUpgraded
)

// Goal is what is wanted of some packages.
type Goal struct {
	State    State
	Packages []Spec
}

// Spec selects a package.
type Spec struct {
	// Name may use the manager's own syntax for a pattern, a group or a version.
	Name string
	// Version is empty, a version, or a comparison such as ">=1.2".
	Version string
}

// Named returns a spec for each name.
func Named(names ...string) []Spec {
	specs := make([]Spec, len(names))
	for i, name := range names {
		specs[i].Name = name
	}
	return specs
}

// Arguments spells specs for a manager that puts separator before an exact version.
func Arguments(specs []Spec, separator string) []string {
	arguments := make([]string, len(specs))
	for i, spec := range specs {
		arguments[i] = spec.Name
		if spec.Version != "" && !strings.ContainsAny(spec.Version[:1], "<=>") {
			arguments[i] += separator
		}
		arguments[i] += spec.Version
	}
	return arguments
}

// Options are the choices that managers share. A manager refuses one that it cannot honour.
type Options struct {
	// Repository is the one to install from; for apt, the release to prefer.
	Repository string
	// SkipVerify accepts packages without checking their signatures.
	SkipVerify bool
	// Recommends says whether to install recommended packages. If nil, the host's settings decide.
	Recommends *bool
	// OnlyUpgrade skips packages that are not installed.
	OnlyUpgrade bool
	// AllowDowngrade lets an older version replace a newer one.
	AllowDowngrade bool
	// Autoremove also removes the dependencies that nothing needs. To do only
	// that, ensure Absent or Purged with no packages.
	Autoremove bool
}
