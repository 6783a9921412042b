// Package printable makes text from a host safe to show on a terminal.
package printable

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes control characters, and bytes that are not UTF-8. Valid JSON stays valid, since the
// controls that it may hold unescaped are written as \uXXXX.
func Text(text string) string {
	if !strings.ContainsFunc(text, isSuspect) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '\r' && strings.HasPrefix(text[i+1:], "\n"): // a remote terminal's line end
		case r == '\r':
			out.WriteString(`\r`)
		case !isSuspect(r), r == utf8.RuneError && size > 1:
			out.WriteRune(r)
		case r < ' ', r == utf8.RuneError:
			fmt.Fprintf(&out, `\x%02x`, text[i])
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
		i += size
	}
	return out.String()
}

func isSuspect(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t'
}
