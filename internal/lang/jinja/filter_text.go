package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

func textFilters() map[string]Filter {
	return map[string]Filter{
		"string":     converting(func(s string) string { return s }),
		"lower":      converting(strings.ToLower),
		"upper":      converting(upper),
		"capitalize": converting(capitalize),
		"title": converting(func(s string) string {
			return capitalizeWords(s, func(r rune) bool { return !isSpace(r) && !strings.ContainsRune("-({[<", r) })
		}),
		"trim":    overText("chars=None", func(c *Call, s string) (any, error) { return strip(c, s, strings.TrimFunc) }),
		"center":  overText("width=80", func(c *Call, s string) (any, error) { return justify(c, s, " ", '^') }),
		"replace": overText("old, new, count=None", replace),
		"wordcount": overText("", func(_ *Call, s string) (any, error) {
			return int64(countWords(s, func(r rune) bool { return !isWordRune(r) })), nil
		}),
		"format":   overText("*args, **kwargs", format),
		"indent":   NewFilter("width=4, first=False, blank=False", indent),
		"truncate": overText("length=255, killwords=False, end='...', leeway=None", truncate),
		"wordwrap": overText("width=79, break_long_words=True, wrapstring=None, break_on_hyphens=True", wordwrap),
		"pprint":   NewFilter("", prettyPrint),
	}
}

func overText(parameters string, run func(c *Call, s string) (any, error)) Filter {
	return NewFilter(parameters, func(c *Call, input any) (any, error) { return run(c, value.Str(input)) })
}

func converting(convert func(string) string) Filter {
	return overText("", func(_ *Call, s string) (any, error) { return convert(s), nil })
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func format(c *Call, s string) (any, error) {
	switch {
	case c.Keywords == nil:
		return Percent(s, value.Tuple(c.Rest))
	case len(c.Rest) > 0:
		return nil, errors.New("can't handle positional and keyword arguments at the same time")
	}
	return Percent(s, c.Keywords)
}

func indent(c *Call, input any) (any, error) {
	s, ok := input.(string)
	if !ok {
		return nil, fmt.Errorf("only text can be indented, not %s", value.TypeName(input))
	}
	margin, ok := c.Args[0].(string)
	if !ok {
		width, err := c.Int(0)
		if err != nil {
			return nil, err
		}
		if margin, err = repeatText(" ", width); err != nil {
			return nil, err
		}
	}
	lines := value.SplitLines(s + "\n")
	if len(margin) > MaxOutput/len(lines) {
		return nil, ErrTooLong
	}
	for i, line := range lines {
		if i == 0 && c.Bool(1) || i > 0 && (line != "" || c.Bool(2)) {
			lines[i] = margin + line
		}
	}
	return joinTexts(lines, "\n")
}

func truncate(c *Call, s string) (any, error) {
	length, err := c.Int(0)
	ending, leeway := c.Text(2), 5
	if c.Args[3] != nil && err == nil {
		leeway, err = c.Int(3)
	}
	room := length - utf8.RuneCountInString(ending)
	if err != nil || room < 0 || leeway < 0 {
		return nil, cmp.Or(err, errors.New("length must leave room for the ending, and leeway cannot be negative"))
	}
	if utf8.RuneCountInString(s) <= length+leeway {
		return s, nil
	}
	s = firstRunes(s, room)
	if i := strings.LastIndexByte(s, ' '); i >= 0 && !c.Bool(1) {
		s = s[:i]
	}
	return s + ending, nil
}
