package jinja

import (
	"strings"

	"example.com/drover/internal/value"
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
