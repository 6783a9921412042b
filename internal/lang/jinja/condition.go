package jinja

import (
	"cmp"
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

// logicCondition is a condition made with `and`, `or` or `if`. Text such as "false" is true to Jinja.
// If the outcome depends on such text, the value is that text, so that the caller refuses it as it
// would the text alone. `not` is exempt, since `not result.stdout` rightly asks whether text is empty.
type logicCondition struct{ whole expression }

func asCondition(e expression) expression {
	switch e.(type) {
	case *logicExpr, *choiceExpr:
		return &logicCondition{e}
	}
	return e
}

func (c *logicCondition) eval(f *frame) (any, error) {
	result, err := f.evalPart(c.whole)
	if err == nil && result.falseText != "" {
		return result.falseText, nil
	}
	return result.value, err
}

// conditionPart is the value of a part of a condition.
type conditionPart struct {
	value any
	// falseText is the text such as "false" on which the value's truth depends, or "".
	falseText string
}

func (f *frame) evalPart(e expression) (conditionPart, error) {
	switch e := e.(type) {
	case *logicExpr:
		return f.evalLogicPart(e)
	case *choiceExpr:
		if e.otherwise != nil {
			return f.evalChoicePart(e)
		}
	}
	v, err := e.eval(f)
	if text, isText := v.(string); isText && ReadsAsFalse(text) {
		return conditionPart{v, text}, err
	}
	return conditionPart{value: v}, err
}

func (f *frame) evalPartTruth(e expression) (result conditionPart, truth bool, err error) {
	result, err = f.evalPart(e)
	if err != nil {
		return result, false, err
	}
	truth, err = Truth(f.shape(result.value))
	return result, truth, err
}

func (f *frame) evalLogicPart(e *logicExpr) (conditionPart, error) {
	left, truth, err := f.evalPartTruth(e.left)
	if err != nil || truth == e.isOr {
		return left, err
	}
	right, truth, err := f.evalPartTruth(e.right)
	if truth != e.isOr { // or else the right side decides alone
		right.falseText = cmp.Or(right.falseText, left.falseText)
	}
	return right, err
}

func (f *frame) evalChoicePart(e *choiceExpr) (conditionPart, error) {
	condition, truth, err := f.evalPartTruth(e.condition)
	if err != nil {
		return condition, err
	}
	branch := e.otherwise
	if truth {
		branch = e.then
	}
	result, err := f.evalPart(branch)
	result.falseText = cmp.Or(condition.falseText, result.falseText)
	return result, err
}
