// Package slsutil holds the functions that exist for Salt's templates: they merge, match, encode, draw numbers and log.
package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// Modules returns the package's functions.
func Modules() []*module.Module {
	ofAgent := slices.Concat(mergeFunctions(), renderFunctions(), treeFunctions(), matchFunctions(), logFunctions(), randomFunctions())
	return slices.Concat(module.ForAgent(module.AboutAgent, ofAgent), existenceFunctions(), hashFunctions(), environFunctions())
}

// pure makes a function that needs nothing but its arguments.
func pure[A any](signature, summary string, run func(*A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(_ context.Context, _ *module.Call, args *A) (any, error) { return run(args) })
}

// hosted makes a function that needs an agent, and its state system.
func hosted[A any](signature, summary string, run func(context.Context, *module.Call, *A) (any, error)) *module.Module {
	m := module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		switch {
		case call.Agent == nil:
			return nil, module.ErrNoAgent
		case call.StateSystem == nil:
			return nil, module.ErrNoStateSystem
		}
		return run(ctx, call, args)
	})
	m.NeedsRoots = true
	return m
}

// private keeps a function's result out of the job history.
func private(m *module.Module) *module.Module {
	m.Private = true
	return m
}

// fallback is the argument `default`, which is empty text unless it is given.
type fallback struct {
	Default any `arg:"default" doc:"What a missing key gives; empty text by default."`
}

func (f fallback) value(call *module.Call) any {
	if call.Given("default") {
		return f.Default
	}
	return ""
}

// maxFile bounds a file that is read whole, in bytes.
const maxFile = 64 << 20

func readBytes(ctx context.Context, call *module.Call, address, env string) ([]byte, error) {
	file, err := call.OpenSource(ctx, address, env)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(content) > maxFile {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", address, maxFile>>20)
	}
	return content, errors.Join(err, file.Close())
}

func readText(ctx context.Context, call *module.Call, address, env string) (string, error) {
	content, err := readBytes(ctx, call, address, env)
	return textfile.Decode(content), err
}

type logArgs struct {
	Message any `arg:"message" doc:"What to write."`
}

func logFunctions() (all []*module.Module) {
	for name, level := range module.LogLevels {
		write := func(ctx context.Context, call *module.Call, args *logArgs) (any, error) {
			call.Agent.Logger().Log(ctx, level, value.Str(args.Message))
			return true, nil
		}
		all = append(all, hosted(name+" message", "Write to the agent's log, or to the standard error of salt-call.", write))
	}
	return all
}
