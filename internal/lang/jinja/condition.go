package jinja

import (
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// TestsConstant reports whether a condition's value can be a string, list or
// tuple that is written in it, and so always true. That is what one pair of
// quotes too many gives, as in `'a == b'`, and also `a == 'x' or 'y'`.
func (e *Environment) TestsConstant(kind Kind, text string) bool {
	u := e.unit(kind, text, value.Position{})
	return u.err == nil && u.testsConstant
}

func testsConstant(e expression) bool {
	switch e := e.(type) {
	case *logicExpr:
		return e.isOr && testsConstant(e.left) || testsConstant(e.right)
	case *sequenceExpr:
		return len(e.items) > 0
	case *embeddedExpr:
		return !IsOneExpression(e.text)
	}
	text, _ := constantText(e)
	return text != ""
}

// IsOneExpression reports whether a template is a single {{ }} with nothing around it.
func IsOneExpression(text string) bool {
	return strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}") && strings.Count(text, "{{") == 1
}

// ReadsAsFalse reports whether text spells false, zero or nothing to `| bool` or to YAML.
func ReadsAsFalse(text string) bool {
	word := strings.ToLower(strings.TrimSpace(text))
	if truth, err := value.ToBool(word); err == nil {
		return !truth
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil {
		return number == 0
	}
	return slices.Contains([]string{"none", "null", "~", "[]", "{}"}, word)
}

// conjunction is a condition of the form `a and b`. If it holds only because text that reads as false
// is true, its value is that text, so that it is refused as a list of the same conditions would be.
type conjunction struct{ operands []expression }

func asCondition(e expression) expression {
	if operands := conjuncts(e); len(operands) > 1 {
		return &conjunction{operands}
	}
	return e
}

func conjuncts(e expression) []expression {
	if and, ok := e.(*logicExpr); ok && !and.isOr {
		return append(conjuncts(and.left), conjuncts(and.right)...)
	}
	return []expression{e}
}

func (c *conjunction) eval(f *frame) (v any, err error) {
	var doubtful any
	for _, operand := range c.operands {
		v, err = operand.eval(f)
		if err != nil {
			return nil, err
		}
		if truth, err := Truth(f.shape(v)); err != nil || !truth {
			return v, err
		}
		if text, isText := v.(string); isText && ReadsAsFalse(text) {
			doubtful = text
		}
	}
	if doubtful != nil {
		return doubtful, nil
	}
	return v, nil
}
