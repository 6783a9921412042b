// Package textfile reads text as editors and shells on any system save it.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns UTF-8 with Unix line ends and no byte order mark.
func Decode(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(Unmark(data), "\r\n", "\n"), "\r", "\n")
}

// Unmark returns UTF-8 with no byte order mark, and keeps the line ends. UTF-16
// is known by its mark. Other bytes stay as they are, even if they are not UTF-8.
func Unmark(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 is replaced, not refused
	return string(text)
}

// TrimBOM removes UTF-8's byte order mark. It is for text that is UTF-8 by
// definition, or that is written back and so must not be converted.
func TrimBOM[Text string | []byte](text Text) Text {
	const mark = "\ufeff"
	if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
		return text[len(mark):]
	}
	return text
}
