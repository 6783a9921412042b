package jinja

import (
	"errors"
	"fmt"
)

// statement is a node of a compiled template that is run for its effect.
type statement interface {
	run(f *frame, out *output) error
}

type body []statement

func (b body) run(f *frame, out *output) error {
	for _, s := range b {
		if err := s.run(f, out); err != nil {
			return err
		}
	}
	return nil
}

type textStmt struct {
	text any
	line int
}

func (s *textStmt) run(f *frame, out *output) error { return out.write(f, site{line: s.line}, s.text) }

type printStmt struct {
	site
	value expression
}

func (s *printStmt) run(f *frame, out *output) error {
	if out.muted {
		return nil
	}
	v, err := s.value.eval(f)
	if u, ok := v.(*Undefined); ok && err == nil {
		err = u.Err()
	}
	if printer := f.scope.trail.printer; printer != nil && err == nil {
		v, err = f.printThrough(printer, v)
	}
	if err != nil {
		return f.unit.locate(s.site, err)
	}
	if audit := f.scope.trail.audit; audit != nil {
		printed, err := f.force(v)
		out.suspect = out.suspect || err != nil || !audit.trusts(printed)
	}
	return out.write(f, s.site, v)
}

type ifStmt struct {
	branches  []branch
	otherwise body
}

type branch struct {
	site
	condition expression
	body      body
}

func (s *ifStmt) run(f *frame, out *output) error {
	for i := range s.branches {
		b := &s.branches[i]
		if chosen, err := f.truth(b.condition); err != nil {
			return f.unit.locate(b.site, err)
		} else if chosen {
			return b.body.run(f, out)
		}
	}
	return s.otherwise.run(f, out)
}

type setStmt struct {
	site
	target, value expression
}

func (s *setStmt) run(f *frame, _ *output) error { return s.assign(f, f) }

func (s *setStmt) assign(from, to *frame) error {
	v, err := s.value.eval(from)
	if err == nil {
		err = to.assign(s.target, v)
	}
	return from.unit.locate(s.site, err)
}

func (f *frame) assign(target expression, v any) error {
	if name, ok := target.(*nameExpr); ok {
		f.set(name.name, v)
		return nil
	}
	v, err := f.force(v)
	if err != nil {
		return err
	}
	switch target := target.(type) {
	case *sequenceExpr:
		return f.unpack(target.items, v)
	case *itemExpr:
		container, name, err := f.both(target.container, target.key)
		if ns, ok := container.(*namespace); ok || err != nil {
			if err == nil {
				ns.fields.Set(name, v)
			}
			return err
		}
	}
	return errors.New("cannot assign attribute on non-namespace object")
}

func (f *frame) unpack(targets []expression, v any) error {
	items, err := Iterate(v)
	switch {
	case err != nil:
		return err
	case len(items) < len(targets):
		return fmt.Errorf("not enough values to unpack (expected %d, got %d)", len(targets), len(items))
	case len(items) > len(targets):
		return fmt.Errorf("too many values to unpack (expected %d)", len(targets))
	}
	for i, target := range targets {
		if err := f.assign(target, items[i]); err != nil {
			return err
		}
	}
	return nil
}

type withStmt struct {
	assignments []setStmt
	body        body
}

func (s *withStmt) run(f *frame, out *output) error {
	inner := f.child()
	for i := range s.assignments {
		if err := s.assignments[i].assign(f, inner); err != nil {
			return err
		}
	}
	return s.body.run(inner, out)
}

// jumpStmt is `break` or `continue`. It travels to its loop as an error.
type jumpStmt struct{ isBreak bool }

func (s jumpStmt) run(*frame, *output) error { return s }
func (s jumpStmt) Error() string             { return "break or continue outside a loop" }
