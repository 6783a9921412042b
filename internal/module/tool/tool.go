// Package tool runs the programs that manage packages and services, and finds
// the files that they keep.
package tool

import (
	"context"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// Host is a machine as one call sees it.
type Host struct {
	*module.Call
	// Root and Dir are those of resource.Host.
	Root, Dir string
}

// Define is module.Define for a function that works on a Host.
func Define[A, R any](root string, spec module.Spec, run func(context.Context, Host, *A) (R, error)) *module.Module {
	return module.Define(spec, func(ctx context.Context, call *module.Call, args *A) (R, error) {
		return run(ctx, Host{Call: call, Root: root}, args)
	})
}

// Resource returns the host as a resource takes it.
func (h Host) Resource() resource.Host {
	host := h.Host()
	host.Root, host.Dir = h.Root, h.Dir
	return host
}

// Has is that of resource.Host.
func (h Host) Has(program string) bool { return h.Resource().Has(program) }

// Command is that of resource.Host.
func (h Host) Command(argv ...string) (process.Command, error) { return h.Resource().Command(argv...) }

// Run is that of resource.Host.
func (h Host) Run(ctx context.Context, argv ...string) (process.Output, error) {
	return h.Resource().Run(ctx, argv...)
}

// Output is that of resource.Host.
func (h Host) Output(ctx context.Context, argv ...string) (string, error) {
	return h.Resource().Output(ctx, argv...)
}

// Feed is that of resource.Host.
func (h Host) Feed(ctx context.Context, input string, argv ...string) (string, error) {
	return h.Resource().Feed(ctx, input, argv...)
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
