package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxIntDigits is Python's limit on a decimal integer; converting one takes
// quadratic time.
const MaxIntDigits = 4300

// JSONError is a syntax error in JSON text.
type JSONError struct {
	Line   int
	Reason string
}

func (e *JSONError) Error() string { return fmt.Sprintf("line %d: invalid JSON: %s", e.Line, e.Reason) }

// ParseJSON reads text as Python's json.loads does. encoding/json would lose
// the order of keys, large integers, and bytes that are not UTF-8.
func ParseJSON(text string) (any, error) {
	return (&jsonParser{text: text}).document()
}

// ParseJSONUpTo is ParseJSON that refuses text with more than limit values.
func ParseJSONUpTo(text string, limit int) (any, error) {
	return (&jsonParser{text: text, limit: limit}).document()
}

// ParseAuthoredJSON is ParseJSON for one of the operator's own files: strings
// may be templates, and dicts remember their lines.
func ParseAuthoredJSON(text, file string) (any, error) {
	return (&jsonParser{text: text, file: file, authored: true}).document()
}

// ParseJSONPrefix reads the value that text begins with, and returns the rest.
func ParseJSONPrefix(text string) (v any, rest string, err error) {
	p := jsonParser{text: text}
	v, err = p.value(0)
	return v, text[p.offset:], err
}

// UnmarshalJSON lets a dict be part of a typed message.
func (d *Dict) UnmarshalJSON(data []byte) error {
	v, err := ParseJSON(string(data))
	if err != nil {
		return err
	}
	parsed, ok := v.(*Dict)
	if !ok {
		return errors.New("expected a JSON object, got " + TypeName(v))
	}
	d.willChange()
	d.entries, d.index = parsed.entries, parsed.index
	return nil
}

// UnmarshalJSON lets a list be part of a typed message.
func (l *List) UnmarshalJSON(data []byte) error {
	v, err := ParseJSON(string(data))
	if err != nil {
		return err
	}
	parsed, ok := v.(*List)
	if !ok {
		return errors.New("expected a JSON array, got " + TypeName(v))
	}
	l.Replace(parsed.Items)
	return nil
}

type jsonParser struct {
	text     string
	offset   int
	newlines int
	file     string
	authored bool
	// limit, unless it is 0, bounds values.
	values, limit int
}

func (p *jsonParser) fail(reason string) error {
	return &JSONError{Line: p.newlines + 1, Reason: reason}
}

func (p *jsonParser) document() (any, error) {
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	p.peek()
	if p.offset < len(p.text) {
		return nil, p.fail("unexpected text after the value")
	}
	return v, nil
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.offset < len(p.text); p.offset++ {
		switch c := p.text[p.offset]; c {
		case '\n':
			p.newlines++
		case ' ', '\t', '\r':
		default:
			return c
		}
	}
	return 0
}

func (p *jsonParser) take(c byte) bool {
	found := p.peek() == c
	if found {
		p.offset++
	}
	return found
}

var jsonWords = []struct {
	word  string
	value any
}{
	{"true", true}, {"false", false}, {"null", nil},
	{"NaN", math.NaN()}, {"Infinity", math.Inf(1)}, {"-Infinity", math.Inf(-1)},
}

func (p *jsonParser) value(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, p.fail(fmt.Sprintf("nested more than %d deep", MaxDepth))
	}
	p.values++
	if p.limit > 0 && p.values > p.limit {
		return nil, fmt.Errorf("the JSON has more than the limit of %d values", p.limit)
	}
	switch p.peek() {
	case '{':
		return p.object(depth)
	case '[':
		return p.array(depth)
	case '"':
		text, err := p.quoted()
		if p.authored {
			return Authored(text, Position{p.file, p.newlines + 1}), err
		}
		return text, err
	}
	for _, w := range jsonWords {
		if strings.HasPrefix(p.text[p.offset:], w.word) {
			p.offset += len(w.word)
			return w.value, nil
		}
	}
	return p.number()
}

func (p *jsonParser) sequence(closing byte, element func() error) error {
	p.offset++
	if p.take(closing) {
		return nil
	}
	for {
		if err := element(); err != nil {
			return err
		}
		if p.take(closing) {
			return nil
		}
		if !p.take(',') {
			return p.fail(fmt.Sprintf("expected ',' or '%c'", closing))
		}
	}
}

func (p *jsonParser) array(depth int) (any, error) {
	list := NewList()
	return list, p.sequence(']', func() error {
		item, err := p.value(depth + 1)
		list.Items = append(list.Items, item)
		return err
	})
}

func (p *jsonParser) object(depth int) (any, error) {
	d := &Dict{file: p.file}
	err := p.sequence('}', func() error {
		if p.peek() != '"' {
			return p.fail("expected a key in double quotes")
		}
		line := 0
		if p.authored {
			line = p.newlines + 1
		}
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if !p.take(':') {
			return p.fail("expected ':' after a key")
		}
		item, err := p.value(depth + 1)
		d.set(key, item, line)
		return err
	})
	if p.authored && d.Len() == 1 {
		return unwrapTagged(d), err
	}
	return d, err
}

// unwrapTagged reads the objects that stand for !vault and !unsafe in JSON.
func unwrapTagged(d *Dict) any {
	if envelope := d.Text("__ansible_vault"); envelope != "" {
		return &Encrypted{Envelope: envelope, At: d.Position()}
	}
	if text, ok := d.Field("__ansible_unsafe"); ok {
		return Str(text)
	}
	return d
}

func (p *jsonParser) number() (any, error) {
	start := p.offset
	p.skipOneOf("-")
	if !p.skipOneOf("0") && !p.skipDigits() {
		return nil, p.fail("expected a value")
	}
	wholeEnd := p.offset
	if p.skipOneOf(".") && !p.skipDigits() {
		return nil, p.fail("expected a digit after '.'")
	}
	if p.skipOneOf("eE") {
		p.skipOneOf("+-")
		if !p.skipDigits() {
			return nil, p.fail("expected a digit in the exponent")
		}
	}
	text := p.text[start:p.offset]
	if p.offset > wholeEnd {
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinity, as in Python
		return f, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if len(text) > MaxIntDigits {
		return nil, p.fail(fmt.Sprintf("an integer has more than %d digits", MaxIntDigits))
	}
	n, _ := new(big.Int).SetString(text, 10)
	return n, nil
}

func (p *jsonParser) skipOneOf(set string) bool {
	found := p.offset < len(p.text) && strings.IndexByte(set, p.text[p.offset]) >= 0
	if found {
		p.offset++
	}
	return found
}

func (p *jsonParser) skipDigits() bool {
	start := p.offset
	for p.offset < len(p.text) && p.text[p.offset] >= '0' && p.text[p.offset] <= '9' {
		p.offset++
	}
	return p.offset > start
}

func (p *jsonParser) quoted() (string, error) {
	p.offset++
	var unescaped []byte
	for start := p.offset; p.offset < len(p.text); {
		switch c := p.text[p.offset]; {
		case c == '"':
			tail := p.text[start:p.offset]
			p.offset++
			if unescaped == nil {
				return tail, nil
			}
			return string(append(unescaped, tail...)), nil
		case c == '\\':
			var err error
			if unescaped, err = p.unescape(append(unescaped, p.text[start:p.offset]...)); err != nil {
				return "", err
			}
			start = p.offset
		case c < ' ':
			return "", p.fail("a control character in a string must be escaped")
		default:
			p.offset++
		}
	}
	return "", p.fail("a string is not closed")
}

func (p *jsonParser) unescape(out []byte) ([]byte, error) {
	rest := p.text[p.offset:]
	if len(rest) > 1 {
		if i := strings.IndexByte(jsonEscapes+"/", rest[1]); i >= 0 {
			p.offset += 2
			return append(out, (jsonEscaped + "/")[i]), nil
		}
	}
	r, ok := unicodeEscape(rest)
	if !ok {
		return nil, p.fail("invalid escape in a string")
	}
	p.offset += 6
	if low, ok := unicodeEscape(rest[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		p.offset += 6
		r = utf16.DecodeRune(r, low)
	}
	if r >= escapedByteBase+0x80 && r <= escapedByteBase+0xff {
		return append(out, byte(r-escapedByteBase)), nil
	}
	return utf8.AppendRune(out, r), nil
}

func unicodeEscape(text string) (rune, bool) {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(n), err == nil
}
