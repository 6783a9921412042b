package jinja

import (
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

const prettyWidth = 80

// prettyPrint is Python's pprint.pformat(), which does not recognise Ansible's
// lists and dicts and so lays out only long strings: as several literals.
func prettyPrint(_ *Call, input any) (any, error) {
	s, ok := input.(string)
	if !ok || reprWidth(s) <= prettyWidth {
		return value.Repr(input), nil
	}
	var literals []string
	lines := linesWithEnds(s)
	for i, line := range lines {
		current := ""
		for line != "" {
			word := leading(line, func(r rune) bool { return !isSpace(r) })
			word += leading(line[len(word):], isSpace)
			room := prettyWidth - len("(")
			line = line[len(word):]
			if line == "" && i == len(lines)-1 {
				room -= len(")")
			}
			if current != "" && reprWidth(current+word) > room {
				literals = append(literals, value.Repr(current))
				current = ""
			}
			current += word
		}
		literals = append(literals, value.Repr(current))
	}
	if len(literals) == 1 {
		return literals[0], nil
	}
	return "(" + strings.Join(literals, "\n ") + ")", nil
}

func reprWidth(s string) int { return utf8.RuneCountInString(value.Repr(s)) }
