package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str is Python's str(). A Deferred gives its source.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case Deferred:
		return v.Source()
	case Object:
		return v.String()
	}
	return Repr(v)
}

// Repr is Python's repr().
func Repr(v any) string {
	var out reprWriter
	out.write(v)
	return out.String()
}

type reprWriter struct {
	strings.Builder
	open map[any]bool // containers being written, since a list may hold itself
}

func (w *reprWriter) write(v any) {
	switch v := v.(type) {
	case nil:
		w.WriteString("None")
	case bool:
		if v {
			w.WriteString("True")
		} else {
			w.WriteString("False")
		}
	case int64:
		w.WriteString(strconv.FormatInt(v, 10))
	case *big.Int:
		w.WriteString(v.String())
	case float64:
		w.WriteString(FormatFloat(v))
	case string:
		w.quote(v, false)
	case Deferred:
		w.quote(v.Source(), false)
	case Bytes:
		w.WriteByte('b')
		w.quote(string(v), true)
	case *List:
		w.container(v, '[', ']', func() { w.items(v.Items) })
	case Tuple:
		w.WriteByte('(')
		w.items(v)
		if len(v) == 1 {
			w.WriteByte(',')
		}
		w.WriteByte(')')
	case *Dict:
		w.container(v, '{', '}', func() { w.entries(v) })
	case Object:
		w.WriteString(v.Repr())
	default:
		w.WriteString("<" + TypeName(v) + ">")
	}
}

func (w *reprWriter) container(id any, opening, closing byte, content func()) {
	w.WriteByte(opening)
	if w.open[id] {
		w.WriteString("...")
	} else {
		if w.open == nil {
			w.open = map[any]bool{}
		}
		w.open[id] = true
		content()
		delete(w.open, id)
	}
	w.WriteByte(closing)
}

func (w *reprWriter) items(items []any) {
	for i, item := range items {
		if i > 0 {
			w.WriteString(", ")
		}
		w.write(item)
	}
}

func (w *reprWriter) entries(d *Dict) {
	separator := ""
	for key, v := range d.All() {
		w.WriteString(separator)
		w.write(key)
		w.WriteString(": ")
		w.write(v)
		separator = ", "
	}
}

func (w *reprWriter) quote(text string, asBytes bool) {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	w.WriteRune(quote)
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if !asBytes {
			r, size = decodeEscaping(text)
		}
		text = text[size:]
		switch {
		case r == quote || r == '\\':
			w.WriteByte('\\')
			w.WriteRune(r)
		case r == '\n':
			w.WriteString(`\n`)
		case r == '\r':
			w.WriteString(`\r`)
		case r == '\t':
			w.WriteString(`\t`)
		case unicode.IsPrint(r) && (!asBytes || r < utf8.RuneSelf):
			w.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(w, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(w, `\u%04x`, r)
		default:
			fmt.Fprintf(w, `\U%08x`, r)
		}
	}
	w.WriteRune(quote)
}

// escapedByteBase is where Python's "surrogateescape" puts bytes that are not UTF-8.
const escapedByteBase = 0xdc00

// decodeEscaping returns text's first rune, or the lone surrogate that stands
// for its first byte.
func decodeEscaping(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		return escapedByteBase + rune(text[0]), 1
	}
	return r, size
}

// FormatFloat is Python's repr() of a float.
func FormatFloat(f float64) string {
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
