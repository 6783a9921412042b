package pyre

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxNesting bounds how deep groups may nest.
const maxNesting = 200

// translator rewrites Python's syntax as regexp2's. Named groups become plain
// ones, which keeps Python's numbering.
type translator struct {
	rest  string
	out   []byte
	flags Flags // in force at this point
	// inline holds the flags that (?i) and its like ask for the whole pattern.
	inline Flags
	names  []string
	open   []openGroup
	// operand is where in out the item that a repeat would apply to begins.
	operand int
}

type openGroup struct {
	start      int
	outerFlags Flags
}

// Values of translator.operand when no repeat may follow.
const (
	nothing = -1 - iota
	alreadyRepeated
)

func translate(pattern string, flags Flags) (*translator, error) {
	t := &translator{rest: pattern, flags: flags, names: []string{""}, operand: nothing}
	for t.rest != "" {
		if err := t.item(); err != nil {
			return nil, fmt.Errorf("%w at position %d", err, len(pattern)-len(t.rest))
		}
		if t.inline&^flags != 0 {
			return translate(pattern, flags|t.inline)
		}
	}
	if len(t.open) > 0 {
		return nil, errors.New("missing ), unterminated subpattern")
	}
	return t, nil
}

func (t *translator) next() rune {
	r, size := decodeRune(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) until(end string) (string, error) {
	text, rest, found := strings.Cut(t.rest, end)
	if !found {
		return "", errors.New("missing " + end)
	}
	t.rest = rest
	return text, nil
}

// atom writes something that can be repeated.
func (t *translator) atom(text string) {
	t.operand = len(t.out)
	t.out = append(t.out, text...)
}

// boundary writes something that cannot be repeated.
func (t *translator) boundary(text string) {
	t.operand = nothing
	t.out = append(t.out, text...)
}

func (t *translator) item() error {
	switch r := t.next(); {
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
	case t.flags&Verbose != 0 && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case r == '\\':
		return t.escape()
	case r == '[':
		return t.set()
	case r == '(':
		return t.group()
	case r == ')':
		return t.closeGroup()
	case r == '*' || r == '+' || r == '?':
		return t.repeat(string(r))
	case r == '{':
		return t.brace()
	case r == '^' || r == '$' || r == '|':
		t.boundary(string(r))
	case r == '.':
		t.atom(".")
	default:
		t.atom(literal(r))
	}
	return nil
}

func (t *translator) repeat(quantifier string) error {
	switch t.operand {
	case nothing:
		return errors.New("nothing to repeat")
	case alreadyRepeated:
		return errors.New("multiple repeat")
	}
	t.out = append(t.out, quantifier...)
	if t.take("?") {
		t.out = append(t.out, '?')
	} else if t.take("+") {
		t.out = append(slices.Insert(t.out, t.operand, []byte("(?>")...), ')')
	}
	t.operand = alreadyRepeated
	return nil
}

// brace translates what follows "{": a count, or else nothing special.
func (t *translator) brace() error {
	rest := strings.TrimLeft(t.rest, "0123456789,")
	count := t.rest[:len(t.rest)-len(rest)]
	if count == "" || strings.Count(count, ",") > 1 || !strings.HasPrefix(rest, "}") {
		t.atom(literal('{'))
		return nil
	}
	t.rest = rest[1:]
	if count[0] == ',' {
		count = "0" + count
	}
	return t.repeat("{" + count + "}")
}

func (t *translator) openGroup(opening string) error {
	if len(t.open) >= maxNesting {
		return fmt.Errorf("groups are nested more than %d deep", maxNesting)
	}
	t.open = append(t.open, openGroup{len(t.out), t.flags})
	t.boundary(opening)
	return nil
}

func (t *translator) closeGroup() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced parenthesis")
	}
	group := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	t.out = append(t.out, ')')
	t.operand, t.flags = group.start, group.outerFlags
	return nil
}

// group translates what follows "(".
func (t *translator) group() error {
	if !t.take("?") {
		t.names = append(t.names, "")
		return t.openGroup("(")
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.take(kind) {
			return t.openGroup("(?" + kind)
		}
	}
	switch {
	case t.take("#"):
		_, err := t.until(")")
		return err
	case t.take("P<"):
		return t.namedGroup()
	case t.take("P="):
		n, err := t.reference()
		return cmp.Or(err, t.backreference(n))
	case t.take("("):
		n, err := t.reference()
		return cmp.Or(err, t.openGroup("(?("+strconv.Itoa(n)+")"))
	}
	return t.flagGroup()
}

func (t *translator) reference() (int, error) {
	name, err := t.until(")")
	if err != nil {
		return 0, err
	}
	return groupIndex(t.names, name)
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	invalid := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	switch {
	case err != nil:
		return err
	case name == "" || isDigit(name[0]) || strings.ContainsFunc(name, invalid):
		return fmt.Errorf("bad character in group name '%s'", name)
	case slices.Contains(t.names, name):
		return fmt.Errorf("redefinition of group name '%s'", name)
	}
	t.names = append(t.names, name)
	return t.openGroup("(")
}

// flagGroup translates (?flags) and (?on-off:...). The first applies to the
// whole pattern wherever it stands, as it did before Python 3.11.
func (t *translator) flagGroup() error {
	before := len(t.rest)
	on := t.flagLetters()
	if len(t.rest) < before && t.take(")") {
		t.inline |= on
		return nil
	}
	var off Flags
	if t.take("-") {
		off = t.flagLetters()
	}
	if !t.take(":") {
		return errors.New("unknown extension after (?; a named group is written (?P<name>...)")
	}
	opening := "(?" + on.engineLetters()
	if letters := off.engineLetters(); letters != "" {
		opening += "-" + letters
	}
	err := t.openGroup(opening + ":")
	t.flags = (t.flags | on) &^ off
	return err
}

const flagNames = "imsxau"

var flagValues = [len(flagNames)]Flags{IgnoreCase, Multiline, DotAll, Verbose, ASCII, 0}

func (t *translator) flagLetters() (flags Flags) {
	for t.rest != "" && strings.IndexByte(flagNames, t.rest[0]) >= 0 {
		flags |= flagValues[strings.IndexRune(flagNames, t.next())]
	}
	return flags
}

// engineLetters spells the flags that regexp2 applies; we apply the others.
func (f Flags) engineLetters() (letters string) {
	for i, letter := range "ims" {
		if f&flagValues[i] != 0 {
			letters += string(letter)
		}
	}
	return letters
}
