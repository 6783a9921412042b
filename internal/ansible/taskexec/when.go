package taskexec

import (
	"regexp"
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
)

// admit evaluates `when`, and reports whether the step runs. If not, it completes the result.
func (s *step) admit(result draft) bool {
	item := resume.NoItem
	if s.loopItem != nil {
		item = s.loopItem.Index
	}
	for i := range s.Task.When {
		holds, failing := s.settings.Holds("when", s.Task.When[i:i+1])
		if s.settings.Err != nil {
			break
		}
		if holds {
			continue
		}
		text := value.Str(failing)
		overruled, doubt := s.Visit.Excluded(resume.Condition{Text: text, Values: func() resume.Digest { return s.identifyVariables(text) }}, item)
		if doubt != "" {
			s.stopInDoubt(result, doubt)
			return false
		}
		if !overruled {
			result.skip(failing)
			return false
		}
	}
	s.Visit.Admitted()
	if s.settings.Err != nil {
		result.fail(s.settings.Err)
	}
	return s.settings.Err == nil
}

// leadingName matches a name in an expression that is not an attribute.
var leadingName = regexp.MustCompile(`(?:^|[^.\w])([A-Za-z_]\w*)`)

// identifyVariables returns the digest of the variables that an expression names.
func (s *step) identifyVariables(expression string) resume.Digest {
	var values []any
	for _, match := range leadingName.FindAllStringSubmatch(expression, -1) {
		// These hold every variable, so they would differ after any task.
		if name := match[1]; name != "hostvars" && name != "vars" {
			v, _, _ := s.settings.Eval.Var(name) // a word that is no variable has no value
			values = append(values, v)
		}
	}
	return resume.Identify(values...)
}

// IdentifyConditions returns the digests of the conditions that a resumed run expects to hold again for an unfinished task.
func IdentifyConditions(task *playbook.Task) (digests []resume.Digest) {
	for _, condition := range task.When {
		// A `fail` is mended by making its own condition false.
		if task.ShortModule() == "fail" && slices.Contains(Flatten(task.Source.Get("when")), value.Str(condition.Value)) {
			continue
		}
		digests = append(digests, resume.Identify(conditionText(condition)))
	}
	return digests
}

func conditionText(condition playbook.Condition) string {
	if deferred, ok := condition.Value.(value.Deferred); ok {
		return deferred.Source()
	}
	return value.Str(condition.Value)
}
