package resource

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/sys/process"
)

// Host is a machine as one call sees it. Many calls share one process, so a
// resource never changes the working folder, environment or umask.
type Host struct {
	// Check is set in a dry run.
	Check bool
	Env   process.Environment
	// Warn tells the operator of something that does not fail the call.
	Warn func(format string, args ...any)
	// Root is prefixed to the path of each system file. Only tests set it.
	Root string
	// Dir is the folder that programs start in.
	Dir string
}

// FindTool returns the path of a system program, looking in the sbin folders too.
func (h Host) FindTool(name string) (string, error) {
	path, err := h.Env.LookPath(name, "/sbin", "/usr/sbin", "/usr/local/sbin")
	if err != nil {
		return "", fmt.Errorf("Failed to find required executable %q: install it, or add its folder to PATH with `environment`", name)
	}
	return path, nil
}

// Has reports whether a program is installed.
func (h Host) Has(program string) bool {
	_, err := h.FindTool(program)
	return err == nil
}

// Command prepares a program to run with messages in English, so that they can
// be parsed. The locale keeps UTF-8, which packages' scripts inherit.
func (h Host) Command(argv ...string) (process.Command, error) {
	path, err := h.FindTool(argv[0])
	return process.Command{Argv: argv, Path: path, Dir: h.Dir, Env: h.Env.With("LC_ALL=C.UTF-8", "LANGUAGE=C")}, err
}

// Run runs a program. An exit code other than 0 is not an error.
func (h Host) Run(ctx context.Context, argv ...string) (process.Output, error) {
	command, err := h.Command(argv...)
	if err != nil {
		return process.Output{}, err
	}
	return process.Run(ctx, command)
}

// Output returns what a program printed, or an error if it did not exit with 0.
func (h Host) Output(ctx context.Context, argv ...string) (string, error) {
	return h.Feed(ctx, "", argv...)
}

// Feed is Output for a program that reads its input.
func (h Host) Feed(ctx context.Context, input string, argv ...string) (string, error) {
	command, err := h.Command(argv...)
	if err != nil {
		return "", err
	}
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	output, err := process.Run(ctx, command)
	return output.Stdout, cmp.Or(err, Failure(argv, output))
}

// Failure returns an error if a program did not exit with 0.
func Failure(argv []string, output process.Output) error {
	if output.ExitCode == 0 {
		return nil
	}
	return fmt.Errorf("'%s' failed: %s", words.Join(argv), cmp.Or(output.Stderr, output.Stdout, fmt.Sprintf("exit code %d", output.ExitCode)))
}
