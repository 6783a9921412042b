package saltutil

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// editing keeps two jobs that append to one grain from losing an item.
var editing sync.Mutex

func grainWriters() []*module.Module {
	return []*module.Module{
		writing("grains.setval key val destructive", "Store a grain.", setval),
		writing("grains.setvals grains destructive", "Store several grains.", setvals),
		writing("grains.set key val force destructive delimiter", "Store a grain, which may be nested.", set),
		writing("grains.append key val convert delimiter", "Add to a grain that is a list.", appendItem),
		writing("grains.remove key val delimiter", "Take an item out of a grain that is a list.", removeItem),
		writing("dnsutil.serial zone update", "Return the serial number of a DNS zone, which is kept in a grain.", zoneSerial),
		writing("grains.delval key destructive force", "Set a grain to None.", func(d *draft, args *delvalArgs) (any, error) {
			return set(d, &setArgs{delvalArgs: *args})
		}),
		writing("grains.delkey key force", "Delete a grain.", func(d *draft, args *delkeyArgs) (any, error) {
			return set(d, &setArgs{delvalArgs: delvalArgs{*args, destructive{true}}})
		}),
	}
}

// draft is a change to the grains that has not been stored yet.
type draft struct {
	now, set *value.Dict
	drop     []string
}

func writing[A any](signature, summary string, edit func(*draft, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		return rewrite(ctx, call, func(d *draft) (any, error) { return edit(d, args) })
	})
}

// rewrite applies edit to the grains and stores the outcome. It is separate from writing, which is
// generic, so that it is compiled only once.
func rewrite(ctx context.Context, call *module.Call, edit func(*draft) (any, error)) (any, error) {
	if call.Agent == nil {
		return nil, module.ErrNoAgent
	}
	editing.Lock()
	defer editing.Unlock()
	d := &draft{now: call.Agent.Grains(), set: value.NewDict(1)}
	v, err := edit(d)
	switch {
	case err != nil || d.set.Len()+len(d.drop) == 0:
		return module.Changed(false, v), err
	case d.set.Has("id") && d.changes() || slices.Contains(d.drop, "id"):
		return nil, errors.New("the grain id is the name that the server knows this host by, and cannot be changed")
	case call.Check:
		return module.Changed(d.changes(), v), nil
	}
	if err := call.Agent.SetGrains(ctx, d.set, d.drop...); err != nil {
		return nil, err
	}
	for _, name := range d.drop {
		if call.Agent.Grains().Has(name) {
			call.Warn("the grain %s remains, because it is collected or is in the agent's configuration file", name)
		}
	}
	return module.Changed(d.changes(), v), nil
}

func (d *draft) changes() bool {
	for name, v := range d.set.Fields() {
		if old, found := d.now.Field(name); !found || value.Repr(old) != value.Repr(v) {
			return true
		}
	}
	return slices.ContainsFunc(d.drop, d.now.Has)
}

// put sets or deletes the nested value at keys, and returns the whole top-level grain under its name.
// A value on the path that is not a dict is replaced only with force.
func (d *draft) put(keys []string, v any, remove, force bool) (*value.Dict, error) {
	if len(keys) > value.MaxDepth/2 {
		return nil, fmt.Errorf("a key may have %d parts at most", value.MaxDepth/2)
	}
	top := d.now.Clone()
	holder := top
	for _, key := range keys[:len(keys)-1] {
		inner := holder.Dict(key)
		if old := holder.Get(key); inner == nil && old != nil && !force {
			return nil, fmt.Errorf("The key '%s' holds %s, which is not a dict. Use 'force=True' to overwrite.", key, value.Repr(old))
		}
		inner = inner.Clone()
		holder.Set(key, inner)
		holder = inner
	}
	if last := keys[len(keys)-1]; remove {
		holder.Delete(last)
	} else {
		holder.Set(last, v)
	}
	if grain, kept := top.Field(keys[0]); kept {
		d.set.Set(keys[0], grain)
	} else {
		d.drop = append(d.drop, keys[0])
	}
	return value.DictOf(keys[0], top.Get(keys[0])), nil
}

func (a *keyArgs) parts() []string { return strings.Split(a.Key, a.Delimiter) }

type destructive struct {
	Destructive bool `arg:"destructive" doc:"Delete a grain whose value is None."`
}

type setvalArgs struct {
	Key string `arg:"key,required" doc:"The grain's name."`
	Val any    `arg:"val" doc:"The value."`
	destructive
}

func setval(d *draft, args *setvalArgs) (any, error) {
	return setvals(d, &setvalsArgs{value.DictOf(args.Key, args.Val), args.destructive})
}

type setvalsArgs struct {
	Grains *value.Dict `arg:"grains,required" doc:"The values, by name."`
	destructive
}

func setvals(d *draft, args *setvalsArgs) (any, error) {
	for name, v := range args.Grains.Fields() {
		if v == nil && args.Destructive {
			d.drop = append(d.drop, name)
		} else {
			d.set.Set(name, v)
		}
	}
	return args.Grains, nil
}

type delkeyArgs struct {
	keyArgs
	Force bool `arg:"force" doc:"Replace a list or dict, or replace a plain value with one."`
}

type delvalArgs struct {
	delkeyArgs
	destructive
}

type setArgs struct {
	delvalArgs
	Val any `arg:"val" doc:"The value."`
}

func isContainer(v any) bool {
	_, isList := value.Items(v)
	_, isDict := v.(*value.Dict)
	return isList || isDict
}

func set(d *draft, args *setArgs) (any, error) {
	report := func(comment string, changes *value.Dict, ok bool) *value.Dict {
		return value.DictOf("comment", comment, "changes", changes.Clone(), "result", ok)
	}
	old, found := nested.Descend(d.now, args.parts())
	remove := args.Val == nil && args.Destructive
	var changes *value.Dict
	var err error
	switch {
	case remove && !found:
		return report("Grain is not set", nil, true), nil
	case !remove && found && value.Repr(old) == value.Repr(args.Val):
		return report("Grain is already set", nil, true), nil
	case isContainer(old) && !args.Force:
		err = fmt.Errorf("The key '%s' exists but is a dict or a list. Use 'force=True' to overwrite.", args.Key)
	case old != nil && isContainer(args.Val) && !args.Force:
		err = fmt.Errorf("The key '%s' exists and the given value is a dict or a list. Use 'force=True' to overwrite.", args.Key)
	default:
		changes, err = d.put(args.parts(), args.Val, remove, args.Force)
	}
	if err != nil {
		return report(err.Error(), nil, false), err
	}
	return report("", changes, true), nil
}

type listArgs struct {
	keyArgs
	Val any `arg:"val,required" doc:"The item."`
}

// items returns a copy of the list that the key leads to. With convert, a plain value is a list of one.
func (a *listArgs) items(d *draft, convert bool) ([]any, error) {
	old, _ := nested.Descend(d.now, a.parts())
	items, isList := value.Items(old)
	switch {
	case isList || old == nil:
		return slices.Clone(items), nil
	case convert:
		return []any{old}, nil
	}
	return nil, fmt.Errorf("The key %s is not a valid list", a.Key)
}

func (a *listArgs) isVal(item any) bool { return value.Equal(item, a.Val) }

type appendArgs struct {
	listArgs
	Convert bool `arg:"convert" doc:"Make a list of a grain that is not one."`
}

func appendItem(d *draft, args *appendArgs) (any, error) {
	items, err := args.items(d, args.Convert)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(items, args.isVal) {
		return fmt.Sprintf("The val %s was already in the list %s", value.Str(args.Val), args.Key), nil
	}
	more, isList := value.Items(args.Val)
	if !isList {
		more = []any{args.Val}
	}
	return d.put(args.parts(), value.NewList(append(items, more...)...), false, false)
}

func removeItem(d *draft, args *listArgs) (any, error) {
	items, err := args.items(d, false)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(items, args.isVal)
	if at < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", value.Str(args.Val), args.Key), nil
	}
	return d.put(args.parts(), value.NewList(slices.Delete(items, at, at+1)...), false, false)
}
