// Package pip reads Python's requirements and versions, and what an environment has installed.
package pip

import (
	"path"
	"slices"
	"strings"
)

// Operators are the characters that a version specifier begins with.
const Operators = "<>=!~"

// Requirement is one argument of `pip install`.
type Requirement string

// IsFromRepository reports whether it names a checkout, such as git's.
func (r Requirement) IsFromRepository() bool {
	return slices.ContainsFunc([]string{"git+", "hg+", "svn+", "bzr+"}, func(scheme string) bool { return strings.HasPrefix(string(r), scheme) })
}

// WithoutMarker drops a condition such as "; python_version < '3'".
func (r Requirement) WithoutMarker() string {
	text, _, _ := strings.Cut(string(r), ";")
	return text
}

// With adds a version specifier, before any marker.
func (r Requirement) With(specifier string) Requirement {
	head := r.WithoutMarker()
	return Requirement(strings.TrimSpace(head)+specifier) + r[len(head):]
}

// Canonical spells a project's name as PEP 503 does.
func Canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_. ", r) }), "-")
}

// split returns the project's name, as it is written, and the specifiers.
func (r Requirement) split() (name, specifiers string) {
	name = r.WithoutMarker()
	if i := strings.IndexAny(name, Operators); i >= 0 {
		name, specifiers = name[:i], name[i:]
	}
	name, _, _ = strings.Cut(name, "[")
	return strings.TrimSpace(name), specifiers
}

// Project returns the name that it gives its project, or "" if it is only a path or a URL.
func (r Requirement) Project() string {
	if _, egg, isNamed := strings.Cut(string(r), "egg="); isNamed {
		return egg[:strings.IndexAny(egg+"&", "&["+Operators)]
	}
	name, _ := r.split()
	name, _, _ = strings.Cut(name, "@ ")
	if base := path.Base(name); strings.HasSuffix(base, ".whl") {
		name, _, _ = strings.Cut(base, "-")
	}
	if strings.ContainsAny(name, "/:") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".tar.gz") {
		return ""
	}
	return strings.TrimSpace(name)
}

// Accepts reports whether a version of its project meets its specifiers, or is that of its wheel.
func (r Requirement) Accepts(version string) bool {
	_, specifiers := r.split()
	if parts := strings.Split(path.Base(string(r)), "-"); strings.HasSuffix(string(r), ".whl") && len(parts) > 1 {
		specifiers = "==" + parts[1]
	} else if strings.Contains(string(r), "://") {
		return true
	}
	for specifier := range strings.SplitSeq(specifiers, ",") {
		specifier = strings.TrimSpace(specifier)
		if specifier != "" && !satisfies(version, specifier) {
			return false
		}
	}
	return true
}

// IsMet reports whether the output of `pip list --format=freeze` satisfies r.
func (r Requirement) IsMet(listed string) bool {
	name, _ := r.split()
	project, isListed := ParseList(listed)[Canonical(name)]
	return isListed && r.Accepts(project.Version)
}
