package module

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Function makes one of Salt's functions. The signature is its name, then the
// parameters that may be given without one. run returns the bare value, or a
// *Return if there is more to say.
func Function[A any](signature, summary string, run func(context.Context, *Call, *A) (any, error)) *Module {
	return function(signature, summary, run)
}

// FunctionSpec describes one of Salt's functions. See Function for the signature.
func FunctionSpec(signature, summary string) Spec {
	names := strings.Fields(signature)
	return Spec{Name: names[0], Summary: summary, Kind: SaltFunction, Positional: names[1:], Effect: Acts}
}

func function(signature, summary string, run any) *Module {
	m := define(FunctionSpec(signature, summary), run)
	m.finish = func(v any, err error) any {
		returned, isWhole := v.(*Return)
		switch {
		case isWhole:
		case err == nil:
			returned = &Return{Value: v}
		default:
			returned = &Return{}
		}
		if err != nil && returned.Retcode == 0 {
			returned.Retcode = 1
		}
		return returned
	}
	return m
}

// Changed returns a function's value, and says whether the host was changed.
func Changed(changed bool, v any) *Return { return &Return{Result: Result{Changed: changed}, Value: v} }

// Skipped is what a function returns if it did not run.
func Skipped(why string) *Return { return &Return{Result: Result{Skipped: true, Msg: why}} }

// Change calls do unless this is a dry run, and returns v as the value of a
// function that changed the host.
func (c *Call) Change(v any, do func() error) (any, error) {
	if !c.Check {
		if err := do(); err != nil {
			return nil, err
		}
	}
	return Changed(true, v), nil
}

// Invoke runs another of Salt's functions as part of this call: as the same user, and in check mode if
// this call is. Its warnings are added to this call's.
func (c *Call) Invoke(ctx context.Context, function string, positional []any, named *value.Dict) (*Return, error) {
	m := c.Modules.Find(function)
	if !m.IsFunction() {
		return nil, fmt.Errorf("'%s' is not available.", function)
	}
	args, err := m.BindCall(positional, named)
	if err != nil {
		return nil, err
	}
	inner := *c
	inner.given, inner.Invoked = args, true
	typed, err := m.run(ctx, &inner, args)
	c.warnings = inner.warnings
	if result, isSkipped := typed.(Result); isSkipped {
		return &Return{Result: result}, err
	}
	returned, _ := typed.(*Return)
	return returned, err
}

// ErrExitCode is the error of a function whose command did not exit with 0. The function's value is still valid.
var ErrExitCode = errors.New("non-zero return code")

// Value is Invoke for templates. It returns the bare value as plain data, and an error only if there is no value.
func (c *Call) Value(ctx context.Context, function string, positional []any, named *value.Dict) (any, error) {
	returned, err := c.Invoke(ctx, function, positional, named)
	if returned == nil || err != nil && !errors.Is(err, ErrExitCode) {
		return nil, err
	}
	return value.From(returned.Value), nil
}

// Fork returns a copy of the call with no warnings, for work that runs concurrently or reports its own.
func (c *Call) Fork() *Call {
	forked := *c
	forked.warnings = nil
	return &forked
}

// Given reports whether the call has the argument, even as None.
func (c *Call) Given(name string) bool { return c.given.Has(name) }

// GivenNone reports whether the call has the argument as None.
func (c *Call) GivenNone(name string) bool { return c.Given(name) && c.given.Get(name) == nil }

// OpenSource reads salt://PATH from file_roots, or one of the host's own files.
// A ?saltenv= at the end of the address overrides env.
func (c *Call) OpenSource(ctx context.Context, address, env string) (io.ReadCloser, error) {
	path, isServed := strings.CutPrefix(address, "salt://")
	if !isServed {
		path = strings.TrimPrefix(address, "file://")
		if !strings.HasPrefix(path, "/") {
			return nil, fmt.Errorf("%q is neither a salt:// address nor an absolute path", address)
		}
		return os.Open(path)
	}
	if c.Agent == nil {
		return nil, ErrNoAgent
	}
	if bare, named, found := strings.Cut(path, "?saltenv="); found {
		path, env = bare, named
	}
	if env == "" && c.State != nil {
		env = c.State.Env
	}
	content, err := c.Agent.Roots().Open(ctx, env, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not in file_roots: %w", address, fs.ErrNotExist)
	}
	return content, err
}
