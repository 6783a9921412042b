package textfile

import (
	"strings"
	"unicode/utf8"
)

const noBreakSpace = "\u00a0"

// Lookalike checks an unquoted key or value for curly quotes or non-breaking spaces, which a word
// processor or web page may have put in place of YAML's syntax. It returns advice, or "" if there are
// none.
func Lookalike(bare string) string {
	if HasFalseSpace(bare) || strings.HasSuffix(bare, noBreakSpace) {
		return "a non-breaking space (U+00A0) is text to YAML, not a space: retype it, or put quotes around the text"
	}
	first, size := utf8.DecodeRuneInString(bare)
	if !strings.ContainsRune("“”„‘", first) {
		return ""
	}
	// Prose may begin with a quotation, and go on after it.
	if end := strings.IndexAny(bare[size:], "“”’"); end >= 0 && size+end+len("”") < len(bare) {
		return ""
	}
	return "curly quotes are text to YAML, not quotes: retype them as straight ones, or put those around them"
}

// HasFalseSpace reports whether a non-breaking space stands where YAML needs a space.
func HasFalseSpace(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " -"), noBreakSpace) || strings.Contains(line, ":"+noBreakSpace)
}
