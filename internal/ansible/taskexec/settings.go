package taskexec

import (
	"strings"
	"time"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// Settings evaluates keywords. It keeps the first error, so that a caller can
// read many and check once.
type Settings struct {
	Eval *templating.Evaluator
	Err  error
}

func (s *Settings) note(at value.Position, name string, err error) {
	if err != nil && s.Err == nil {
		s.Err = at.Errorf("%s: %w", name, err)
	}
}

// Value returns a keyword's value, or nil if it is not set.
func (s *Settings) Value(setting *playbook.Setting) any {
	for ; setting != nil; setting = setting.Outer {
		v, err := s.Eval.Resolve(setting.Value)
		if err != nil {
			s.note(value.Position{}, setting.Name, err) // it has the position already
			return nil
		}
		if v != templating.Omit {
			return v
		}
	}
	return nil
}

func typed[T any](s *Settings, setting *playbook.Setting, otherwise T, convert func(any) (T, error)) T {
	v := s.Value(setting)
	if v == nil {
		return otherwise
	}
	converted, err := convert(v)
	s.note(setting.At, setting.Name, err)
	return converted
}

// Bool returns a boolean keyword.
func (s *Settings) Bool(setting *playbook.Setting, otherwise bool) bool {
	return typed(s, setting, otherwise, value.ToBool)
}

// Int returns an integer keyword.
func (s *Settings) Int(setting *playbook.Setting, otherwise int) int {
	return typed(s, setting, otherwise, toInt)
}

// Text returns a string keyword.
func (s *Settings) Text(setting *playbook.Setting, otherwise string) string {
	return typed(s, setting, otherwise, toText)
}

// Seconds returns a keyword that is a length of time.
func (s *Settings) Seconds(setting *playbook.Setting, otherwise time.Duration) time.Duration {
	return typed(s, setting, otherwise, toSeconds)
}

// Percentage returns a keyword that is a number, with or without "%".
func (s *Settings) Percentage(setting *playbook.Setting, otherwise float64) float64 {
	return typed(s, setting, otherwise, func(v any) (float64, error) { return value.ToFloat(strings.TrimSuffix(value.Str(v), "%")) })
}

// Strings returns a keyword that is a string or a list of them.
func (s *Settings) Strings(setting *playbook.Setting) []string { return Flatten(s.Value(setting)) }

// Flatten returns the scalars in v, at any depth of lists, as text.
func Flatten(v any) []string {
	items, isList := value.Items(v)
	if !isList && v != nil {
		return []string{value.Str(v)}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, Flatten(item)...)
	}
	return texts
}

// Holds reports whether all conditions do, and else the first that does not.
func (s *Settings) Holds(keyword string, conditions []playbook.Condition) (holds bool, failing any) {
	for _, condition := range conditions {
		holds, err := s.Eval.Condition(condition.Value, condition.At)
		s.note(value.Position{}, keyword, err)
		if !holds || err != nil {
			if deferred, ok := condition.Value.(value.Deferred); ok {
				return false, deferred.Source()
			}
			return false, condition.Value
		}
	}
	return true, nil
}

func toInt(v any) (int, error) {
	n, err := value.ToInt(v)
	return int(n), err
}

func toText(v any) (string, error) { return value.Str(v), nil }

func toSeconds(v any) (time.Duration, error) {
	const century = 100 * 365 * 24 * 3600
	seconds, err := value.ToFloat(v)
	return time.Duration(min(seconds, century) * float64(time.Second)), err
}
