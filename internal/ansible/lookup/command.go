package lookup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
	"unicode"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// pipeGrace is how long a finished command's children may hold its output open.
const pipeGrace = 10 * time.Second

var errTooLong = fmt.Errorf("there is more than the limit of %d MiB to read", jinja.MaxOutput>>20)

func pipe(c *call) ([]any, error) {
	return c.eachText(func(command string) ([]any, error) {
		output, err := c.shell(command)
		return []any{strings.TrimRightFunc(output, unicode.IsSpace)}, err
	})
}

func lines(c *call) ([]any, error) {
	return c.eachText(func(command string) ([]any, error) {
		output, err := c.shell(command)
		return value.Strings(value.SplitLines(output)).Items, err
	})
}

func (c *call) shell(command string) (string, error) {
	var output boundedText
	cmd := exec.CommandContext(c.Scope.Context(), "/bin/sh", "-c", command)
	cmd.Dir = playbookDir(c.Scope)
	cmd.Stdout = &output
	cmd.Stderr = os.Stderr
	cmd.WaitDelay = pipeGrace
	err := cmd.Run()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case output.overflowed:
		return "", errTooLong
	case c.Scope.Context().Err() != nil:
		return "", c.Scope.Context().Err()
	case exited:
		return "", fmt.Errorf("lookup_plugin.%s(%s) returned %d", Canonical(c.name), command, exit.ExitCode())
	}
	return output.text.String(), err
}

type boundedText struct {
	text       strings.Builder
	overflowed bool
}

func (b *boundedText) Write(data []byte) (int, error) {
	b.overflowed = b.text.Len()+len(data) > jinja.MaxOutput
	if b.overflowed {
		return 0, errTooLong
	}
	return b.text.Write(data)
}
