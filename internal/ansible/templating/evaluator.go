package templating

import (
	"context"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Omit is what Resolve returns for a value that is wholly `omit`. Compare with ==.
var Omit any = jinja.Omit

// IsUndefined reports whether err comes from using something that is undefined.
func IsUndefined(err error) bool { return jinja.IsUndefined(err) }

// Evaluator evaluates against one set of variables. It belongs to one
// goroutine, and remembers the variables it has resolved: make a new one when
// they change.
type Evaluator struct {
	engine *Engine
	scope  *jinja.Scope
}

// For returns an evaluator over vars, whose values may hold a value.Deferred at
// any depth. vars may be nil.
func (e *Engine) For(ctx context.Context, vars value.Mapping) *Evaluator {
	if vars == nil {
		vars = Vars(nil)
	}
	return &Evaluator{e, e.env.NewScope(ctx, vars)}
}

// Vars returns the entries of d as variables.
func Vars(d *value.Dict) value.Mapping { return dictVars{d} }

type dictVars struct{ entries *value.Dict }

func (d dictVars) Lookup(name string) (any, bool, error) {
	v, found := d.entries.Field(name)
	return v, found, nil
}

func (d dictVars) Names() []string {
	names := make([]string, 0, d.entries.Len())
	for name := range d.entries.Fields() {
		names = append(names, name)
	}
	return names
}

func final(v any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return jinja.Sealed(v)
}

// Resolve evaluates everything in v. The result holds no Deferred, Undefined,
// Mapping or Tuple, and no entry or item that is omit; it may share containers
// with v and with variables. If v is a dict, its own keys may be templates, as
// those of set_fact are. Deeper keys stay as written, as in Ansible.
func (ev *Evaluator) Resolve(v any) (any, error) {
	if d, ok := v.(*value.Dict); ok && value.HasDeferred(d) {
		return ev.resolveEntries(d)
	}
	return final(ev.scope.Resolve(v))
}

func (ev *Evaluator) resolveEntries(d *value.Dict) (any, error) {
	resolved := value.NewDict(d.Len())
	for key, v := range d.All() {
		v, err := final(ev.scope.Resolve(v))
		if err != nil {
			return nil, err
		}
		if t, ok := key.(*value.Template); ok {
			if key, err = final(ev.scope.Resolve(t)); err != nil {
				return nil, err
			}
			if _, hashable := value.HashKey(key); !hashable {
				return nil, t.At.Errorf("the key %s gives a %s, which cannot be a key", t.Text, value.TypeName(key))
			}
		}
		if v != Omit {
			resolved.Set(key, v)
		}
	}
	return resolved, nil
}

// ResolveLenient is Resolve for task names and listings: a string that cannot
// be evaluated stays as it was written.
func (ev *Evaluator) ResolveLenient(v any) any {
	if d, ok := v.(*value.Dict); ok && value.HasDeferred(d) {
		resolved := value.NewDict(d.Len())
		for key, entry := range d.All() {
			if deferred, ok := key.(value.Deferred); ok {
				key = deferred.Source()
			}
			entry = ev.ResolveLenient(entry)
			if entry != Omit {
				resolved.Set(key, entry)
			}
		}
		return resolved
	}
	if items, ok := value.Items(v); ok && value.HasDeferred(v) {
		resolved := value.NewList()
		for _, item := range items {
			item = ev.ResolveLenient(item)
			if item != Omit {
				resolved.Append(item)
			}
		}
		return resolved
	}
	resolved, err := ev.Resolve(v)
	if err != nil {
		return value.Str(v)
	}
	return resolved
}

// Var returns one variable, resolved.
func (ev *Evaluator) Var(name string) (v any, found bool, err error) {
	v, found, err = ev.scope.Variable(name)
	v, err = final(v, err)
	return v, found, err
}

// Lazy returns the evaluator's variables as an entry of hostvars: each is
// resolved among the others when it is read. The mapping may be kept and shared
// between goroutines, if the variables it was made from can be. Hand it to
// templates as it is, not wrapped, so that they can detect cycles through it.
func (ev *Evaluator) Lazy() value.Mapping { return ev.scope.Variables() }
