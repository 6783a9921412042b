package play

import (
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/crypt"
)

// prompt asks for the play's vars_prompt, except those that -e has answered.
func (s *playScope) prompt() error {
	s.vars.Prompted = value.NewDict(0)
	for _, p := range s.play.Prompts {
		if slices.ContainsFunc(s.runner.Vars.Extra, func(extra *value.Dict) bool { return extra.Has(p.Name) }) {
			continue
		}
		answer, err := s.answer(p)
		if err == nil && p.Encrypt != "" {
			answer, err = crypt.Hash(p.Encrypt, answer, crypt.Options{Salt: p.Salt, SaltSize: int(p.SaltSize)})
		}
		if err != nil {
			return p.At.Errorf("vars_prompt %s: %w", p.Name, err)
		}
		s.vars.Prompted.SetAt(p.Name, answer, p.At)
		if !p.Unsafe {
			s.vars.Prompted.SetAt(p.Name, value.Authored(answer, p.At), p.At)
		}
	}
	return nil
}

func (s *playScope) answer(p playbook.Prompt) (string, error) {
	question := s.renderLenient(p.Text, &s.play.Frame, nil)
	otherwise := s.renderLenient(p.Default, &s.play.Frame, nil)
	if s.runner.Prompter == nil {
		s.runner.Warn("Not prompting as we are not in interactive mode")
		return otherwise, nil
	}
	if p.Default != nil {
		question += " [" + otherwise + "]"
	}
	question += ": "
	for complaint := ""; ; complaint = "The two answers differ.\n" {
		answer, err := s.runner.Prompter.Ask(s.ctx, complaint+question, p.Private)
		again := answer
		if err == nil && p.Confirm {
			again, err = s.runner.Prompter.Ask(s.ctx, "confirm "+question, p.Private)
		}
		switch {
		case err != nil:
			return "", err
		case again != answer:
			continue
		case answer == "" && p.Default != nil:
			return otherwise, nil
		case p.Private:
			s.runner.Secrets.Add(answer)
		}
		return answer, nil
	}
}

// permitted asks, under --step, whether to run a task.
func (b *batch) permitted(title string) bool {
	if !b.progress.stepping.Load() {
		return true
	}
	answer, err := b.runner.Prompter.Ask(b.ctx, "Perform task: TASK: "+title+" (N)o/(y)es/(c)ontinue: ", false)
	if err != nil {
		b.abort(err)
	}
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "c", "continue":
		b.progress.stepping.Store(false)
		return true
	case "y", "yes":
		return true
	}
	return false
}

// firstTask returns the play's task that --start-at-task names, or nil.
func (r *run) firstTask(s *playScope) *playbook.Task {
	if r.options.StartAtTask == "" {
		return nil
	}
	for _, task := range s.listed() {
		for _, name := range []string{value.Str(task.Name), s.title(task, nil)} {
			if pyre.Fnmatch(r.options.StartAtTask, name) || name == r.options.StartAtTask {
				return task
			}
		}
	}
	return nil
}
