package templating

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Condition evaluates `when` and similar keywords. v is a bool, or the string or *value.Template that
// the operator wrote. Forms that only Ansible before 2.19 accepts, such as a result that is not a
// boolean, give a warning if their meaning is clear, and otherwise an error.
func (ev *Evaluator) Condition(v any, at value.Position) (bool, error) {
	if b, ok := v.(bool); ok {
		return b, nil
	}
	if err := ev.engine.checkForm(v, at); err != nil {
		return false, err
	}
	text := strings.TrimSpace(value.Str(v))
	switch v.(type) {
	case string:
	case *value.Template:
		if !ev.engine.isBareCondition(text) {
			return ev.templatedCondition(text, at)
		}
	default:
		resolved, err := ev.Resolve(v)
		if err != nil {
			return false, err
		}
		return ev.truth(resolved, text, at)
	}
	return ev.test(jinja.ConditionKind, text, at)
}

// CheckCondition returns what is wrong with a condition, as far as that shows without variables.
func (e *Engine) CheckCondition(v any, at value.Position) error {
	if err := e.checkForm(v, at); err != nil {
		return err
	}
	text := strings.TrimSpace(value.Str(v))
	if text == "" {
		return emptyCondition(at)
	}
	return e.checkConstant(jinja.ConditionKind, text, at)
}

func (e *Engine) checkForm(v any, at value.Position) error {
	switch v := v.(type) {
	case nil:
		return emptyCondition(at)
	case *value.Dict:
		return at.Errorf("the condition `%s` is a dictionary, which would always hold: it has a colon, so put quotes around it", value.Repr(v))
	case *value.List:
		return at.Errorf("the condition `%s` is a list within the list of conditions: write each as an item of its own", value.Repr(v))
	case string:
		if e.options.Files.Unsafe(v) {
			return at.Errorf("the condition `%s` is marked !unsafe, so it is not evaluated: remove the tag", v)
		}
	}
	return nil
}

func emptyCondition(at value.Position) error {
	return at.Errorf("the condition is empty: write one, or remove the keyword")
}

func (e *Engine) checkConstant(kind jinja.Kind, text string, at value.Position) error {
	if e.env.TestsConstant(kind, text) {
		return at.Errorf("the condition `%s` tests a constant, which is always true: remove the extra quotes, or compare it with something", text)
	}
	return nil
}

// isBareCondition reports whether text has no template delimiters outside its
// string literals.
func (e *Engine) isBareCondition(text string) bool {
	_, isTemplate := value.Authored(text, value.Position{}).(*value.Template)
	return !isTemplate || !strings.HasPrefix(text, "{{") && e.env.Parses(jinja.ConditionKind, text)
}

func (ev *Evaluator) test(kind jinja.Kind, text string, at value.Position) (bool, error) {
	if text == "" {
		return false, emptyCondition(at)
	}
	v, err := ev.scope.Evaluate(kind, text, at)
	if err != nil {
		return false, err
	}
	if b, ok := v.(bool); ok {
		return b, nil
	}
	if err := ev.engine.checkConstant(kind, text, at); err != nil {
		return false, err
	}
	return ev.truth(v, text, at)
}

// templatedCondition evaluates a condition such as "{{ x }}" or "{{ n }} > 1". If the result is text,
// that is evaluated as an expression.
func (ev *Evaluator) templatedCondition(text string, at value.Position) (bool, error) {
	v, err := ev.expressionFrom(&value.Template{Text: text, At: at})
	if err != nil {
		return false, err
	}
	// The author probably meant that every item must hold, but any non-empty list is true.
	if items, _ := value.Items(v); slices.Contains(items, any(false)) {
		return false, at.Errorf("the condition `%s` gives a list that holds false, and any list with items is true: add `is all`", text)
	}
	expression, isText := v.(string)
	if !isText {
		return ev.truth(v, text, at)
	}
	if !jinja.IsOneExpression(text) {
		if err := ev.tolerate(at, "the condition `"+text+"` should not hold {{ }}"); err != nil {
			return false, err
		}
	}
	// ExpressionKind, not ConditionKind: {{ }} that appears in the rendered text must not be evaluated.
	return ev.test(jinja.ExpressionKind, strings.TrimSpace(expression), at)
}

// expressionFrom evaluates a template whose result, if it is text, will be run as an expression. That
// text must come from the operator. A lone {{ }} must give a string exactly as the operator wrote it.
// If there is text around the {{ }}, each part must be such a string.
func (ev *Evaluator) expressionFrom(t *value.Template) (any, error) {
	isOwn := func(part string) bool { return isInert(part) || ev.engine.options.Files.Authored(part) }
	v, trusted, err := ev.scope.Audit(t, isOwn)
	text, isText := v.(string)
	if err != nil || !isText {
		return v, err
	}
	if !trusted || jinja.IsOneExpression(strings.TrimSpace(t.Text)) && !isOwn(text) {
		return nil, t.At.Errorf("`%s` gives text that you did not write as it stands, such as a fact, a command's output or "+
			"!unsafe text, so it is not run as an expression: write the expression without {{ }}", t.Text)
	}
	return text, nil
}

// isInert reports whether text, wherever it came from, can only be a number or a boolean.
func isInert(text string) bool {
	return strings.Trim(text, "0123456789.") == "" || text == "True" || text == "true" || text == "False" || text == "false"
}

// Shown evaluates debug's var, which is an expression or a template that gives one. It returns the
// expression and its value. If the template gives something other than text, that is the value.
func (ev *Evaluator) Shown(written any, at value.Position) (name string, v any, err error) {
	expression := written
	kind := jinja.ExpressionKind
	switch written := written.(type) {
	case string:
		if ev.engine.options.Files.Unsafe(written) {
			return "", nil, at.Errorf("`%s` is marked !unsafe, so it is not evaluated: remove the tag, or use msg", written)
		}
	case *value.Template:
		if !ev.engine.isBareCondition(written.Text) {
			expression, err = final(ev.expressionFrom(written))
			break
		}
		// In hostvars['{{ name }}'], the name is data, wherever it is from.
		expression, kind = written.Text, jinja.ConditionKind
	default:
		expression, err = ev.Resolve(written)
	}
	text, isText := expression.(string)
	if err != nil {
		return "", nil, err
	}
	if !isText {
		return value.Str(written), expression, nil
	}
	name = text
	if kind == jinja.ConditionKind {
		name = value.Str(ev.ResolveLenient(written))
	}
	v, err = final(ev.scope.Evaluate(kind, text, at))
	return name, v, err
}

func (ev *Evaluator) truth(v any, text string, at value.Position) (bool, error) {
	if b, ok := v.(bool); ok {
		return b, nil
	}
	if v == Omit {
		return false, at.Errorf("the condition `%s` gives omit, which is neither true nor false: give a boolean as the default", text)
	}
	// Jinja treats any non-empty text as true, which is not what wipe=off means.
	if word, ok := v.(string); ok && jinja.ReadsAsFalse(word) {
		return false, at.Errorf("the condition `%s` gives the text %s, not a boolean: add `| bool`", text, value.Repr(word))
	}
	if value.TypeName(v) == "method" {
		return false, at.Errorf("the condition `%s` gives a method, which is always true: call it with ()", text)
	}
	mistake := "the condition `" + text + "` gives a value of type " + value.TypeName(v) + ", not a boolean: add `| bool` or `is truthy`"
	if err := ev.tolerate(at, mistake); err != nil {
		return false, err
	}
	return jinja.Truth(v)
}

// tolerate warns of what only earlier releases of Ansible accept, or refuses it.
func (ev *Evaluator) tolerate(at value.Position, mistake string) error {
	if ev.engine.options.StrictConditions {
		return at.Errorf("%s", mistake)
	}
	ev.engine.warn(at.Errorf("%s; Ansible 2.19 and later reject it", mistake).Error())
	return nil
}
