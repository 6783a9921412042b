// Package module is the frame for the work that is done on a host. A module is
// one function and one struct of arguments; the struct gives its validation and
// its documentation. The modules themselves live in the folders below.
package module

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
)

const (
	// RawParams is the argument that holds a task's free-form text.
	RawParams = "_raw_params"
	// RestParam, last in Spec.Positional, receives the remaining words as a list.
	RestParam = "_args"
)

// Module is a named piece of work.
type Module struct {
	Spec
	// Params lists the arguments it takes.
	Params func() schema.Params

	argsType reflect.Type
	run      func(context.Context, *Call, *value.Dict) (any, error)
	// finish, if set, shapes what the function has returned.
	finish func(any, error) any
}

// Define makes a module of a function. A is a struct whose fields are tagged as
// schema.Param describes. The result is a struct that embeds Result, or a *value.Dict;
// it is converted by value.From, and kept beside the message if there is an error.
//
// The one function serves check mode too: it works out what would change, and
// stops there if call.Check is set.
func Define[A, R any](spec Spec, run func(context.Context, *Call, *A) (R, error)) *Module {
	return define(spec, run)
}

// DefineOn is Define for a module that needs only a resource.Host. See Call.HostAt for root.
func DefineOn[A, R any](root string, spec Spec, run func(context.Context, resource.Host, *A) (R, error)) *Module {
	return Define(spec, func(ctx context.Context, call *Call, args *A) (R, error) { return run(ctx, call.HostAt(root), args) })
}

// DefineWithCall is DefineOn for a module that needs its call too, as for a diff.
func DefineWithCall[A, R any](root string, spec Spec, run func(context.Context, *Call, resource.Host, *A) (R, error)) *Module {
	return Define(spec, func(ctx context.Context, call *Call, args *A) (R, error) {
		return run(ctx, call, call.HostAt(root), args)
	})
}

// define uses reflection, because generic code would be compiled once for each of hundreds of modules
// and so enlarge the program that is sent to every host.
func define(spec Spec, function any) *Module {
	run := reflect.ValueOf(function)
	argsType := run.Type().In(2).Elem()
	m := &Module{Spec: spec, argsType: argsType, Params: sync.OnceValue(func() schema.Params { return schema.Of(argsType) })}
	m.run = func(ctx context.Context, call *Call, given *value.Dict) (any, error) {
		args := reflect.New(argsType)
		expand := call.ExpandPath
		if m.Kind != AnsibleModule { // Salt leaves $NAME in a path as it is
			expand = call.ExpandHome
		}
		if err := m.Decode(given, args.Interface(), expand); err != nil {
			return nil, err
		}
		if call.Check && m.NoCheckMode {
			return Result{Skipped: true, Msg: fmt.Sprintf("remote module (%s) does not support check mode", m.Name)}, nil
		}
		out := run.Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(call), args})
		err, _ := out[1].Interface().(error)
		if m.finish != nil {
			return m.finish(out[0].Interface(), err), err
		}
		return out[0].Interface(), err
	}
	return m
}

// Describe makes a module that has arguments and documentation but no work of
// its own on the host.
func Describe[A any](spec Spec) *Module {
	return &Module{Spec: spec, Params: sync.OnceValue(func() schema.Params { return schema.Of(reflect.TypeFor[A]()) })}
}

// Run runs the module. The result is never nil; beside an error it has
// "failed" and "msg" set.
func (m *Module) Run(ctx context.Context, call *Call, args *value.Dict) (*value.Dict, error) {
	call.given = args
	typed, err := m.run(ctx, call, args)
	result := Outcome(typed, err)
	if len(call.warnings) > 0 {
		result.Set("warnings", value.Strings(call.warnings))
	}
	return result, err
}
