package apt

import (
	"cmp"
	"strings"
)

// compareVersions orders two versions as deb-version(7) says.
func compareVersions(a, b string) int {
	x, y := splitVersion(a), splitVersion(b)
	return cmp.Or(comparePart(x[0], y[0]), comparePart(x[1], y[1]), comparePart(x[2], y[2]))
}

// splitVersion returns the epoch, the upstream version and the revision.
func splitVersion(version string) (parts [3]string) {
	if epoch, rest, ok := strings.Cut(version, ":"); ok {
		parts[0], version = epoch, rest
	}
	if dash := strings.LastIndexByte(version, '-'); dash >= 0 {
		version, parts[2] = version[:dash], version[dash+1:]
	}
	parts[1] = version
	return parts
}

func comparePart(a, b string) int {
	for a != "" || b != "" {
		for weight(a) != 0 || weight(b) != 0 {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var x, y string
		x, a = cutNumber(a)
		y, b = cutNumber(b)
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
	}
	return 0
}

// weight ranks the first character of text: a tilde, then the end or a digit,
// then letters, then the rest.
func weight(text string) int {
	switch {
	case text == "" || text[0] >= '0' && text[0] <= '9':
		return 0
	case text[0] == '~':
		return -1
	case text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z':
		return int(text[0])
	}
	return int(text[0]) + 256
}

func cutNumber(text string) (digits, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	return strings.TrimLeft(text[:len(text)-len(rest)], "0"), rest
}
