package filter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

func regexFilters() filters {
	return filters{
		"regex_replace": jinja.NewFilter("pattern='', replacement='', ignorecase=False, multiline=False, count=0, mandatory_count=0",
			regexReplace).SlowIf(mayBacktrack),
		"regex_search":  jinja.NewFilter("regex, *args, ignorecase=False, multiline=False", regexSearch).SlowIf(mayBacktrack),
		"regex_findall": jinja.NewFilter("regex, multiline=False, ignorecase=False", regexFindAll).SlowIf(mayBacktrack),
		"regex_escape":  jinja.NewFilter("re_type='python'", regexEscape),
	}
}

func regexTests() tests {
	const parameters = "pattern='', ignorecase=False, multiline=False"
	fixed := func(matchType string) jinja.Test {
		return jinja.NewTest(parameters, func(c *jinja.Call, input any) (bool, error) { return matches(c, input, matchType) }).SlowIf(mayBacktrack)
	}
	return tests{
		"match": fixed("match"), "search": fixed("search"),
		"regex": jinja.NewTest(parameters+", match_type='search'", func(c *jinja.Call, input any) (bool, error) {
			return matches(c, input, c.Text(3))
		}).SlowIf(mayBacktrack),
	}
}

// mayBacktrack reports whether a search could be slow. Each quantifier can multiply the steps by the
// text's length, and a repeated group can multiply them without bound.
func mayBacktrack(c *jinja.Call, input any) bool {
	const quickSteps = 1e8
	pattern := c.Text(0)
	text, isText := input.(string)
	steps := float64(len(text)) * float64(len(pattern))
	for i := range len(pattern) {
		switch char := pattern[i]; {
		case char == '?' || char == '|':
			steps *= 2
		case char != '*' && char != '+' && char != '{':
		case i > 0 && pattern[i-1] == ')':
			return true
		default:
			steps *= float64(len(text))
		}
	}
	return !isText || steps > quickSteps
}

func compile(pattern any, ignoreCase, multiline bool) (*pyre.Regexp, error) {
	text, err := AsText(pattern, "the pattern")
	if err != nil {
		return nil, err
	}
	var flags pyre.Flags
	if ignoreCase {
		flags |= pyre.IgnoreCase
	}
	if multiline {
		flags |= pyre.Multiline
	}
	return pyre.Compile(text, flags)
}

func matches(c *jinja.Call, input any, matchType string) (bool, error) {
	re, err := compile(c.Args[0], c.Bool(1), c.Bool(2))
	if err != nil {
		return false, err
	}
	find := re.Search
	switch matchType {
	case "search":
	case "match":
		find = re.Match
	case "fullmatch":
		find = re.FullMatch
	default:
		return false, errors.New("Invalid match_type: use search, match or fullmatch")
	}
	m, err := find(anyText(input))
	return m != nil, err
}

func regexReplace(c *jinja.Call, input any) (any, error) {
	re, err := compile(c.Args[0], c.Bool(2), c.Bool(3))
	if err != nil {
		return nil, err
	}
	replacement, err := AsText(c.Args[1], "the replacement")
	if err != nil {
		return nil, err
	}
	limit, err := c.Int(4)
	if err != nil {
		return nil, err
	}
	result, count, err := re.Sub(anyText(input), replacement, limit)
	if err == nil && c.Bool(5) && !value.Equal(c.Args[5], int64(count)) {
		err = fmt.Errorf("'%s' should match %s times, but matches %d times", re, c.Text(5), count)
	}
	return result, err
}

func regexSearch(c *jinja.Call, input any) (any, error) {
	re, err := compile(c.Args[0], c.Bool(1), c.Bool(2))
	if err != nil {
		return nil, err
	}
	m, err := re.Search(anyText(input))
	if m == nil {
		return nil, err
	}
	if len(c.Rest) == 0 {
		return m.Text(0), nil
	}
	groups := make([]any, len(c.Rest))
	for i, reference := range c.Rest {
		n, err := referencedGroup(re, value.Str(reference))
		if err != nil {
			return nil, err
		}
		if text, tookPart := m.Group(n); tookPart {
			groups[i] = text
		}
	}
	return value.NewList(groups...), nil
}

func referencedGroup(re *pyre.Regexp, reference string) (int, error) {
	if name, ok := strings.CutPrefix(reference, `\g<`); ok {
		if n := slices.Index(re.GroupNames(), strings.TrimSuffix(name, ">")); n > 0 {
			return n, nil
		}
	} else if number, ok := strings.CutPrefix(reference, `\`); ok {
		if n, err := strconv.Atoi(number); err == nil && n >= 0 && n <= re.Groups() {
			return n, nil
		}
	}
	return 0, fmt.Errorf(`no such group: %s; name one as '\\1' or '\\g<name>'`, value.Repr(reference))
}

func regexFindAll(c *jinja.Call, input any) (any, error) {
	re, err := compile(c.Args[0], c.Bool(2), c.Bool(1))
	if err != nil {
		return nil, err
	}
	found := value.NewList()
	return found, re.Each(anyText(input), func(m *pyre.Match) error {
		if len(found.Items) >= jinja.MaxItems/max(1, re.Groups()) {
			return errTooManyItems
		}
		if re.Groups() <= 1 {
			found.Append(m.Text(re.Groups()))
			return nil
		}
		groups := make(value.Tuple, re.Groups())
		for n := range groups {
			groups[n] = m.Text(n + 1)
		}
		found.Append(groups)
		return nil
	})
}

func regexEscape(c *jinja.Call, input any) (any, error) {
	switch c.Text(0) {
	case "python":
		return pyre.Escape(anyText(input)), nil
	case "posix_basic":
		return strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `.`, `\.`, `^`, `\^`, `$`, `\$`, `*`, `\*`).Replace(anyText(input)), nil
	}
	return nil, fmt.Errorf("the regex type %s is not supported: use python or posix_basic", c.Text(0))
}
