package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONStyle holds the choices of Python's json.dumps. The zero value writes
// compact UTF-8.
type JSONStyle struct {
	Multiline     bool // break lines, indenting each level by Indent
	Indent        string
	ItemSeparator string // "," if empty
	KeySeparator  string // ":" if empty
	SortKeys      bool
	ASCII         bool // escape everything outside ASCII
	// Strict keeps to what JSON allows: infinity is 1e999, and NaN is "NaN".
	Strict bool
	// MaxSize, unless 0, stops the writing soon after that many bytes.
	MaxSize int
}

// Append appends v as JSON, byte for byte as Python writes it. Bytes that are
// not UTF-8 become lone surrogates, which ParseJSON turns back.
func (s JSONStyle) Append(out []byte, v any) ([]byte, error) {
	s.ItemSeparator = cmp.Or(s.ItemSeparator, ",")
	s.KeySeparator = cmp.Or(s.KeySeparator, ":")
	e := jsonEncoder{JSONStyle: s, out: out}
	err := e.write(v, 0)
	return e.out, err
}

// MarshalJSON lets a dict be part of a typed message.
func (d *Dict) MarshalJSON() ([]byte, error) { return JSONStyle{Strict: true}.Append(nil, d) }

// MarshalJSON lets a list be part of a typed message.
func (l *List) MarshalJSON() ([]byte, error) { return JSONStyle{Strict: true}.Append(nil, l) }

type jsonEncoder struct {
	JSONStyle
	out []byte
}

func (e *jsonEncoder) write(v any, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("the value is nested more than %d deep, or contains itself", MaxDepth)
	}
	switch v := v.(type) {
	case nil:
		e.out = append(e.out, "null"...)
	case bool:
		e.out = strconv.AppendBool(e.out, v)
	case int64:
		e.out = strconv.AppendInt(e.out, v, 10)
	case *big.Int:
		e.out = v.Append(e.out, 10)
	case float64:
		text := jsonFloat(v)
		if e.Strict {
			text = cmp.Or(strictFloats[text], text)
		}
		e.out = append(e.out, text...)
	case string:
		e.quote(v)
	case Bytes:
		e.quote(string(v))
	case *Template:
		e.quote(v.Text)
	case *Encrypted:
		return e.write(DictOf("__ansible_vault", v.Envelope), depth)
	case *List:
		return e.array(v.Items, depth)
	case Tuple:
		return e.array(v, depth)
	case *Dict:
		return e.object(v, depth)
	case Object:
		return e.write(v.Plain(), depth+1)
	default:
		return fmt.Errorf("a value of type %s cannot be written as JSON", TypeName(v))
	}
	return nil
}

var strictFloats = map[string]string{"NaN": `"NaN"`, "Infinity": "1e999", "-Infinity": "-1e999"}

func jsonFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return FormatFloat(f)
}

func (e *jsonEncoder) array(items []any, depth int) error {
	return e.sequence("[]", len(items), depth, func(i int) error { return e.write(items[i], depth+1) })
}

func (e *jsonEncoder) object(d *Dict, depth int) error {
	var entries []entry
	if d != nil {
		entries = d.entries
	}
	if e.SortKeys {
		entries = slices.Clone(entries)
		slices.SortFunc(entries, compareKeys)
	}
	return e.sequence("{}", len(entries), depth, func(i int) error {
		switch key := entries[i].key.(type) {
		case nil:
			e.quote("null")
		case bool:
			e.quote(strconv.FormatBool(key))
		case float64:
			e.quote(jsonFloat(key))
		default:
			e.quote(Str(key))
		}
		e.out = append(e.out, e.KeySeparator...)
		return e.write(entries[i].value, depth+1)
	})
}

func compareKeys(a, b entry) int { return CompareKeys(a.key, b.key) }

// CompareKeys orders a dict's keys: numbers by size, then the rest by their text.
func CompareKeys(a, b any) int {
	x, y := exactNumber(a), exactNumber(b)
	switch {
	case x != nil && y != nil:
		return x.Cmp(y)
	case x != nil:
		return -1
	case y != nil:
		return 1
	}
	return strings.Compare(Str(a), Str(b))
}

// exactNumber returns nil for what has no place among the numbers.
func exactNumber(v any) *big.Float {
	switch v := v.(type) {
	case bool:
		n, _ := HashKey(v)
		return exactNumber(n)
	case int64:
		return new(big.Float).SetInt64(v)
	case *big.Int:
		return new(big.Float).SetInt(v)
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v)
		}
	}
	return nil
}

func (e *jsonEncoder) sequence(brackets string, length, depth int, element func(int) error) error {
	e.out = append(e.out, brackets[0])
	for i := range length {
		if i > 0 {
			e.out = append(e.out, e.ItemSeparator...)
		}
		if e.MaxSize > 0 && len(e.out)+len(e.Indent)*depth*(depth+1) > e.MaxSize { // with the indents that are yet to close
			return fmt.Errorf("the JSON would be longer than the limit of %d MiB", e.MaxSize>>20)
		}
		e.breakLine(depth + 1)
		if err := element(i); err != nil {
			return err
		}
	}
	if length > 0 {
		e.breakLine(depth)
	}
	e.out = append(e.out, brackets[1])
	return nil
}

func (e *jsonEncoder) breakLine(depth int) {
	if !e.Multiline {
		return
	}
	e.out = append(e.out, '\n')
	for range depth {
		e.out = append(e.out, e.Indent...)
	}
}

const (
	jsonEscaped = "\"\\\b\f\n\r\t"
	jsonEscapes = `"\bfnrt`
)

func (e *jsonEncoder) quote(text string) {
	e.out = append(slices.Grow(e.out, len(text)+2), '"')
	start := 0
	for i := 0; i < len(text); {
		c := text[i]
		if c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := decodeEscaping(text[i:])
		if r >= 0x7f && !e.ASCII && utf8.ValidRune(r) {
			i += size
			continue
		}
		e.out = append(e.out, text[start:i]...)
		if short := strings.IndexByte(jsonEscaped, c); short >= 0 {
			e.out = append(e.out, '\\', jsonEscapes[short])
		} else if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			e.escape(high)
			e.escape(low)
		} else {
			e.escape(r)
		}
		i += size
		start = i
	}
	e.out = append(append(e.out, text[start:]...), '"')
}

func (e *jsonEncoder) escape(r rune) {
	const hex = "0123456789abcdef"
	e.out = append(e.out, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
