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

// logicCondition is a condition made with `and`, `or` or `if`. If its outcome rests on text that
// reads as false being true, its value is that text, so that it is refused as the text alone would be.
// `not` is left as Ansible has it, since `not result.stdout` rightly asks whether text is empty.
type logicCondition struct{ whole expression }

func asCondition(e expression) expression {
	switch e.(type) {
	case *logicExpr, *choiceExpr:
		return &logicCondition{e}
	}
	return e
}

func (c *logicCondition) eval(f *frame) (any, error) {
	result, err := f.weigh(c.whole)
	if err == nil && result.doubtful != "" {
		return result.doubtful, nil
	}
	return result.value, err
}

// weighed is the value of a part of a condition.
type weighed struct {
	value any
	// doubtful is the text that reads as false on which its truth rests, or "".
	doubtful string
}

func (f *frame) weigh(e expression) (weighed, error) {
	switch e := e.(type) {
	case *logicExpr:
		return f.weighLogic(e)
	case *choiceExpr:
		if e.otherwise != nil {
			return f.weighChoice(e)
		}
	}
	v, err := e.eval(f)
	if text, isText := v.(string); isText && ReadsAsFalse(text) {
		return weighed{v, text}, err
	}
	return weighed{value: v}, err
}

func (f *frame) weighTruth(e expression) (result weighed, truth bool, err error) {
	result, err = f.weigh(e)
	if err != nil {
		return result, false, err
	}
	truth, err = Truth(f.shape(result.value))
	return result, truth, err
}

func (f *frame) weighLogic(e *logicExpr) (weighed, error) {
	left, truth, err := f.weighTruth(e.left)
	if err != nil || truth == e.isOr {
		return left, err
	}
	right, truth, err := f.weighTruth(e.right)
	if truth != e.isOr { // or else the right side decides alone
		right.doubtful = cmp.Or(right.doubtful, left.doubtful)
	}
	return right, err
}

func (f *frame) weighChoice(e *choiceExpr) (weighed, error) {
	condition, truth, err := f.weighTruth(e.condition)
	if err != nil {
		return condition, err
	}
	branch := e.otherwise
	if truth {
		branch = e.then
	}
	result, err := f.weigh(branch)
	result.doubtful = cmp.Or(condition.doubtful, result.doubtful)
	return result, err
}
