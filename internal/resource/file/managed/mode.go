package managed

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

const allModeBits = 0o7777

// Octal spells a mode as results do.
func Octal(mode uint32) string { return fmt.Sprintf("0%03o", mode) }

// ParseMode returns the mode that an argument gives to a file whose mode is now.
// The argument is a number, octal digits, or chmod's symbolic form.
func ParseMode(argument any, now uint32, isFolder bool) (uint32, error) {
	if number, ok := argument.(int64); ok && number >= 0 {
		return uint32(number & allModeBits), nil
	}
	text := value.Str(argument)
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0o")
	if number, err := strconv.ParseUint(digits, 8, 32); err == nil {
		return uint32(number & allModeBits), nil
	}
	for clause := range strings.SplitSeq(text, ",") {
		var ok bool
		now, ok = applyClause(clause, now, isFolder)
		if !ok {
			return 0, fmt.Errorf("mode must be in octal or symbolic form, such as '0644' or u=rw,go=r: cannot read %s", value.Repr(clause))
		}
	}
	return now, nil
}

// class is the owner, the group or the others.
type class struct {
	shift         int
	special       uint32
	specialLetter rune
}

func classOf(letter rune) class {
	switch letter {
	case 'u':
		return class{6, 0o4000, 's'}
	case 'g':
		return class{3, 0o2000, 's'}
	}
	return class{0, 0o1000, 't'}
}

// applyClause applies text such as "go=r-w".
func applyClause(clause string, mode uint32, isFolder bool) (uint32, bool) {
	rest := strings.TrimLeft(clause, "ugoa")
	who := clause[:len(clause)-len(rest)]
	var masked uint32
	if who == "" {
		masked = Umask()
	}
	if who != "a" && strings.Contains(who, "a") { // most likely a slip, such as ao for go
		return 0, false
	}
	if who == "" || who == "a" {
		who = "ugo"
	}
	for rest != "" {
		operator, operand := rest[0], rest[1:]
		rest = strings.TrimLeft(operand, "rwxXstugo")
		for _, letter := range who {
			c := classOf(letter)
			bits := c.bits(operand[:len(operand)-len(rest)], mode, masked, isFolder)
			switch operator {
			case '+':
				mode |= bits
			case '-':
				mode &^= bits
			case '=':
				mode = mode&^(0o7<<c.shift|c.special) | bits
			default:
				return 0, false
			}
		}
	}
	return mode, true
}

func (c class) bits(letters string, mode, masked uint32, isFolder bool) (bits uint32) {
	for _, letter := range letters {
		switch letter {
		case 'r', 'w', 'x':
			bits |= 1 << (c.shift + strings.IndexRune("xwr", letter)) &^ masked
		case 'X':
			if isFolder || mode&0o111 != 0 {
				bits |= 1 << c.shift
			}
		case 'u', 'g', 'o':
			bits |= mode >> classOf(letter).shift & 0o7 << c.shift
		case c.specialLetter:
			bits |= c.special
		}
	}
	return bits
}
