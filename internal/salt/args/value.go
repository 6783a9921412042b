package args

import (
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// Value reads a word as Salt does: as YAML if it is plainly meant to be, and
// otherwise as text.
func Value(word string) any {
	trimmed := strings.TrimSpace(word)
	isFlow := strings.HasPrefix(word, "{") || strings.HasPrefix(word, "[")
	switch {
	case trimmed == "None":
		return nil
	case trimmed == "", strings.Contains(word, "\n") && !isFlow, slices.Contains([]string{"|", ">", "!", "---"}, trimmed):
		return word
	case strings.Contains(word, "#") && !isFlow && !strings.ContainsAny(word[:1], `'"`):
		return word // YAML would lose the rest
	}
	repeatsKey := false
	parsed, err := yaml.Dialect{Scalar: scalar, Warn: func(string) { repeatsKey = true }}.Parse(word, "")
	if err != nil || repeatsKey {
		return word
	}
	switch parsed.(type) {
	case nil, bool, int64, float64, string:
		return parsed
	case *value.List, *value.Dict:
		if isFlow {
			return parsed
		}
	}
	return word
}

func scalar(text string, plain bool) any {
	if !plain || strings.Contains(text, "_") {
		return text
	}
	if decimal, err := strconv.ParseInt(text, 10, 64); err == nil {
		return decimal // 010 is ten
	}
	switch v := yaml.Implicit(text).(type) {
	case nil, bool, int64, float64:
		return v
	}
	return text // perhaps a date, or a number as long as a job's id
}
