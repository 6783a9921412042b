package fileargs

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

// InvalidError means that the validate command rejected the new content.
type InvalidError struct{ process.Output }

func (e *InvalidError) Error() string {
	return fmt.Sprintf("failed to validate: rc:%d error:%s", e.ExitCode, e.Stderr)
}

// Validator returns a function that runs the command in a validate argument, or nil if the command is empty.
func Validator(call *module.Call, command string) managed.Validator {
	if command == "" {
		return nil
	}
	return func(ctx context.Context, path string) error { return validate(ctx, call, command, path) }
}

// validate runs command on the file at path. The command is split before the
// path goes in, and the path is absolute, so it is one word and never an option.
func validate(ctx context.Context, call *module.Call, command, path string) error {
	if !strings.Contains(command, "%s") {
		return fmt.Errorf("validate must contain %%s: %s", command)
	}
	argv, err := words.Split(command)
	if err != nil {
		return fmt.Errorf("cannot split validate into words: %w", err)
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	fill := strings.NewReplacer("%%", "%", "%s", path)
	for i, word := range argv {
		argv[i] = fill.Replace(call.ExpandPath(word))
	}
	output, err := process.Run(ctx, process.Command{Argv: argv, Env: call.Env})
	if err != nil {
		return fmt.Errorf("failed to validate: %w", managed.Failure("run", argv[0], err))
	}
	if output.ExitCode != 0 {
		return &InvalidError{output}
	}
	return nil
}
