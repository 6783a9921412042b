package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Percent is Python's format % operand.
func Percent(format string, operand any) (string, error) {
	p := percent{rest: format, operand: operand, args: []any{operand}}
	if tuple, ok := operand.(value.Tuple); ok {
		p.args = tuple
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(p.rest, "%")
		out.WriteString(before)
		p.rest = after
		if !found {
			break
		}
		text, err := p.conversion()
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		if out.Len() > MaxOutput {
			return "", ErrTooLong
		}
	}
	if _, isList := operand.(*value.List); len(p.args) > 0 && !IsMapping(operand) && !isList {
		return "", errors.New("not all arguments converted during string formatting")
	}
	return out.String(), nil
}

type percent struct {
	rest    string
	operand any
	args    []any
	err     error
}

func (p *percent) next() any {
	if len(p.args) == 0 {
		p.err = cmp.Or(p.err, errors.New("not enough arguments for format string"))
		return nil
	}
	v := p.args[0]
	p.args = p.args[1:]
	return v
}

func (p *percent) number() int {
	if takeByte(&p.rest, "*") == 0 {
		return takeNumber(&p.rest)
	}
	n, ok := index(p.next())
	if !ok {
		p.err = cmp.Or(p.err, errors.New("* wants int"))
	}
	return n
}

func (p *percent) conversion() (string, error) {
	if takeByte(&p.rest, "%") != 0 {
		return "%", nil
	}
	if takeByte(&p.rest, "(") != 0 {
		var key string
		key, p.rest, _ = strings.Cut(p.rest, ")")
		v, found, err := entry(p.operand, key)
		if !found {
			return "", cmp.Or(err, fmt.Errorf("the format names '%s', which is not a key of what follows %%", key))
		}
		p.args = []any{v}
	}
	s := p.spec()
	if s.verb == 0 {
		return "", fmt.Errorf("unsupported format character %s", value.Repr(firstRunes(p.rest, 1)))
	}
	v, err := Plain(p.next())
	if err := cmp.Or(p.err, err); err != nil {
		return "", err
	}
	return s.percent(v)
}

func (p *percent) spec() spec {
	flags := leading(p.rest, func(r rune) bool { return strings.ContainsRune("-+ #0", r) })
	p.rest = p.rest[len(flags):]
	s := spec{precision: -1, width: p.number(), alternate: strings.Contains(flags, "#"), zero: strings.Contains(flags, "0")}
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align = '<'
		s.zero = false
		s.width = max(s.width, -s.width)
	}
	if takeByte(&p.rest, ".") != 0 {
		s.precision = max(0, p.number())
	}
	takeByte(&p.rest, "hlL")
	s.verb = takeByte(&p.rest, "diuoxXeEfFgGcrsa")
	return s
}

func (s spec) percent(v any) (_ string, err error) {
	switch {
	case strings.IndexByte("sra", s.verb) >= 0, s.verb == 'c' && isString(v):
		v = spell(v, s.verb)
		s.verb = 's'
		s.zero = false
		s.align = cmp.Or(s.align, '>')
	case number(v) == nil:
		return "", fmt.Errorf("%%%c format: a real number is required, not %s", s.verb, value.TypeName(v))
	case strings.IndexByte("diu", s.verb) >= 0:
		if v, err = ToInt(v, 10); err != nil {
			return "", err
		}
		s.verb = 'd'
	}
	return s.format(v)
}

// spell applies the conversion r (repr), a (ascii) or s (str).
func spell(v any, conversion byte) string {
	switch conversion {
	case 'r':
		return value.Repr(v)
	case 'a':
		var out strings.Builder
		for _, r := range value.Repr(v) {
			switch {
			case r < 0x80:
				out.WriteRune(r)
			case r <= 0xff:
				fmt.Fprintf(&out, `\x%02x`, r)
			default:
				out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			}
		}
		return out.String()
	}
	return value.Str(v)
}

// formatter is Python's str.format().
type formatter struct {
	args     []any
	keywords any
	render   *render
	next     int
}

func (f *formatter) format(text string, nested bool) (string, error) {
	var out strings.Builder
	for {
		i := strings.IndexAny(text, "{}")
		if i < 0 {
			return out.String() + text, nil
		}
		out.WriteString(text[:i])
		text = text[i:]
		if len(text) > 1 && text[1] == text[0] {
			out.WriteByte(text[0])
			text = text[2:]
			continue
		}
		end := closingBrace(text)
		if end <= 0 {
			return "", fmt.Errorf("Single '%c' encountered in format string", text[0])
		}
		formatted, err := f.field(text[1:end], nested)
		if err != nil {
			return "", err
		}
		out.WriteString(formatted)
		if out.Len() > MaxOutput {
			return "", ErrTooLong
		}
		text = text[end+1:]
	}
}

func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth <= 0 {
				return i
			}
		}
	}
	return -1
}

func (f *formatter) field(field string, nested bool) (string, error) {
	name, specText, _ := strings.Cut(field, ":")
	name, conversion, converts := strings.Cut(name, "!")
	if converts && conversion != "r" && conversion != "s" && conversion != "a" {
		return "", fmt.Errorf("Unknown conversion specifier %s", conversion)
	}
	v, err := f.argument(name)
	if err != nil {
		return "", err
	}
	if converts {
		v = spell(v, conversion[0])
	}
	if specText == "" {
		return value.Str(v), nil
	}
	if !nested {
		if specText, err = f.format(specText, true); err != nil {
			return "", err
		}
	}
	if strftime, ok := member(v, "strftime"); ok {
		return f.date(strftime, specText)
	}
	s, err := parseSpec(specText)
	if err != nil {
		return "", err
	}
	return s.format(v)
}

func (f *formatter) date(strftime any, layout string) (string, error) {
	method, ok := strftime.(callable)
	if !ok {
		return "", fmt.Errorf("invalid format specifier '%s'", layout)
	}
	text, err := method.call(f.render, []any{layout}, nil)
	return value.Str(text), err
}

// argument finds what a field name such as "0.a[b]" refers to.
func (f *formatter) argument(name string) (any, error) {
	keys := splitPath(strings.ReplaceAll(strings.ReplaceAll(name, "[", "."), "]", ""))
	if keys[0] == "" {
		keys[0] = int64(f.next)
		f.next++
	}
	var from any = value.Tuple(f.args)
	if isString(keys[0]) {
		from = f.keywords
	}
	if _, found, err := entry(from, keys[0]); !found {
		return nil, cmp.Or(err, fmt.Errorf("the format refers to argument %s, which was not given", value.Repr(keys[0])))
	}
	v, err := follow(from, keys)
	if err != nil {
		return nil, err
	}
	return Plain(v)
}
