package jinja

import (
	"example.com/drover/internal/lang/value"
)

// origin says where raw data came from, and so how its templates are evaluated.
type origin struct {
	scope    *Scope
	variable string
}

// lazy is a list or dict from a variable that cannot be used as it is: it holds
// a value.Deferred, or the template may change it. Reading an item of one
// evaluates nothing else. It never reaches a container, filter or method.
type lazy struct {
	raw any
	origin
}

// adopt readies raw data for this render. The result may be lazy.
func (r *render) adopt(raw any, from origin) (any, error) {
	switch v := raw.(type) {
	case string, int64, bool, nil:
		r.scope.env.options.Secrets.AddVariable(from.variable, raw)
		return raw, nil
	case *value.Template:
		result, err := from.evaluate(v)
		if err != nil {
			return nil, err
		}
		r.scope.env.options.Secrets.AddVariable(from.variable, result)
		if l, ok := result.(*lazy); ok {
			return &lazy{l.raw, origin{l.scope, from.variable}}, nil
		}
		return r.adoptResolved(result, from), nil
	case *value.Encrypted:
		if decrypt := r.scope.env.options.Decrypt; decrypt != nil {
			text, err := decrypt(v)
			if err != nil {
				return nil, &lockedError{v.Envelope, err}
			}
			return text, nil
		}
		return nil, v.At.Errorf("no vault password was given")
	case *value.List, *value.Dict, value.Tuple:
		if !r.private && !r.standard() && value.HasDeferred(raw) {
			return newLazy(raw, from), nil
		}
	}
	return r.adoptResolved(raw, from), nil
}

// adoptResolved is adopt for data that needs no evaluating.
func (r *render) adoptResolved(data any, from origin) any {
	switch v := data.(type) {
	case *value.List, *value.Dict, value.Tuple:
		if r.private {
			return newLazy(data, from)
		}
	case *variables: // force makes it a view, which reading one entry does not need
	case *view:
		return &view{v.source, v.origin, r}
	case value.Mapping:
		return &view{v, from, r}
	}
	return data
}

func newLazy(container any, from origin) *lazy {
	if tuple, ok := container.(value.Tuple); ok {
		container = value.NewList(tuple...)
	}
	return &lazy{container, from}
}

// read is adopt that postpones an error until the value is used, so `a | default(b)` works whatever is
// wrong with b.
func (r *render) read(raw any, from origin) (any, error) { return postponed(r.adopt(raw, from)) }

// shape returns v without evaluating its entries. Only the type, length and keys of the result may be used.
func (r *render) shape(v any) any {
	if l, ok := r.current(v).(*lazy); ok {
		return l.raw
	}
	return r.current(v)
}

// current returns the private copy of a lazy value if one has been made, since
// it may have been changed.
func (r *render) current(v any) any {
	if l, ok := v.(*lazy); ok && r.private {
		if copied, ok := r.copies[*l]; ok {
			return copied
		}
	}
	return v
}

// item is Item for a container that may be lazy, as the result may be.
func (r *render) item(container, key any) (any, error) {
	switch c := r.current(container).(type) {
	case *lazy:
		raw, found, err := entry(c.raw, key)
		if found {
			return r.read(raw, c.origin)
		}
		if name, _ := key.(string); err == nil && methodOf(c.raw, name) == nil {
			return Item(c.raw, key)
		}
	case *view:
		return c.item(key)
	case *variables:
		return (&view{source: c, render: r}).item(key)
	}
	container, err := r.force(container)
	if err != nil {
		return nil, err
	}
	return Item(container, key)
}

// force returns v with nothing lazy about it.
func (r *render) force(v any) (any, error) {
	switch v := v.(type) {
	case *lazy:
		return r.realize(*v, 0)
	case *variables:
		return &view{source: v, render: r}, nil
	}
	return v, nil
}

func (r *render) forced(v any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return r.force(v)
}

func (r *render) realize(l lazy, depth int) (any, error) {
	memo := &l.scope.realized
	if r.private {
		memo = &r.copies
	}
	if known, ok := (*memo)[l]; ok {
		return known, nil
	}
	if depth > value.MaxDepth {
		return nil, errTooDeep
	}
	cycles := l.scope.trail.cycles
	v, err := r.realizeEntries(l, depth)
	if err == nil && (r.private || l.variable != "" && l.scope.trail.cycles == cycles) {
		if *memo == nil {
			*memo = map[lazy]any{}
		}
		(*memo)[l] = v
	}
	return v, err
}

func (r *render) realizeEntries(l lazy, depth int) (any, error) {
	realize := func(raw any) (any, error) {
		return postponed(r.realizeEntry(raw, l.origin, depth+1))
	}
	if d, ok := l.raw.(*value.Dict); ok {
		realized := value.NewDict(d.Len())
		for key, raw := range d.All() {
			v, err := realize(raw)
			if err != nil {
				return nil, err
			}
			if deferred, ok := key.(value.Deferred); ok {
				key = deferred.Source()
			}
			realized.Set(key, v)
		}
		return realized, nil
	}
	items, _ := value.Items(l.raw)
	return mapItems(items, realize)
}

func (r *render) realizeEntry(raw any, from origin, depth int) (any, error) {
	v, err := r.adopt(raw, from)
	l, isLazy := v.(*lazy)
	if !isLazy {
		return r.forced(v, err)
	}
	// Detect a template that evaluates to the container that holds it, which would never end.
	if t, ok := raw.(*value.Template); ok {
		if err := from.enter(t); err != nil {
			return nil, err
		}
		defer from.leave()
	}
	return r.realize(*l, depth)
}

// view is a value.Mapping as one render sees it. It carries the render's
// guards against recursion and shared changes into other hosts' variables.
type view struct {
	source value.Mapping
	origin
	render *render
}

func (v *view) Names() []string { return v.source.Names() }

func (v *view) Lookup(name string) (any, bool, error) {
	entry, found, err := v.lookup(name)
	entry, err = v.render.forced(entry, err)
	return entry, found, err
}

func (v *view) raw() value.Mapping {
	if vars, ok := v.source.(*variables); ok {
		return vars.vars
	}
	return v.source
}

func (v *view) has(name string) bool {
	_, found, err := v.raw().Lookup(name)
	return found || err != nil
}

// item is Item with a result that may be lazy.
func (v *view) item(key any) (any, error) {
	name, ok := key.(string)
	if !ok {
		return Item(v.source, key)
	}
	if entry, found, err := v.lookup(name); found || err != nil {
		return postponed(entry, err)
	}
	if methodOf(v.source, name) == nil {
		return missing(v.source, key), nil
	}
	receiver := *v // so that v itself can stay on its caller's stack
	return Item(&receiver, key)
}

// lookup is Lookup with a result that may be lazy.
func (v *view) lookup(name string) (any, bool, error) {
	raw, found, err := v.raw().Lookup(name)
	v.render.scope.env.options.Secrets.AddVariable(name, raw)
	if !found || err != nil || isString(raw) {
		return raw, found, err
	}
	from := v.origin
	if vars, ok := v.source.(*variables); ok {
		from = origin{v.render.scope, name}
		if owner := (*Scope)(vars); owner != from.scope {
			from.scope = &Scope{env: owner.env, ctx: from.scope.ctx, vars: owner.vars, trail: from.scope.trail, borrowed: true}
		}
	}
	entry, err := v.render.adopt(raw, from)
	return entry, true, err
}
