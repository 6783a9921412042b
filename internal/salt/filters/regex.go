package filters

import (
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

const regexParameters = "rgx, ignorecase=False, multiline=False"

func regexFilters() table {
	return table{
		"regex_search": onText(regexParameters, groupsOf((*pyre.Regexp).Search)),
		"regex_match":  onText(regexParameters, groupsOf((*pyre.Regexp).Match)),
		"regex_escape": onText("", func(_ *jinja.Call, text string) (any, error) { return pyre.Escape(text), nil }),
		"regex_replace": onText("rgx, val, ignorecase=False, multiline=False", func(c *jinja.Call, text string) (any, error) {
			re, err := compile(c.Text(0), c.Bool(2), c.Bool(3))
			if err != nil {
				return nil, err
			}
			replaced, _, err := re.Sub(text, c.Text(1), 0)
			return replaced, err
		}),
	}
}

func compile(pattern string, ignoresCase, isMultiline bool) (*pyre.Regexp, error) {
	var flags pyre.Flags
	if ignoresCase {
		flags |= pyre.IgnoreCase
	}
	if isMultiline {
		flags |= pyre.Multiline
	}
	return pyre.Compile(pattern, flags)
}

// groupsOf gives the groups of the match, where Ansible's filter gives its text.
func groupsOf(find func(*pyre.Regexp, string) (*pyre.Match, error)) func(*jinja.Call, string) (any, error) {
	return func(c *jinja.Call, text string) (any, error) {
		re, err := compile(c.Text(0), c.Bool(1), c.Bool(2))
		if err != nil {
			return nil, err
		}
		match, err := find(re, text)
		if match == nil {
			return nil, err
		}
		groups := make(value.Tuple, re.Groups())
		for i := range groups {
			if group, tookPart := match.Group(i + 1); tookPart {
				groups[i] = group
			}
		}
		return groups, nil
	}
}

func matches(c *jinja.Call, input any) (bool, error) {
	text, err := asText(input)
	if err != nil {
		return false, err
	}
	groups, err := groupsOf((*pyre.Regexp).Match)(c, text)
	return groups != nil, err
}
