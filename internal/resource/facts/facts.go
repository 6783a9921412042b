// Package facts finds out what a host says of itself, under the names and in
// the shapes that Ansible's setup module gives.
//
// It runs at the start of every play, so it reads the kernel's files and starts
// a program only where nothing else has the answer.
package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// grace is how long after its timeout a probe may still return partial results.
const grace = 250 * time.Millisecond

// Options chooses what to gather.
type Options struct {
	// Subset is Ansible's gather_subset; empty means all.
	Subset []string
	// Filter keeps the facts that match any of its globs; empty keeps all.
	Filter []string
	// FactPath is the folder of the host's own *.fact files.
	FactPath string
	// Python is the interpreter that the Python facts describe, as a path or a
	// command line; empty means the first that is found.
	Python string
	// Timeout bounds each probe; 0 is no limit.
	Timeout time.Duration
	// Env is the caller's environment; nil means this process's.
	Env process.Environment
}

// Gather returns the facts by their full names, such as ansible_hostname.
// A probe that hangs is left behind and named in a warning.
func Gather(ctx context.Context, options Options) (facts *value.Dict, warnings []string, err error) {
	if len(options.Subset) == 0 {
		options.Subset = []string{"all"}
	}
	probes, err := chooseProbes(options.Subset)
	if err != nil {
		return nil, nil, err
	}
	all, warnings := runProbes(ctx, newHost("", options), probes)
	if ctx.Err() != nil {
		return nil, warnings, context.Cause(ctx)
	}
	all.Set("gather_subset", value.Strings(options.Subset))
	all.Set("module_setup", true)
	return filtered(all, options.Filter), warnings, nil
}

// probe finds some related facts. What it cannot find it leaves out.
type probe struct {
	name string
	run  func(context.Context, *host, *findings)
}

// findings belong to one probe until it returns.
type findings struct {
	facts    *value.Dict
	warnings []string
}

// set records the fact ansible_NAME.
func (f *findings) set(name string, v any) {
	f.facts.Set("ansible_"+strings.ReplaceAll(name, "-", "_"), value.From(v))
}

func (f *findings) warnf(format string, args ...any) {
	f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
}

func runProbes(ctx context.Context, h *host, probes []probe) (facts *value.Dict, warnings []string) {
	working, waiting := ctx, ctx
	if h.Timeout > 0 {
		var stopWorking, stopWaiting context.CancelFunc
		working, stopWorking = context.WithTimeoutCause(ctx, h.Timeout, errTimeout)
		defer stopWorking()
		waiting, stopWaiting = context.WithTimeout(ctx, h.Timeout+grace)
		defer stopWaiting()
	}
	results := concurrently(waiting, probes, func(p probe) *findings { return p.safely(working, h) })
	facts = value.NewDict(128)
	for i, found := range results {
		if found == nil {
			warnings = append(warnings, fmt.Sprintf("the %s probe gave no answer in %v (gather_timeout), so its facts are missing", probes[i].name, h.Timeout))
			continue
		}
		facts.Update(found.facts)
		warnings = append(warnings, found.warnings...)
	}
	return facts, warnings
}

var errTimeout = errors.New("no answer within gather_timeout")

// safely runs a probe, and turns a panic into a warning, so that one odd file cannot crash the agent.
func (p probe) safely(ctx context.Context, h *host) (found *findings) {
	found = &findings{facts: value.NewDict(0)}
	defer func() {
		if fault := recover(); fault != nil {
			found.warnf("the %s probe failed: %v", p.name, fault)
		}
	}()
	p.run(ctx, h, found)
	return found
}

// concurrently gives each item's result, or nil if ctx ended first. A system
// call cannot be interrupted, so what is still working then is abandoned.
func concurrently[T, R any](ctx context.Context, items []T, work func(T) *R) []*R {
	type done struct {
		index  int
		result *R
	}
	finished := make(chan done, len(items))
	for i, item := range items {
		go func() { finished <- done{i, work(item)} }()
	}
	results := make([]*R, len(items))
	for range items {
		select {
		case d := <-finished:
			results[d.index] = d.result
		case <-ctx.Done():
			return results
		}
	}
	return results
}

func filtered(all *value.Dict, globs []string) *value.Dict {
	if len(globs) == 0 || slices.Contains(globs, "") {
		return all
	}
	kept := value.NewDict(0)
	for name, v := range all.Fields() {
		if slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, name) || pyre.Fnmatch("ansible_"+glob, name) }) {
			kept.Set(name, v)
		}
	}
	return kept
}
