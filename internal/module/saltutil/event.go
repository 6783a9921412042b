package saltutil

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func eventFunctions() []*module.Module {
	return []*module.Module{
		function("event.send tag data preload with_env with_grains with_pillar", "Send an event to the server.", send),
		function("event.fire_master data tag preload", "Send an event to the server, with its data first.", fire),
		function("event.fire data tag", "Fire an event on the host's own bus, and not on the server's.", fireLocally),
	}
}

type localArgs struct {
	Tag  string      `arg:"tag,required" doc:"The event's tag, such as pillar_refresh."`
	Data *value.Dict `arg:"data" doc:"The event's data."`
}

func fireLocally(ctx context.Context, call *module.Call, args *localArgs) (any, error) {
	bus, hasBus := call.Agent.(interface {
		FireEvent(ctx context.Context, tag string, data *value.Dict) error
	})
	if !hasBus {
		return nil, module.ErrNoAgent
	}
	if call.Check {
		return module.Skipped("check mode fires no event"), nil
	}
	return true, bus.FireEvent(ctx, args.Tag, args.Data)
}

type eventArgs struct {
	Tag     string      `arg:"tag,required" doc:"The event's tag, such as myco/deploy/done."`
	Data    *value.Dict `arg:"data" doc:"The event's data."`
	Preload *value.Dict `arg:"preload" doc:"Not supported: only the server writes the fields around data."`
}

func fire(ctx context.Context, call *module.Call, args *eventArgs) (any, error) {
	if args.Preload.Len() > 0 {
		return nil, errors.New("preload is not supported: put those fields in data")
	}
	if call.Check {
		return module.Skipped("check mode sends no event"), nil
	}
	return true, call.Agent.SendEvent(ctx, args.Tag, args.Data.Clone())
}

type sendArgs struct {
	eventArgs
	WithEnv    any         `arg:"with_env" doc:"Add the environment variables as environ: true, or a list of names."`
	WithGrains any         `arg:"with_grains" doc:"Add the grains as grains: true, or a list of names."`
	WithPillar bool        `arg:"with_pillar" doc:"Not supported: events are stored, and the pillar never is."`
	More       *value.Dict `arg:"*" doc:"More fields of the data."`
}

func send(ctx context.Context, call *module.Call, args *sendArgs) (any, error) {
	if args.WithPillar {
		return nil, errors.New("with_pillar is not supported, because events are stored and the pillar may hold secrets: put what is needed in data")
	}
	environ := value.NewDict(len(call.Env))
	for _, entry := range call.Env {
		name, text, _ := strings.Cut(entry, "=")
		environ.Set(name, text)
	}
	data := value.NewDict(0)
	if err := errors.Join(include(data, "environ", environ, args.WithEnv), include(data, "grains", call.Agent.Grains(), args.WithGrains)); err != nil {
		return nil, err
	}
	data.Update(args.More)
	data.Update(args.Data)
	args.Data = data
	return fire(ctx, call, &args.eventArgs)
}

// include puts all of source under key if wanted is true, or the names that it lists.
func include(data *value.Dict, key string, source *value.Dict, wanted any) error {
	names, isList := value.Items(wanted)
	if isList {
		some := value.NewDict(len(names))
		for _, name := range names {
			if v, found := source.Field(value.Str(name)); found {
				some.Set(value.Str(name), v)
			}
		}
		data.Set(key, some)
		return nil
	}
	if wanted == nil {
		return nil
	}
	all, err := value.ToBool(wanted)
	if err != nil {
		return fmt.Errorf("to add %s, give true or a list of names, not %s", key, value.Repr(wanted))
	}
	if all {
		data.Set(key, source)
	}
	return nil
}
