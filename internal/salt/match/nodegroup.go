package match

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// expansion spells out nodegroups, each within parentheses.
type expansion struct {
	groups *value.Dict
	open   []string
	words  []string
	length int
}

func (e *expansion) add(words []string) error {
	for _, word := range words {
		if name, isGroup := strings.CutPrefix(word, "N@"); isGroup {
			if err := e.addGroup(name); err != nil {
				return err
			}
			continue
		}
		e.words = append(e.words, word)
		e.length += len(word)
		if e.length > maxLength || len(e.words) > maxWords {
			return errTooLong
		}
	}
	return nil
}

func (e *expansion) addGroup(name string) error {
	definition, found := e.groups.Field(name)
	switch {
	case !found:
		return fmt.Errorf("there is no nodegroup %s under nodegroups in the server's configuration", quote(name))
	case slices.Contains(e.open, name):
		return fmt.Errorf("nodegroups form a loop: %s -> %s", strings.Join(e.open, " -> "), name)
	case len(e.open) >= maxDepth:
		return errTooDeep
	}
	words := groupWords(definition)
	if len(words) == 0 {
		return e.groups.PositionOf(name).Errorf("the nodegroup %s must be a compound target or a list of ids", quote(name))
	}
	e.open = append(e.open, name)
	err := e.add(slices.Concat([]string{"("}, words, []string{")"}))
	e.open = e.open[:len(e.open)-1]
	return err
}

// groupWords returns a definition as a compound target. One without an operator,
// a prefix or a star is a list of ids, unless it looks like a regular expression.
func groupWords(definition any) []string {
	items, isList := value.Items(definition)
	if !isList {
		items = []any{definition}
	}
	var words []string
	for _, item := range items {
		switch item.(type) {
		case nil, *value.Dict, *value.List:
			return nil
		}
		words = append(words, strings.Fields(value.Str(item))...)
	}
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool {
		return isOperator(word) || prefix.MatchString(word) || strings.Contains(word, "*")
	}) {
		return words
	}
	joined := strings.Join(words, ",")
	if strings.ContainsAny(joined, `()[]{}\?`) {
		return []string{"E@" + joined}
	}
	return []string{"L@" + joined}
}
