package jinja

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

var errEmptySeparator = errors.New("empty separator")

func addTextSplits(t methodTable) {
	addMethod(t, "split", "sep=None, maxsplit=-1", func(c *Call, s string) (any, error) { return split(c, s, false) })
	addMethod(t, "rsplit", "sep=None, maxsplit=-1", func(c *Call, s string) (any, error) { return split(c, s, true) })
	addMethod(t, "splitlines", "keepends=False", func(c *Call, s string) (any, error) {
		if len(s) > MaxItems && countLines(s) > MaxItems {
			return nil, errTooMany
		}
		if c.Bool(0) {
			return value.Strings(linesWithEnds(s)), nil
		}
		return value.Strings(value.SplitLines(s)), nil
	})
	addMethod(t, "partition", "sep", func(c *Call, s string) (any, error) {
		separator, err := separatorOf(c)
		if before, after, found := strings.Cut(s, separator); found {
			return value.Tuple{before, separator, after}, err
		}
		return value.Tuple{s, "", ""}, err
	})
	addMethod(t, "rpartition", "sep", func(c *Call, s string) (any, error) {
		separator, err := separatorOf(c)
		if i := strings.LastIndex(s, separator); i >= 0 {
			return value.Tuple{s[:i], separator, s[i+len(separator):]}, err
		}
		return value.Tuple{"", "", s}, err
	})
}

func separatorOf(c *Call) (string, error) {
	separator, err := c.strictText(0)
	if separator == "" {
		return "", cmp.Or(err, errEmptySeparator)
	}
	return separator, nil
}

func split(c *Call, s string, fromRight bool) (any, error) {
	most, err := c.Int(1)
	if err != nil {
		return nil, err
	}
	if most < 0 || most > len(s) {
		most = len(s)
	}
	if c.Args[0] == nil {
		if most >= MaxItems && countWords(s, isSpace) > MaxItems {
			return nil, errTooMany
		}
		return value.Strings(splitAtSpaces(s, most, fromRight)), nil
	}
	separator, err := separatorOf(c)
	if err != nil {
		return nil, err
	}
	if most >= MaxItems && strings.Count(s, separator) >= MaxItems {
		return nil, errTooMany
	}
	if !fromRight {
		return value.Strings(strings.SplitN(s, separator, min(most, strings.Count(s, separator))+1)), nil
	}
	var parts []string
	for i := strings.LastIndex(s, separator); i >= 0 && len(parts) < most; i = strings.LastIndex(s, separator) {
		parts = append(parts, s[i+len(separator):])
		s = s[:i]
	}
	parts = append(parts, s)
	slices.Reverse(parts)
	return value.Strings(parts), nil
}

func countWords(s string, separates func(rune) bool) (count int) {
	for range strings.FieldsFuncSeq(s, separates) {
		count++
	}
	return count
}

func countLines(s string) (count int) {
	for range value.Lines(s) {
		count++
	}
	return count
}

func splitAtSpaces(s string, most int, fromRight bool) []string {
	words := strings.FieldsFunc(s, isSpace)
	if len(words) <= most {
		return words
	}
	if fromRight {
		words = words[len(words)-most:]
		for _, word := range slices.Backward(words) {
			s = strings.TrimSuffix(strings.TrimRightFunc(s, isSpace), word)
		}
		return append([]string{strings.TrimRightFunc(s, isSpace)}, words...)
	}
	for _, word := range words[:most] {
		s = trimLeftSpace(s)[len(word):]
	}
	return append(words[:most], trimLeftSpace(s))
}

func linesWithEnds(s string) []string {
	lines := value.SplitLines(s)
	for i, line := range lines {
		_, end := utf8.DecodeRuneInString(s[len(line):])
		if strings.HasPrefix(s[len(line):], "\r\n") {
			end = 2
		}
		lines[i], s = s[:len(line)+end], s[len(line)+end:]
	}
	return lines
}
