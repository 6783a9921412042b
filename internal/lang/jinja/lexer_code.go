package jinja

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

// bareExpression is the kind of "tag" that a condition is: nothing closes it.
const bareExpression = tagKinds

// code reads the inside of a tag, and its end.
func (l *lexer) code(kind tagKind) error {
	brackets := 0
	for {
		if brackets <= 0 && l.closes(kind) {
			l.emit(tokenEnd, "", nil)
			return nil
		}
		r, _ := utf8.DecodeRuneInString(l.rest())
		var err error
		switch {
		case l.rest() == "":
			return nil
		case isSpace(r):
			l.skipSpace()
		case isDigit(r):
			err = l.number()
		case r == '\'' || r == '"':
			err = l.quoted(l.verbatim && kind == tagVariable)
		case isNameStart(r):
			name := leading(l.rest(), isNamePart)
			l.emit(tokenName, name, nil)
			l.offset += len(name)
		default:
			if strings.ContainsRune("([{", r) {
				brackets++
			} else if strings.ContainsRune(")]}", r) {
				brackets--
			}
			err = l.operator(r)
		}
		if err != nil {
			return err
		}
	}
}

func isDigit(r rune) bool     { return r >= '0' && r <= '9' }
func isNameStart(r rune) bool { return r == '_' || unicode.IsLetter(r) }
func isNamePart(r rune) bool  { return isNameStart(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// leading returns the longest prefix of text whose runes all pass.
func leading(text string, passes func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, passes))]
}

func (l *lexer) operator(r rune) error {
	text := l.rest()[:min(2, len(l.rest()))]
	switch text {
	case "//", "**", "==", "!=", ">=", "<=":
	default:
		text = text[:1]
		if !strings.ContainsRune("+-/*%~[](){}><=.:|,;", r) {
			return l.fail("unexpected char %s", value.Repr(string(r)))
		}
	}
	l.emit(tokenOperator, text, nil)
	l.offset += len(text)
	return nil
}

func digitsLength(text string) int {
	if text == "" || text[0] == '_' {
		return 0
	}
	return len(strings.TrimRight(leading(text, func(r rune) bool { return isDigit(r) || r == '_' }), "_"))
}

func (l *lexer) number() error {
	rest := l.rest()
	whole := digitsLength(rest)
	end := whole
	// After a dot there are only indexes: a.0.1 is a[0][1].
	if !strings.HasSuffix(l.source[:l.offset], ".") {
		end += fractionLength(rest[whole:])
	}
	var literal any
	var err error
	if end > whole {
		literal, err = ToFloat(rest[:end])
	} else {
		if rest[0] == '0' && len(rest) > 1 && strings.ContainsAny(rest[1:2], "xXoObB") {
			end = len(leading(rest, isNamePart))
		}
		literal, err = ToInt(rest[:end], 0)
	}
	if err != nil && end > value.MaxIntDigits {
		return l.fail("an integer has more than %d digits", value.MaxIntDigits)
	} else if err != nil {
		return l.fail("%s is not a valid number", shorten(rest[:end]))
	}
	l.emit(tokenLiteral, rest[:end], literal)
	l.offset += end
	return nil
}

// fractionLength measures the ".5e-3" that text may begin with.
func fractionLength(text string) int {
	end := 0
	if after, ok := strings.CutPrefix(text, "."); ok && digitsLength(after) > 0 {
		end = 1 + digitsLength(after)
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		if exponent := trimSign(text[end+1:]); digitsLength(exponent) > 0 {
			end = len(text) - len(exponent) + digitsLength(exponent)
		}
	}
	return end
}

// stringLength measures the quoted string that text begins with, or returns 0
// if it is not closed.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 0
}

func (l *lexer) quoted(verbatim bool) (err error) {
	length := stringLength(l.rest())
	if length == 0 {
		return l.fail("a string is not closed: %s", shorten(l.rest()))
	}
	text := strings.ReplaceAll(l.rest()[1:length-1], "\n", l.Newline)
	if !verbatim {
		if text, err = unescape(text); err != nil {
			return l.fail("%v", err)
		}
	}
	l.emit(tokenLiteral, l.rest()[:length], text)
	l.advance(length)
	return nil
}

// unescape reads Python's backslash escapes. An unknown one stays as it is.
func unescape(text string) (string, error) {
	const letters, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return out.String() + text, nil
		}
		out.WriteString(before)
		text = after[1:]
		switch c := after[0]; {
		case c == '\n':
		case strings.IndexByte(letters, c) >= 0:
			out.WriteByte(meanings[strings.IndexByte(letters, c)])
		case c >= '0' && c <= '7':
			digits := leading(after[:min(3, len(after))], func(r rune) bool { return r >= '0' && r <= '7' })
			code, _ := strconv.ParseInt(digits, 8, 32)
			out.WriteRune(rune(code))
			text = after[len(digits):]
		case c == 'x' || c == 'u' || c == 'U':
			width := 2 << strings.IndexByte("xuU", c)
			code, err := strconv.ParseUint(text[:min(width, len(text))], 16, 32)
			if err != nil || len(text) < width || code > unicode.MaxRune {
				return "", fmt.Errorf(`\%c must be followed by %d hexadecimal digits`, c, width)
			}
			out.WriteRune(rune(code))
			text = text[width:]
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}

// shorten makes source text fit within an error message.
func shorten(text string) string {
	const most = 120
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
