package rpm

import (
	"cmp"
	"strconv"
	"strings"
)

// evr is a package's epoch, version and release.
type evr struct {
	epoch            int
	version, release string
}

// parseEVR reads [EPOCH:]VERSION[-RELEASE].
func parseEVR(text string) (v evr) {
	if epoch, rest, ok := strings.Cut(text, ":"); ok {
		v.epoch, _ = strconv.Atoi(epoch) // what is no number counts as 0, as for rpm
		text = rest
	}
	v.version, v.release, _ = strings.Cut(text, "-")
	return v
}

// compare orders two versions. Releases count only if both have one.
func (v evr) compare(other evr) int {
	order := cmp.Or(cmp.Compare(v.epoch, other.epoch), compareVersions(v.version, other.version))
	if order != 0 || v.release == "" || other.release == "" {
		return order
	}
	return compareVersions(v.release, other.release)
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// The kinds of segment in a version, in the order that rpm-version(7) gives them.
const (
	tilde = iota
	end
	caret
	letters
	digits
)

func compareVersions(a, b string) int {
	for {
		kindA, x, restA := nextSegment(a)
		kindB, y, restB := nextSegment(b)
		order := cmp.Compare(kindA, kindB)
		if kindA == digits {
			order = cmp.Or(order, cmp.Compare(len(x), len(y)))
		}
		order = cmp.Or(order, strings.Compare(x, y))
		if order != 0 || kindA == end {
			return order
		}
		a, b = restA, restB
	}
}

func nextSegment(text string) (kind int, segment, rest string) {
	run := func(belongs func(byte) bool) (n int) {
		for n < len(text) && belongs(text[n]) {
			n++
		}
		return n
	}
	text = text[run(func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' }):]
	switch {
	case text == "":
		return end, "", ""
	case text[0] == '~':
		return tilde, "", text[1:]
	case text[0] == '^':
		return caret, "", text[1:]
	case isDigit(text[0]):
		return digits, strings.TrimLeft(text[:run(isDigit)], "0"), text[run(isDigit):]
	}
	return letters, text[:run(isLetter)], text[run(isLetter):]
}
