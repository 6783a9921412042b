// Package runners holds the functions that the server answers itself: Salt's
// runners, and its wheel. Each sees the server only through its caller's actor.
package runners

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/operations"
)

// Family is the runners, or the wheel.
type Family struct {
	Registry func() *module.Registry
	// name is the prefix of a function's name in events, and tag the prefix of their tags.
	name, tag string
	permit    func(*operations.Actor, *job.Call) error
}

// Runners are the functions of salt-run.
var Runners = &Family{
	name: "runner", tag: "salt/run/",
	permit: func(actor *operations.Actor, call *job.Call) error { return actor.Permit(access.Runner, call) },
	Registry: sync.OnceValue(func() *module.Registry {
		return module.NewRegistry(slices.Concat(manage(), history(), []*module.Module{
			define("transport.stats", "Count the server's messages, bytes and reconnects since it started, and what waits in its queues.", nil,
				func(_ context.Context, actor *operations.Actor, _ *struct{}) (any, error) { return actor.Stats(), nil }),
			define("test.arg", "Return the arguments as they arrived.", []string{module.RestParam},
				func(_ context.Context, _ *operations.Actor, args *anyArgs) (any, error) { return args, nil }),
			define("event.send", "Raise an event on the server.", []string{"tag", "data"}, sendEvent),
		})...)
	}),
}

type anyArgs struct {
	Args   []any       `arg:"_args" json:"args" doc:"Any values."`
	Kwargs *value.Dict `arg:"*" json:"kwargs" doc:"Any named values."`
}

type eventArgs struct {
	Tag  string      `arg:"tag,required" doc:"The event's tag."`
	Data *value.Dict `arg:"data" doc:"Its fields."`
}

func sendEvent(ctx context.Context, actor *operations.Actor, args *eventArgs) (any, error) {
	data := value.NewDict(args.Data.Len() + 1)
	data.Update(args.Data)
	return true, actor.Publish(ctx, args.Tag, data)
}

// actorKey finds in a context the actor of whoever asked for the function.
type actorKey struct{}

func define[A any](name, summary string, positional []string, run func(context.Context, *operations.Actor, *A) (any, error)) *module.Module {
	return module.Define(module.Spec{Name: name, Summary: summary, Kind: module.SaltFunction, Positional: positional},
		func(ctx context.Context, _ *module.Call, args *A) (*module.Return, error) {
			v, err := run(ctx, ctx.Value(actorKey{}).(*operations.Actor), args)
			return &module.Return{Value: v}, err
		})
}

// Ran is a function that has been run.
type Ran struct {
	// Tag is the prefix of its events' tags.
	ID, Tag string
	// About is Salt's account of it, with its value under "return".
	About *value.Dict
}

// Run calls a function as an actor. A function that fails gives an error, and no Ran.
func (f *Family) Run(ctx context.Context, actor *operations.Actor, call *job.Call) (*Ran, error) {
	if err := f.permit(actor, call); err != nil {
		return nil, err
	}
	m := f.Registry().Find(call.Function)
	if m == nil {
		return nil, api.Errorf(api.NotFound, "'%.80s' is not available.", call.Function)
	}
	args, err := m.Bind(call.Positional(), call.Kwargs)
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "%v", err)
	}
	id, work := job.NewID(time.Now()), job.Work{Calls: []job.Call{*call}}
	about := value.DictOf("fun", f.name+"."+m.Name, "jid", id, "user", actor.User.Name, "fun_args", work.SaltArguments(false))
	if err := actor.Announce(ctx, f.tag+id+"/new", about.Clone()); api.CodeOf(err) == api.BadRequest {
		return nil, err
	}
	result, err := m.Run(context.WithValue(ctx, actorKey{}, actor), new(module.Call), args)
	returned := result.Get("return")
	if err != nil {
		returned = err.Error()
	}
	about.Update(value.DictOf("_stamp", api.Stamp(time.Now()), "return", returned, "success", err == nil))
	told := about.Clone()
	if m.Name != "test.arg" { // the rest only repeat what the history has, and for a large fleet that is much
		told.Set("return", "(not repeated in events)")
	}
	actor.Mention(f.tag+id+"/ret", told)
	if err != nil && api.CodeOf(err) == "" {
		err = api.Errorf(api.BadRequest, "%v", err)
	}
	if actor.Record(f.name, m.Name, err) != nil {
		return nil, err
	}
	return &Ran{ID: id, Tag: f.tag + id, About: about}, nil
}
