package resume

import (
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
)

// source is the checks that a variable's value came from.
type source struct {
	visit *Visit
	keys  []answerKey
	// readers counts the tasks that have named the variable since.
	readers int
}

// variableName is the same for both ways to name a fact.
func variableName(name string) string { return strings.TrimPrefix(name, "ansible_") }

// Words returns the names that some text may refer to, each once.
func Words(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		words[i] = variableName(word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// noteSource remembers which variables the check has set.
func (t *Ticket) noteSource(data *value.Dict) {
	names := []string{t.call.Register}
	for name := range data.Dict("ansible_facts").Fields() {
		names = append(names, name)
	}
	for _, trail := range t.visit.trails {
		for _, name := range names {
			s := trail.sources[variableName(name)]
			if s == nil || s.visit != t.visit {
				s = &source{visit: t.visit}
			}
			s.keys = append(s.keys, t.check.key)
			trail.sources[variableName(name)] = s
		}
	}
}

func (t *Trail) noteReader(task Task) {
	for _, word := range task.Words {
		if s := t.sources[word]; s != nil {
			s.readers++
		}
	}
}

// Refused says that an assertion with some Words has failed. The operator may mend what the checks in it found, so
// they are asked again. If another task has already acted on one, a new answer puts the host in doubt.
func (v *Visit) Refused(words []string) {
	if v == nil {
		return
	}
	v.journal.mu.Lock()
	defer v.journal.mu.Unlock()
	for _, t := range v.trails {
		for _, word := range words {
			switch s := t.sources[word]; {
			case s == nil:
			case s.readers > 1:
				v.journal.write(record{Contested: s.keys})
			default:
				v.journal.write(record{Regrade: &regrade{s.keys, open}})
			}
		}
	}
}
