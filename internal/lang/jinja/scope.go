package jinja

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
)

// Scope evaluates templates against one set of variables, and remembers the
// variables it has worked out. It belongs to one goroutine.
//
// Its results hold no value.Deferred, but may hold what Plain and Final remove.
type Scope struct {
	env  *Environment
	ctx  context.Context
	vars value.Mapping

	trail    *trail
	ownTrail trail // saves an allocation: each read of hostvars makes a scope
	// borrowed marks a scope made to read another host's variables.
	borrowed bool

	results  map[*value.Template]outcome
	realized map[lazy]any
}

type outcome struct {
	value any
	err   error
}

// NewScope returns a scope over vars, whose values may hold a value.Deferred
// at any depth.
func (e *Environment) NewScope(ctx context.Context, vars value.Mapping) *Scope {
	s := &Scope{env: e, ctx: ctx, vars: vars}
	s.trail = &s.ownTrail
	return s
}

// Scope returns the scope that the call is evaluated in.
func (c *Call) Scope() *Scope { return c.render.scope }

// Context returns the context that the scope was made with.
func (s *Scope) Context() context.Context { return s.ctx }

// Raw returns the variables that the scope was made with.
func (s *Scope) Raw() value.Mapping { return s.vars }

// With returns a scope over other variables, for use within what s is evaluating.
func (s *Scope) With(vars value.Mapping) *Scope {
	return &Scope{env: s.env, ctx: s.ctx, vars: vars, trail: s.trail}
}

// Resolve evaluates every value.Deferred in raw. One that fails within a
// container leaves an *Undefined there, so that only its use is an error.
// Templates used as keys stay as they were written, as in Ansible.
func (s *Scope) Resolve(raw any) (any, error) { return s.resolve(raw, "") }

func (s *Scope) resolve(raw any, variable string) (any, error) {
	r := &render{scope: s}
	return r.forced(r.adopt(raw, origin{s, variable}))
}

// Variable returns one variable, resolved.
func (s *Scope) Variable(name string) (v any, found bool, err error) {
	v, found, err = s.vars.Lookup(name)
	if !found || err != nil {
		return nil, false, err
	}
	v, err = s.resolve(v, name)
	return v, true, err
}

// Evaluate compiles and evaluates text, which the operator must have written.
func (s *Scope) Evaluate(kind Kind, text string, at value.Position) (any, error) {
	r := &render{scope: s}
	return r.forced(r.run(s.env.unit(kind, text, at)))
}

// File is a template file.
type File struct {
	// Path is for errors.
	Path, Text string
	// Name, if set, is what the names ./x and ../x in the file start from.
	Name string
	// Globals hide the scope's variables while the file is imported without context.
	Globals *value.Dict
}

// Render evaluates a template file. load finds those that it includes; its
// error for one that does not exist must match fs.ErrNotExist.
func (s *Scope) Render(file File, syntax Syntax, load func(name string) (File, error)) (any, error) {
	if err := s.descend(); err != nil {
		return nil, err
	}
	defer s.ascend()
	r := &render{scope: s, load: load}
	compiled := s.env.compileFile(fileKey{text: file.Text, syntax: syntax})
	return r.forced(r.run(&unit{program: compiled, at: value.Position{File: file.Path}, isFile: true}))
}

// trail is what one goroutine is evaluating at the moment, across scopes.
type trail struct {
	steps   []step
	depth   int
	cycles  int
	audit   *audit  // nil except under Audit
	printer Printer // nil except after PrintWith
}

type step struct {
	template *value.Template
	scope    *Scope
}

func (s *Scope) descend() error {
	if s.trail.depth >= maxRecursion {
		return fmt.Errorf("%w: macros, includes or variables are nested more than %d deep", errRunaway, maxRecursion)
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.trail.depth++
	return nil
}

func (s *Scope) ascend() { s.trail.depth-- }

// enter notes that t is being worked out, and fails if it already is.
func (o origin) enter(t *value.Template) error {
	s := o.scope
	if slices.ContainsFunc(s.trail.steps, func(step step) bool { return step.template == t && step.scope.sameAs(s) }) {
		kind := errors.New(errRunaway.Error())
		s.trail.cycles++
		if s.trail.cycles > maxCycles {
			kind = errRunaway
		}
		return fmt.Errorf("%w: the variable '%s' is defined in terms of itself", kind, o.variable)
	}
	if err := s.descend(); err != nil {
		return fmt.Errorf("reading the variable '%s': %w", o.variable, err)
	}
	s.trail.steps = append(s.trail.steps, step{t, s})
	return nil
}

func (o origin) leave() {
	t := o.scope.trail
	t.steps = t.steps[:len(t.steps)-1]
	o.scope.ascend()
}

// sameAs reports whether two scopes give the same values. Each read of
// hostvars borrows a new one, so those are told apart by their host.
func (s *Scope) sameAs(other *Scope) bool {
	if s == other || !s.borrowed || !other.borrowed {
		return s == other
	}
	host, found, _ := s.vars.Lookup("inventory_hostname")
	otherHost, _, _ := other.vars.Lookup("inventory_hostname")
	return found && value.Equal(host, otherHost)
}

// evaluate returns the value of a template, which may be lazy.
func (o origin) evaluate(t *value.Template) (any, error) {
	s := o.scope
	if known, ok := s.results[t]; ok {
		return known.value, known.err
	}
	if err := o.enter(t); err != nil {
		return nil, err
	}
	cycles := s.trail.cycles
	v, err := (&render{scope: s}).run(s.env.unit(InlineKind, t.Text, t.At))
	o.leave()
	// A result that met a cycle is not cached, since it may succeed once the other end is evaluated.
	// Only variables are cached: a task's own arguments are evaluated afresh.
	if o.variable != "" && (s.trail.cycles == cycles || err == nil && !holdsFailure(v, 0)) {
		if s.results == nil {
			s.results = map[*value.Template]outcome{}
		}
		s.results[t] = outcome{v, err}
	}
	return v, err
}

func holdsFailure(v any, depth int) bool {
	if depth > value.MaxDepth {
		return true
	}
	items, _ := value.Items(v)
	switch v := v.(type) {
	case *Undefined:
		return v.broken
	case *value.Dict:
		items = v.Values()
	}
	return slices.ContainsFunc(items, func(item any) bool { return holdsFailure(item, depth+1) })
}

// Variables returns the scope's variables as a mapping, each resolved in this
// scope's terms when it is read. Unlike the scope, the mapping may be shared
// between goroutines.
func (s *Scope) Variables() value.Mapping { return (*variables)(s) }

type variables Scope

func (v *variables) Names() []string { return v.vars.Names() }

func (v *variables) Lookup(name string) (any, bool, error) {
	return v.env.NewScope(v.ctx, v.vars).Variable(name)
}
