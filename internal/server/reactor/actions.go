package reactor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/server/playbooks"
	"example.com/drover/internal/server/runners"
)

// reaction is one entry of a file, as rendered for an event.
type reaction struct {
	rule                 *Rule
	event                *api.Event
	name, kind, function string
	settings             *value.Dict
}

func (rule *Rule) render(ctx context.Context, e *api.Event) (reactions []*reaction, err error) {
	entries, err := rule.compiler.React(ctx, rule.env, rule.name, e.Tag, e.Data)
	for name, entry := range entries.Fields() {
		byAction, _ := entry.(*value.Dict)
		if byAction.Len() != 1 {
			return nil, fmt.Errorf("%s must have one action, such as local.cmd.run", name)
		}
		for action, listed := range byAction.Fields() {
			r := &reaction{rule: rule, event: e, name: name}
			r.kind, r.function, _ = strings.Cut(action, ".")
			if r.kind == "cmd" { // its name in earlier releases of Salt
				r.kind = "local"
			}
			r.settings = merge(listed)
			if r.settings == nil {
				return nil, fmt.Errorf("%s: %s must have a list of `key: value`", name, action)
			}
			reactions = append(reactions, r)
		}
	}
	return reactions, err
}

// merge makes one dict of Salt's list of them. It is nil for anything else.
func merge(listed any) *value.Dict {
	merged := value.NewDict(0)
	items, isList := value.Items(listed)
	if !isList && listed != nil {
		items = []any{listed}
	}
	for _, item := range items {
		part, isDict := item.(*value.Dict)
		if !isDict {
			return nil
		}
		merged.Update(part)
	}
	return merged
}

func decode[T any](r *reaction, settings *value.Dict) (*T, error) {
	v := new(T)
	return v, schema.Decode(r.name, settings, v)
}

type targetSettings struct {
	Target any    `arg:"tgt,required"`
	Match  string `arg:"tgt_type" alias:"expr_form"`
}

func (t *targetSettings) target() job.Target { return args.Target(t.Target, t.Match) }

type jobSettings struct {
	targetSettings
	Arg       []any       `arg:"arg"`
	Args      any         `arg:"args"`
	Kwarg     *value.Dict `arg:"kwarg"`
	Returners []string    `arg:"ret"`
	Batch     string      `arg:"batch"`
	Timeout   float64     `arg:"timeout"`
}

func (r *Reactor) startJob(ctx context.Context, reaction *reaction) error {
	settings, err := decode[jobSettings](reaction, reaction.settings)
	named := merge(settings.Args)
	if err != nil || named == nil {
		return cmp.Or(err, fmt.Errorf("%s: args must be a list of `key: value`", reaction.name))
	}
	named.Update(settings.Kwarg)
	e := reaction.event
	digest := trust.Digest(fmt.Sprint(e.Cursor, e.Data.Get("_stamp"), reaction.rule.tag, reaction.rule.written, "\x00", reaction.name))
	request := &job.Request{
		ID:     fmt.Sprintf("reaction%d-%.20s", depthOf(e)+1, digest),
		Target: settings.target(), Batch: settings.Batch, Timeout: job.Seconds(settings.Timeout),
		Metadata: value.DictOf("reaction", reaction.name, "tag", e.Tag),
		Work:     job.Work{Calls: []job.Call{args.NewCall(reaction.function, settings.Arg, named)}, Returners: settings.Returners},
	}
	r.Fleet.AwaitReturn(ctx, request.Target)
	if ctx.Err() != nil {
		return nil // the next term sees the event again
	}
	_, err = r.Jobs.Start(ctx, User, request)
	if api.CodeOf(err) == api.DuplicateJob {
		return nil
	}
	return err
}

type playSettings struct {
	targetSettings
	Playbook string `arg:"playbook,required"`
	Env      string `arg:"saltenv"`
	Check    bool   `arg:"check" alias:"test"`
}

type keySettings struct {
	Match string `arg:"match,required"`
}

func (r *Reactor) perform(ctx context.Context, reaction *reaction) error {
	named := reaction.settings.Clone()
	nested, _ := named.Delete("args")
	named.Update(merge(nested))
	switch action := api.KeyAction(strings.TrimPrefix(reaction.function, "key.")); {
	case reaction.kind == "runner":
		_, err := runners.Runners.Run(ctx, r.Actor, &job.Call{Function: reaction.function, Kwargs: named})
		return err
	case reaction.kind == "play":
		settings, err := decode[playSettings](reaction, named)
		if err != nil {
			return err
		}
		return r.Plays.Begin(&playbooks.Play{
			User: User, Playbook: settings.Playbook, Env: settings.Env, Target: settings.target(), Check: settings.Check,
			Event: value.DictOf("tag", reaction.event.Tag, "data", reaction.event.Data),
		})
	case reaction.kind == "wheel" && slices.Contains([]api.KeyAction{api.Accept, api.Reject, api.Delete}, action):
		settings, err := decode[keySettings](reaction, named)
		if err != nil {
			return err
		}
		// One id and no glob, since a host chooses what its events say.
		keys := slices.DeleteFunc(r.Fleet.Keys(), func(k api.Key) bool { return k.ID != settings.Match || action != api.Delete && k.State != link.Pending })
		if len(keys) == 0 {
			r.Log.Info("a reaction has no key to decide on", "file", reaction.rule.written, "tag", reaction.event.Tag, "match", settings.Match)
		}
		return r.Actor.ChangeKeys(ctx, &api.KeyChange{Action: action, Keys: keys})
	}
	return fmt.Errorf("%s: the action must be local.FUNCTION, runner.FUNCTION, wheel.key.accept, .reject or .delete, or play", reaction.name)
}
