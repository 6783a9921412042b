package templating

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/drover/internal/ansible/lookup"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// LookupFor returns the items of a with_NAME loop, given its terms as written.
// action is the task's module, which decides whether with_first_found searches
// files, templates or vars.
func (ev *Evaluator) LookupFor(action, name string, terms any) ([]any, error) {
	resolved, err := ev.scope.Resolve(terms)
	if lookup.Canonical(name) == "first_found" && (err == nil || IsUndefined(err)) {
		resolved, err = withoutUndefined(resolved, 0), nil
	}
	resolved, err = final(resolved, err)
	if err != nil || resolved == Omit {
		return nil, err
	}
	items, err := ev.engine.lookups.Run(name, lookup.Request{Scope: ev.scope, Terms: value.AsList(resolved), Action: action})
	resolved, err = final(value.NewList(items...), err)
	items, _ = value.Items(resolved)
	return items, err
}

// withoutUndefined drops what is undefined, as with_first_found does to the
// names that hold a fact the host lacks.
func withoutUndefined(v any, depth int) any {
	if IsUndefined(jinja.Defined(v)) {
		return Omit
	}
	if depth > value.MaxDepth {
		return v
	}
	return value.WithEntries(v, func(entry any) any { return withoutUndefined(entry, depth+1) })
}

// functions returns the globals that Ansible adds to Jinja's.
func (e *Engine) functions() []*jinja.Function {
	// The first name must differ from every option of a lookup: config has a plugin_name.
	const parameters = "lookup_name, *args, wantlist=False, errors='strict', allow_unsafe=False, **kwargs"
	query := func(c *jinja.Call) (any, error) { return e.callLookup(c, true) }
	return []*jinja.Function{
		jinja.NewFunction("lookup", parameters, func(c *jinja.Call) (any, error) { return e.callLookup(c, c.Bool(1)) }).Accepting(jinja.AnyUndefined),
		jinja.NewFunction("query", parameters, query).Accepting(jinja.AnyUndefined),
		jinja.NewFunction("q", parameters, query).Accepting(jinja.AnyUndefined),
		jinja.NewFunction("now", "utc=False, fmt=None", now),
		jinja.NewFunction("undef", "hint=None", func(c *jinja.Call) (any, error) {
			if c.Bool(0) {
				return jinja.NewUndefined(c.Text(0)), nil
			}
			return jinja.NewUndefined("Mandatory variable has not been overridden"), nil
		}),
	}
}

func now(c *jinja.Call) (any, error) {
	jinja.Looking(c.Context())
	t := time.Now()
	if c.Bool(0) {
		t = t.UTC()
	}
	if c.Bool(1) {
		if err := pytime.CheckFormat(c.Text(1)); err != nil {
			return nil, err
		}
		return pytime.Naive(t).Strftime(c.Text(1)), nil
	}
	return pytime.Naive(t), nil
}

func (e *Engine) callLookup(c *jinja.Call, wantList bool) (any, error) {
	terms, err := final(value.NewList(c.Rest...), jinja.Defined(c.Args...))
	if err != nil {
		return nil, err
	}
	if err := e.lookups.Check(c.Text(0)); err != nil {
		return nil, err
	}
	request := lookup.Request{Scope: c.Scope(), Keywords: c.Keywords}
	request.Terms, _ = value.Items(terms)
	items, err := e.lookups.Run(c.Text(0), request)
	switch policy := c.Text(2); {
	case policy != "strict" && policy != "warn" && policy != "ignore":
		return nil, fmt.Errorf("errors must be strict, warn or ignore, not %s", policy)
	case err == nil && wantList:
		return value.NewList(items...), nil
	case err == nil:
		return collapse(items), nil
	case policy == "strict" || IsUndefined(err) || errors.Is(err, lookup.ErrWithheld) || c.Context().Err() != nil:
		return nil, err
	case policy == "warn":
		e.warn(err.Error())
	}
	if wantList {
		return value.NewList(), nil
	}
	return nil, nil
}

// collapse is how lookup() differs from query(): one item stands alone, and
// several strings are joined with commas.
func collapse(items []any) any {
	if len(items) == 1 {
		return items[0]
	}
	texts := make([]string, len(items))
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return value.NewList(items...)
		}
		texts[i] = text
	}
	if len(texts) == 0 {
		return value.NewList()
	}
	return strings.Join(texts, ",")
}
