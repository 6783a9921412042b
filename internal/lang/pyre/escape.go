package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const controlEscapes = "abfnrtv"

func controlCharacter(c byte) rune {
	return rune("\a\b\f\n\r\t\v"[strings.IndexByte(controlEscapes, c)])
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// octalEscape reads the digits after a backslash if they name a character.
// Outside a set they do so only with a leading zero or three digits.
func octalEscape(text string, inSet bool) (r rune, size int) {
	for size < 3 && size < len(text) && '0' <= text[size] && text[size] <= '7' {
		r = r*8 + rune(text[size]-'0')
		size++
	}
	if size == 3 || size > 0 && (inSet || text[0] == '0') {
		return r, size
	}
	return 0, 0
}

// groupNumber reads the one or two digits of a reference to a group.
func groupNumber(text string) (n, size int) {
	for size < 2 && size < len(text) && isDigit(text[size]) {
		n = n*10 + int(text[size]-'0')
		size++
	}
	return n, size
}

// escape translates what follows a backslash outside a set.
func (t *translator) escape() error {
	if t.rest == "" {
		return errors.New("bad escape (end of pattern)")
	}
	c := t.rest[0]
	if _, size := octalEscape(t.rest, false); size == 0 && isDigit(c) {
		n, size := groupNumber(t.rest)
		t.rest = t.rest[size:]
		return t.backreference(n)
	}
	if members, ok := t.category(c); ok {
		t.rest = t.rest[1:]
		t.atom("[" + members + "]")
		return nil
	}
	if assertion, ok := t.assertion(c); ok {
		t.rest = t.rest[1:]
		t.boundary(assertion)
		return nil
	}
	r, err := t.escapedCharacter(false)
	t.atom(literal(r))
	return err
}

func (t *translator) backreference(n int) error {
	if n >= len(t.names) {
		return fmt.Errorf("invalid group reference %d", n)
	}
	t.atom(`\k<` + strconv.Itoa(n) + ">")
	return nil
}

func (t *translator) assertion(c byte) (string, bool) {
	const word = "[0-9A-Z_a-z]"
	const edge = "(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + ")"
	switch ascii := t.flags&ASCII != 0; {
	case c == 'Z' || c == 'z':
		return `\z`, true
	case c == 'b' && ascii:
		return "(?:" + edge + ")", true
	case c == 'B' && ascii:
		return "(?!" + edge + ")", true
	}
	return `\` + string(c), c == 'A' || c == 'b' || c == 'B'
}

// category returns the members of \d, \s, \w or their opposites, to go in a set.
func (t *translator) category(c byte) (string, bool) {
	const beyondASCII = `\x80-` + string(unicode.MaxRune)
	i := strings.IndexByte("dDsSwW", c)
	switch {
	case i < 0:
		return "", false
	case t.flags&ASCII == 0:
		return `\` + string(c), true
	}
	return [...]string{
		`0-9`, `\x00-/:-\x7f` + beyondASCII,
		`\t-\r `, `\x00-\x08\x0e-\x1f!-\x7f` + beyondASCII,
		`0-9A-Z_a-z`, `\x00-/:-@\x5b-\x5e\x60\x7b-\x7f` + beyondASCII,
	}[i], true
}

// escapedCharacter reads an escape that stands for one character.
func (t *translator) escapedCharacter(inSet bool) (rune, error) {
	if r, size := octalEscape(t.rest, inSet); size > 0 {
		t.rest = t.rest[size:]
		return r, nil
	}
	c := t.rest[0]
	r := t.next()
	if i := strings.IndexByte("xuU", c); i >= 0 {
		width := 2 << i
		n, err := strconv.ParseUint(t.rest[:min(width, len(t.rest))], 16, 32)
		if err != nil || len(t.rest) < width || n > unicode.MaxRune {
			return 0, fmt.Errorf(`incomplete escape \%c`, c)
		}
		t.rest = t.rest[width:]
		return rune(n), nil
	}
	switch {
	case strings.IndexByte(controlEscapes, c) >= 0:
		return controlCharacter(c), nil
	case isLetter(c) || isDigit(c):
		return 0, fmt.Errorf(`bad escape \%c`, c)
	}
	return r, nil
}

// literal spells r so that it means itself both inside and outside a set.
func literal(r rune) string {
	if r > 0xffff || r < unicode.MaxASCII && (isLetter(byte(r)) || isDigit(byte(r))) {
		return string(r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

// set translates what follows "[". Every member is respelled, because regexp2
// gives meaning to [:alpha:] and -[...] where Python gives none.
func (t *translator) set() error {
	out := []byte{'['}
	if t.take("^") {
		out = append(out, '^')
	}
	for first := true; first || !t.take("]"); first = false {
		members, low, err := t.setMember()
		if err != nil {
			return err
		}
		out = append(out, members...)
		if strings.HasPrefix(t.rest, "-]") || !t.take("-") {
			continue
		}
		members, high, err := t.setMember()
		if err != nil {
			return err
		}
		if low < 0 || high < low {
			return errors.New("bad character range")
		}
		out = append(append(out, '-'), members...)
	}
	t.atom(string(out) + "]")
	return nil
}

// setMember reads one character, or a category, for which r is -1.
func (t *translator) setMember() (members string, r rune, err error) {
	escaped := t.take(`\`)
	if t.rest == "" {
		return "", 0, errors.New("unterminated character set")
	}
	if !escaped {
		r = t.next()
		return literal(r), r, nil
	}
	if members, ok := t.category(t.rest[0]); ok {
		t.rest = t.rest[1:]
		return members, -1, nil
	}
	r, err = t.escapedCharacter(true)
	return literal(r), r, err
}
