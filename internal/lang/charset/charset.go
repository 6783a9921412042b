// Package charset finds text encodings by the names that Python gives them.
package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Find returns the encoding that has one of Python's names. Under UTF-8
// and ASCII, all bytes pass unchanged. The multi-byte encodings of East Asia are
// left out for the sake of the host program's size.
func Find(name string) (encoding.Encoding, error) {
	key := charsetKey(name)
	switch key {
	case "utf8", "u8", "ascii", "usascii":
		return encoding.Nop, nil
	case "utf8sig":
		return unicode.UTF8BOM, nil
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case "latin1", "latin", "l1":
		return charmap.ISO8859_1, nil
	case "latin2", "l2":
		return charmap.ISO8859_2, nil
	case "latin9", "l9":
		return charmap.ISO8859_15, nil
	}
	for _, charset := range charmap.All {
		if charsetKey(fmt.Sprint(charset)) == key {
			return charset, nil
		}
	}
	return nil, fmt.Errorf("unknown encoding: %s: use UTF-8, UTF-16, UTF-32 or a single-byte encoding such as latin-1 or cp1252", name)
}

// charsetKey gives one spelling to "Windows 1252", "windows-1252" and "cp1252".
func charsetKey(name string) string {
	key := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	for _, prefix := range []string{"windowscodepage", "ibmcodepage", "windows", "ibm"} {
		if number, found := strings.CutPrefix(key, prefix); found {
			return "cp" + number
		}
	}
	return key
}
