package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

// spec is a specification in Python's format mini-language. The % operator
// fills one in too.
type spec struct {
	fill      string
	align     byte
	sign      byte
	alternate bool
	zero      bool
	width     int
	grouping  string
	precision int // -1 if not given
	verb      byte
}

// takeByte removes text's first byte and returns it, if it is one of set.
func takeByte(text *string, set string) byte {
	if *text == "" || strings.IndexByte(set, (*text)[0]) < 0 {
		return 0
	}
	c := (*text)[0]
	*text = (*text)[1:]
	return c
}

func takeNumber(text *string) int {
	digits := leading(*text, isDigit)
	*text = (*text)[len(digits):]
	n, _ := strconv.Atoi(digits) // too many digits give the largest int
	return n
}

func parseSpec(text string) (spec, error) {
	s, rest := spec{precision: -1}, text
	if _, size := utf8.DecodeRuneInString(rest); len(rest) > size && strings.IndexByte("<>=^", rest[size]) >= 0 {
		s.fill, rest = rest[:size], rest[size:]
	}
	s.align = takeByte(&rest, "<>=^")
	s.sign = takeByte(&rest, "+- ")
	s.alternate = takeByte(&rest, "#") != 0
	s.zero = takeByte(&rest, "0") != 0
	s.width = takeNumber(&rest)
	if separator := takeByte(&rest, ",_"); separator != 0 {
		s.grouping = string(rune(separator))
	}
	if takeByte(&rest, ".") != 0 {
		s.precision = takeNumber(&rest)
	}
	s.verb = takeByte(&rest, "bcdeEfFgGnosxX%")
	if rest != "" {
		return s, fmt.Errorf("invalid format specifier '%s'", text)
	}
	return s, nil
}

func (s spec) format(v any) (string, error) {
	if s.width > MaxOutput || s.precision > MaxOutput {
		return "", ErrTooLong
	}
	n := number(v)
	text, isText := v.(string)
	switch {
	case isText && (s.verb == 0 || s.verb == 's'):
		if s.precision >= 0 {
			text = firstRunes(text, s.precision)
		}
		return s.pad("", text, '<'), nil
	case n == nil || s.verb == 's':
	case strings.IndexByte("eEfFgG%", s.verb) >= 0, isFloat(n) && (s.verb == 0 || s.verb == 'n'):
		return s.float(toFloat(n)), nil
	case !isFloat(n):
		return s.integer(toBig(n))
	}
	return "", fmt.Errorf("unknown format code '%c' for object of type '%s'", cmp.Or(s.verb, 's'), value.TypeName(v))
}

func firstRunes(text string, n int) string {
	for i := range text {
		n--
		if n < 0 {
			return text[:i]
		}
	}
	return text
}

func (s spec) integer(n *big.Int) (string, error) {
	base, groupSize := 10, 3
	switch s.verb {
	case 'c':
		if !n.IsInt64() || n.Sign() < 0 || n.Int64() > unicode.MaxRune {
			return "", fmt.Errorf("%s is not the code of a character", n)
		}
		return s.pad("", string(rune(n.Int64())), '>'), nil
	case 'b':
		base, groupSize = 2, 4
	case 'o':
		base, groupSize = 8, 4
	case 'x', 'X':
		base, groupSize = 16, 4
	}
	digits := new(big.Int).Abs(n).Text(base)
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(0, s.precision-len(digits))) + digits
	prefix := s.signOf(n.Sign() < 0)
	if s.alternate && base != 10 {
		prefix += "0" + string(rune(s.verb))
	}
	return s.pad(prefix, s.grouped(digits, groupSize, len(prefix)), '>'), nil
}

func (s spec) signOf(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.sign == '+' || s.sign == ' ':
		return string(rune(s.sign))
	}
	return ""
}

// grouped puts separators between digits. Padding with zeros is grouped too,
// so it needs the width of what else is written.
func (s spec) grouped(digits string, size, others int) string {
	if s.grouping == "" {
		return digits
	}
	if s.zero && s.align == 0 {
		room := s.width - others
		digits = strings.Repeat("0", max(0, room-(room-1)/(size+1)-len(digits))) + digits
	}
	var out strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			out.WriteString(s.grouping)
		}
		out.WriteByte(digits[i])
	}
	return out.String()
}

func (s spec) float(f float64) string {
	prefix := s.signOf(math.Signbit(f) && !math.IsNaN(f))
	text := s.magnitude(math.Abs(f))
	if s.verb == 'E' || s.verb == 'F' || s.verb == 'G' {
		text = strings.ToUpper(text)
	}
	whole := leading(text, isDigit)
	tail := text[len(whole):]
	if s.alternate && whole != "" && !strings.HasPrefix(tail, ".") {
		tail = "." + tail
	}
	return s.pad(prefix, s.grouped(whole, 3, len(prefix)+len(tail))+tail, '>')
}

func (s spec) magnitude(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) || s.verb == 0 && s.precision < 0 {
		return value.FormatFloat(f)
	}
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	switch s.verb {
	case 'f', 'F':
		return strconv.FormatFloat(f, 'f', precision, 64)
	case 'e', 'E':
		return strconv.FormatFloat(f, 'e', precision, 64)
	case '%':
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	}
	return s.general(f, max(precision, 1))
}

// general is the 'g' format, which Go switches to an exponent at another point.
func (s spec) general(f float64, precision int) string {
	digits, suffix, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(suffix)
	suffix = "e" + suffix
	if exponent >= -4 && exponent < precision && (s.verb != 0 || exponent < precision-1) {
		digits, suffix = strconv.FormatFloat(f, 'f', precision-1-exponent, 64), ""
	}
	if !s.alternate && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if s.verb == 0 && suffix == "" && !strings.Contains(digits, ".") {
		suffix = ".0"
	}
	return digits + suffix
}

func (s spec) pad(prefix, text string, usual byte) string {
	fill := cmp.Or(s.fill, " ")
	if s.zero {
		fill = cmp.Or(s.fill, "0")
		if usual == '>' {
			usual = '='
		}
	}
	room := max(0, s.width-len(prefix)-utf8.RuneCountInString(text))
	switch cmp.Or(s.align, usual) {
	case '<':
		return prefix + text + strings.Repeat(fill, room)
	case '^':
		return strings.Repeat(fill, room/2) + prefix + text + strings.Repeat(fill, room-room/2)
	case '=':
		return prefix + strings.Repeat(fill, room) + text
	}
	return strings.Repeat(fill, room) + prefix + text
}
