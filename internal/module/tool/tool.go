// Package tool runs the programs that manage packages and services, and finds
// the files that they keep.
package tool

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

// Host is a machine as one call sees it.
type Host struct {
	*module.Call
	// Root comes before the path of each system file. It is empty but in tests.
	Root string
	// Dir is the folder that programs start in.
	Dir string
}

// Define is module.Define for a function that works on a Host.
func Define[A, R any](root string, spec module.Spec, run func(context.Context, Host, *A) (R, error)) *module.Module {
	return module.Define(spec, func(ctx context.Context, call *module.Call, args *A) (R, error) {
		return run(ctx, Host{Call: call, Root: root}, args)
	})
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

// Transcript is the part of a result that tells of a program that was run.
type Transcript struct {
	RC     int    `json:"rc,omitempty"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// Transcribe returns an output's Transcript.
func Transcribe(output process.Output) *Transcript {
	return &Transcript{output.ExitCode, output.Stdout, output.Stderr}
}

// Argv is a command line that is being built.
type Argv []string

// Flag adds some words if given is true. It and Option have a hundred callers,
// and inlining them would only swell the program that every host is sent.
//
//go:noinline
func (a *Argv) Flag(given bool, flags ...string) {
	if given {
		*a = append(*a, flags...)
	}
}

// Option adds prefix+text, as one word, for each text that is not empty.
//
//go:noinline
func (a *Argv) Option(prefix string, texts ...string) {
	for _, text := range texts {
		a.Flag(text != "", prefix+text)
	}
}

// CheckNames refuses a name that a program might take for an option.
func CheckNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("%q is not a valid name: it begins with a dash", name)
		}
	}
	return nil
}

// Names returns a list of names without blank ones and stray spaces.
func Names(given []string) (names []string) {
	for _, name := range given {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// SplitNames is Names for texts that may each hold several, with commas between.
func SplitNames(lists ...string) []string { return Names(strings.Split(strings.Join(lists, ","), ",")) }

// Sleep waits, or returns the reason why ctx ended first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
