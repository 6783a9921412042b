package pip

import (
	"slices"
	"strings"

	"example.com/drover/internal/module"
)

const operators = "<>=!~"

// requirement is one argument of `pip install`.
type requirement string

// parseRequirements splits at commas, but not those between specifiers or extras.
func parseRequirements(names []string) (all []requirement) {
	for _, part := range module.SplitNames(names...) {
		if n := len(all) - 1; n >= 0 && (strings.ContainsAny(part[:1], operators) || all[n].hasOpenBracket()) {
			all[n] += requirement("," + part)
		} else {
			all = append(all, requirement(part))
		}
	}
	return all
}

func (r requirement) hasOpenBracket() bool {
	return strings.LastIndexByte(string(r), '[') > strings.LastIndexByte(string(r), ']')
}

func (r requirement) isFromRepository() bool {
	return slices.ContainsFunc([]string{"git+", "hg+", "svn+", "bzr+"}, func(scheme string) bool { return strings.HasPrefix(string(r), scheme) })
}

// withoutMarker drops a condition such as "; python_version < '3'".
func (r requirement) withoutMarker() string {
	text, _, _ := strings.Cut(string(r), ";")
	return text
}

// with adds a version specifier, before any marker.
func (r requirement) with(specifier string) requirement {
	head := r.withoutMarker()
	return requirement(strings.TrimSpace(head)+specifier) + r[len(head):]
}

// canonical spells a project's name as PEP 503 does.
func canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_. ", r) }), "-")
}

// isMet reports whether the output of `pip list --format=freeze` satisfies r.
func (r requirement) isMet(listed string) bool {
	text := r.withoutMarker()
	name, specifiers := text, ""
	if i := strings.IndexAny(text, operators); i >= 0 {
		name, specifiers = text[:i], text[i:]
	}
	name, _, _ = strings.Cut(name, "[")
	for line := range strings.Lines(listed) {
		if project, version, ok := strings.Cut(strings.TrimSpace(line), "=="); ok && canonical(project) == canonical(name) {
			return !slices.ContainsFunc(module.SplitNames(specifiers), func(s string) bool { return !satisfies(version, s) })
		}
	}
	return false
}
