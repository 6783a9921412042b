package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

func textMethods() methodTable {
	t := methodTable{}
	for name, convert := range map[string]func(string) string{
		"lower": strings.ToLower, "upper": upper, "capitalize": capitalize, "title": title, "swapcase": swapCase,
		"casefold": func(s string) string { return strings.ToLower(upper(s)) },
	} {
		addMethod(t, name, "", func(_ *Call, s string) (any, error) { return convert(s), nil })
	}
	addTextPredicates(t)
	addTextSearches(t)
	addTextSplits(t)
	addTextEdges(t)
	addMethod(t, "replace", "old, new, count=-1", func(c *Call, s string) (any, error) {
		_, oldErr := c.strictText(0)
		_, newErr := c.strictText(1)
		if err := cmp.Or(oldErr, newErr); err != nil {
			return nil, err
		}
		return replace(c, s)
	})
	addMethod(t, "join", "iterable", joinStrings)
	addMethod(t, "format", "*args, **kwargs", func(c *Call, s string) (any, error) {
		return (&formatter{args: c.Rest, keywords: c.Keywords, render: c.render}).format(s, false)
	})
	addMethod(t, "format_map", "mapping", func(c *Call, s string) (any, error) {
		return (&formatter{keywords: c.Args[0], render: c.render}).format(s, false)
	})
	addMethod(t, "expandtabs", "tabsize=8", expandTabs)
	addMethod(t, "encode", "encoding='utf-8', errors='strict'", encode)
	addMethod(t, "maketrans", "from, to, remove=''", makeTranslation)
	addMethod(t, "translate", "table", translate)
	return t
}

func upper(s string) string { return strings.ReplaceAll(strings.ToUpper(s), "ß", "SS") }

func capitalize(s string) string {
	first := firstRunes(s, 1)
	return strings.ToTitle(first) + strings.ToLower(s[len(first):])
}

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

func title(s string) string { return capitalizeWords(s, isCased) }

func capitalizeWords(s string, inWord func(rune) bool) string {
	within := false
	return strings.Map(func(r rune) rune {
		starts := !within
		within = inWord(r)
		if starts {
			return unicode.ToTitle(r)
		}
		return unicode.ToLower(r)
	}, s)
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func isLower(s string) bool { return strings.ContainsFunc(s, isCased) && s == strings.ToLower(s) }
func isUpper(s string) bool { return strings.ContainsFunc(s, isCased) && s == upper(s) }

func addTextPredicates(t methodTable) {
	every := func(passes func(rune) bool) func(string) bool {
		return func(s string) bool { return s != "" && leading(s, passes) == s }
	}
	for name, holds := range map[string]func(string) bool{
		"isalpha": every(unicode.IsLetter), "isdigit": every(unicode.IsDigit), "isdecimal": every(unicode.IsDigit),
		"isnumeric": every(unicode.IsNumber), "isspace": every(isSpace), "isascii": isASCII, "islower": isLower, "isupper": isUpper,
		"isalnum":      every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isprintable":  func(s string) bool { return leading(s, unicode.IsPrint) == s },
		"istitle":      func(s string) bool { return strings.ContainsFunc(s, isCased) && s == title(s) },
		"isidentifier": func(s string) bool { return leading(s, isNameStart) != "" && leading(s, isNamePart) == s },
	} {
		addMethod(t, name, "", func(_ *Call, s string) (any, error) { return holds(s), nil })
	}
}

// window returns the part of s between a method's start and end arguments, and
// how many characters come before it.
func window(c *Call, s string) (part string, skipped int, err error) {
	if c.Args[1] == nil && c.Args[2] == nil {
		return s, 0, nil
	}
	start, stop, _, err := sliceRange(utf8.RuneCountInString(s), [3]any{c.Args[1], c.Args[2]})
	return firstRunes(s[len(firstRunes(s, start)):], stop-start), start, err
}

func addTextSearches(t methodTable) {
	search := func(name string, run func(part, sub string, skipped int) (any, error)) {
		addMethod(t, name, "sub, start=None, end=None", func(c *Call, s string) (any, error) {
			sub, subErr := c.strictText(0)
			part, skipped, err := window(c, s)
			if err := cmp.Or(subErr, err); err != nil {
				return nil, err
			}
			return run(part, sub, skipped)
		})
	}
	search("count", func(part, sub string, _ int) (any, error) { return int64(strings.Count(part, sub)), nil })
	for name, locate := range map[string]func(s, sub string) int{
		"find": strings.Index, "index": strings.Index, "rfind": strings.LastIndex, "rindex": strings.LastIndex,
	} {
		search(name, func(part, sub string, skipped int) (any, error) {
			if i := locate(part, sub); i >= 0 {
				return int64(skipped + utf8.RuneCountInString(part[:i])), nil
			}
			if strings.HasSuffix(name, "index") {
				return nil, errors.New("substring not found")
			}
			return int64(-1), nil
		})
	}
	for name, has := range map[string]func(s, affix string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix} {
		addMethod(t, name, "affix, start=None, end=None", func(c *Call, s string) (any, error) {
			affixes, isTuple := value.Items(c.Args[0])
			if !isTuple {
				affixes = c.Args[:1]
			}
			part, _, err := window(c, s)
			if slices.ContainsFunc(affixes, func(affix any) bool { return !isString(affix) }) {
				err = fmt.Errorf("the first argument must be str or a tuple of str, not %s", value.TypeName(c.Args[0]))
			}
			return slices.ContainsFunc(affixes, func(affix any) bool { return has(part, value.Str(affix)) }), err
		})
	}
}

func addTextEdges(t methodTable) {
	for name, trim := range map[string]func(string, func(rune) bool) string{
		"strip": strings.TrimFunc, "lstrip": strings.TrimLeftFunc, "rstrip": strings.TrimRightFunc,
	} {
		addMethod(t, name, "chars=None", func(c *Call, s string) (any, error) { return strip(c, s, trim) })
	}
	for name, trim := range map[string]func(s, affix string) string{"removeprefix": strings.TrimPrefix, "removesuffix": strings.TrimSuffix} {
		addMethod(t, name, "affix", func(c *Call, s string) (any, error) {
			affix, err := c.strictText(0)
			return trim(s, affix), err
		})
	}
	for name, align := range map[string]byte{"ljust": '<', "rjust": '>', "center": '^'} {
		addMethod(t, name, "width, fillchar=' '", func(c *Call, s string) (any, error) { return justify(c, s, c.Text(1), align) })
	}
	addMethod(t, "zfill", "width", func(c *Call, s string) (any, error) {
		padded, err := justify(c, s, "0", '>')
		digits := trimSign(s)
		return s[:len(s)-len(digits)] + strings.TrimSuffix(padded, s) + digits, err
	})
}

func strip(c *Call, s string, trim func(string, func(rune) bool) string) (any, error) {
	if c.Args[0] == nil {
		return trim(s, isSpace), nil
	}
	characters, err := c.strictText(0)
	return trim(s, func(r rune) bool { return strings.ContainsRune(characters, r) }), err
}

func justify(c *Call, s, fill string, align byte) (string, error) {
	width, err := c.Int(0)
	switch {
	case err != nil:
		return "", err
	case utf8.RuneCountInString(fill) != 1:
		return "", errors.New("the fill character must be exactly one character long")
	}
	// Unlike format(), center() puts the odd character on the left of an odd width.
	if room := width - utf8.RuneCountInString(s); align == '^' && room > 0 && room&width&1 == 1 {
		s = fill + s
	}
	return spec{fill: fill, align: align, width: width, precision: -1}.format(s)
}

func replace(c *Call, s string) (_ any, err error) {
	old := c.Text(0)
	replacement := c.Text(1)
	count := -1
	if c.Args[2] != nil {
		if count, err = c.Int(2); err != nil {
			return nil, err
		}
	}
	growth := len(replacement) - len(old)
	allTooLong := count < 0 && growth > 0 && strings.Count(s, old) > MaxOutput/growth
	countTooLong := count > 0 && growth > MaxOutput/min(count, len(s)+1)
	if allTooLong || countTooLong {
		return nil, ErrTooLong
	}
	return strings.Replace(s, old, replacement, count), nil
}

func joinStrings(c *Call, separator string) (any, error) {
	items, err := Iterate(c.Args[0])
	if err := cmp.Or(err, Defined(items...)); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(items, func(item any) bool { return !isString(item) }); i >= 0 {
		return nil, fmt.Errorf("sequence item %d: expected str instance, %s found", i, value.TypeName(items[i]))
	}
	return join(items, separator)
}

func expandTabs(c *Call, s string) (any, error) {
	size, err := c.Int(0)
	if size > MaxOutput/(strings.Count(s, "\t")+1) {
		return nil, ErrTooLong
	}
	var out strings.Builder
	column := 0
	for _, r := range s {
		switch {
		case r != '\t':
			out.WriteRune(r)
			column++
			if r == '\n' || r == '\r' {
				column = 0
			}
		case size > 0:
			out.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return out.String(), err
}

func makeTranslation(c *Call, _ string) (any, error) {
	from, to := []rune(c.Text(0)), []rune(c.Text(1))
	if len(from) != len(to) {
		return nil, errors.New("the first two arguments must have equal length")
	}
	table := value.NewDict(len(from))
	for i, r := range from {
		table.Set(int64(r), int64(to[i]))
	}
	for _, r := range c.Text(2) {
		table.Set(int64(r), nil)
	}
	return table, nil
}

func translate(c *Call, s string) (any, error) {
	table, err := ToDict(c.Args[0])
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(s) > MaxItems {
		return nil, errTooMany
	}
	var parts []any
	for _, r := range s {
		to, found := table.Lookup(int64(r))
		if code, ok := to.(int64); ok {
			to = string(rune(code))
		} else if !found {
			to = string(r)
		}
		if to != nil {
			parts = append(parts, to)
		}
	}
	return join(parts, "")
}
