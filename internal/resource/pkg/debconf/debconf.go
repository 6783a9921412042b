// Package debconf reads and sets the answers to the questions that Debian's packages ask.
package debconf

import (
	"context"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/apt"
)

// Answers returns a package's answers, without its passwords. It runs debconf-show, because the
// databases can be anywhere and debconf supplies defaults.
func Answers(ctx context.Context, h resource.Host, name string) (*value.Dict, error) {
	text, err := h.Output(ctx, "debconf-show", name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the answers for %s: %w", name, err)
	}
	answers := value.NewDict(0)
	for line := range strings.Lines(text) {
		if question, answer, ok := strings.Cut(line, ":"); ok {
			answers.Set(strings.Trim(question, "* "), strings.TrimSpace(answer))
		}
	}
	return answers, nil
}

// HasPassword reports whether a password is the answer to a question.
func HasPassword(h resource.Host, question, password string) bool {
	content, _ := os.ReadFile(h.Root + "/var/cache/debconf/passwords.dat") // what cannot be read counts as different
	for s := range apt.Stanzas(string(content)) {
		if s.Field("Name") == question {
			return s.Field("Value") == password
		}
	}
	return false
}

// Set stores lines of PACKAGE QUESTION TYPE ANSWER, unless this is a dry run.
func Set(ctx context.Context, h resource.Host, selections string, unseen bool) error {
	if h.Check {
		return nil
	}
	argv := resource.Argv{"debconf-set-selections"}
	argv.Flag(unseen, "-u")
	_, err := h.Feed(ctx, selections, argv...)
	return err
}
