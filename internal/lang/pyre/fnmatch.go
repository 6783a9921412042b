package pyre

import "strings"

// Fnmatch is Python's fnmatch.fnmatchcase, with the pattern first: * and ?
// match any character, a slash too, and [!...] is a negated set.
func Fnmatch(pattern, name string) bool {
	// Only the last star needs another try, so matching never goes exponential.
	afterStar, retry, starred := "", "", false
	for name != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, afterStar, retry, starred = rest, rest, name, true
			continue
		}
		r, size := decodeRune(name)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = decodeRune(retry)
		retry = retry[size:]
		pattern, name = afterStar, retry
	}
	return strings.Trim(pattern, "*") == ""
}

// matchOne reports whether pattern's first element matches r.
func matchOne(pattern string, r rune) (rest string, ok bool) {
	if pattern == "" {
		return "", false
	}
	first, size := decodeRune(pattern)
	if first == '[' {
		body, negated := strings.CutPrefix(pattern[1:], "!")
		// A ] that comes first is a member.
		if end := strings.IndexByte(body[min(1, len(body)):], ']') + 1; end > 0 {
			return body[end+1:], setHas([]rune(body[:end]), r) != negated
		}
	}
	return pattern[size:], first == '?' || first == r
}

func setHas(members []rune, r rune) bool {
	for i := 0; i < len(members); i++ {
		low, high := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			i += 2
			high = members[i]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
