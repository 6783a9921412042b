package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A piece of a replacement is literal text and then a group, if group >= 0.
type piece struct {
	text  string
	group int
}

// Sub is re.subn: it replaces up to limit matches, or all if limit is 0, and
// says how many. The replacement may use \1, \g<name> and escapes such as \n.
func (re *Regexp) Sub(text, replacement string, limit int) (result string, count int, err error) {
	pieces, err := re.parseReplacement(replacement)
	if err != nil {
		return "", 0, err
	}
	var out strings.Builder
	done := 0
	err = re.each(text, limit, func(m *Match) error {
		start, end := m.Span(0)
		out.WriteString(text[done:start])
		done = end
		count++
		return m.expand(&out, pieces)
	})
	if err != nil {
		return "", count, err
	}
	return out.String() + text[done:], count, nil
}

// Expand returns replacement with the match's groups filled in, as Sub would.
func (m *Match) Expand(replacement string) (string, error) {
	pieces, err := m.re.parseReplacement(replacement)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = m.expand(&out, pieces)
	return out.String(), err
}

func (m *Match) expand(out *strings.Builder, pieces []piece) error {
	for _, p := range pieces {
		out.WriteString(p.text)
		if p.group >= 0 {
			out.WriteString(m.Text(p.group))
		}
		if out.Len() > len(m.text)+maxGrowth {
			return fmt.Errorf("the replacements would add more than the limit of %d MiB", maxGrowth>>20)
		}
	}
	return nil
}

func (re *Regexp) parseReplacement(replacement string) ([]piece, error) {
	var pieces []piece
	for {
		literal, rest, found := strings.Cut(replacement, `\`)
		pieces = append(pieces, piece{literal, -1})
		if !found {
			return pieces, nil
		}
		escape, size, err := re.replacementEscape(rest)
		if err == nil && escape.group > re.Groups() {
			err = fmt.Errorf("invalid group reference %d", escape.group)
		}
		if err != nil {
			return nil, fmt.Errorf("invalid replacement: %w", err)
		}
		pieces = append(pieces, escape)
		replacement = rest[size:]
	}
}

// replacementEscape reads what follows a backslash.
func (re *Regexp) replacementEscape(text string) (p piece, size int, err error) {
	if text == "" {
		return p, 0, errors.New("bad escape (end of pattern)")
	}
	if r, size := octalEscape(text, false); size > 0 {
		return piece{string(r), -1}, size, nil
	}
	switch c := text[0]; {
	case isDigit(c):
		group, size := groupNumber(text)
		return piece{group: group}, size, nil
	case c == 'g':
		name, _, closed := strings.Cut(text, ">")
		if !closed || !strings.HasPrefix(name, "g<") {
			return p, 0, errors.New(`\g needs a group in angle brackets, as in \g<1>`)
		}
		p.group, err = groupIndex(re.names, name[2:])
		return p, len(name) + 1, err
	case strings.IndexByte(controlEscapes, c) >= 0:
		return piece{string(controlCharacter(c)), -1}, 1, nil
	case c == '\\':
		return piece{`\`, -1}, 1, nil
	case isLetter(c):
		return p, 0, fmt.Errorf(`bad escape \%c`, c)
	}
	return piece{`\`, -1}, 0, nil
}

// groupIndex returns the group that a name or a number refers to.
func groupIndex(names []string, name string) (int, error) {
	if n, err := strconv.ParseUint(name, 10, 16); err == nil {
		return int(n), nil
	}
	if n := slices.Index(names, name); n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}
