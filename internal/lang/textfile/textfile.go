// Package textfile reads text as editors and shells on any system save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// Decode returns UTF-8 with Unix line ends and no byte order mark. UTF-16 is known by its mark.
func Decode(data []byte) string {
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = decodeUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = decodeUTF16(data, binary.BigEndian)
	default:
		text = string(data)
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\r", "\n")
}

// IsMarked reports whether data begins with a byte order mark.
func IsMarked(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\ufeff")) || bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// Unmark is Decode for what may not be text, such as a password: without a mark, it stays as it is.
func Unmark(data []byte) string {
	if IsMarked(data) {
		return Decode(data)
	}
	return string(data)
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
