package inventory

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// SplitPort splits "host:22" and "[::1]:22". Anything else, a bare IPv6
// address included, is all name, and its port is 0.
func SplitPort(text string) (name string, port int) {
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 {
		return text, 0
	}
	number, err := strconv.ParseUint(text[colon+1:], 10, 31)
	if err != nil {
		return text, 0
	}
	name = text[:colon]
	if isHostName(withoutRanges(name)) {
		return name, int(number)
	}
	if n := len(name); n > 2 && name[0] == '[' && name[n-1] == ']' {
		if inner := withoutRanges(name[1 : n-1]); isHostName(inner) || isIP(inner) {
			return name[1 : n-1], int(number)
		}
	}
	return text, 0
}

// IsAddress reports whether text is one name or IP address, with or without
// ranges and a port, so that the colons in it separate nothing.
func IsAddress(text string) bool {
	name, _ := SplitPort(text)
	name = withoutRanges(name)
	return isHostName(name) || isIP(name)
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func isHostName(text string) bool {
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}

// withoutRanges replaces each range with a digit, so that the rest can be checked as a name.
func withoutRanges(text string) string {
	var out strings.Builder
	for {
		head, inside, tail, found := cutBrackets(text)
		if _, err := parseRange(inside); !found || err != nil {
			return out.String() + text
		}
		out.WriteString(head + "0")
		text = tail
	}
}
