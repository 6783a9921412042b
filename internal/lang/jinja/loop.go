package jinja

import (
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

type forStmt struct {
	site
	target, items, filter expression
	body, otherwise       body
	recursive             bool
}

func (s *forStmt) run(f *frame, out *output) error {
	source, err := f.value(s.items)
	l := &loop{statement: s, home: f}
	if err == nil {
		l.items, err = Iterate(source)
	}
	if err != nil {
		return f.unit.locate(s.site, err)
	}
	if s.filter == nil {
		l.live, _ = source.(*value.List)
	}
	return l.run(out)
}

// loop is one run of a for statement, and the value of `loop` within it.
type loop struct {
	internal
	statement *forStmt
	home      *frame
	items     []any
	live      *value.List // where items came from, if the body can add to them
	index     int
	depth     int
	previous  any // the last arguments of changed()
}

func (l *loop) run(out *output) error {
	s, f := l.statement, l.home.child()
	if err := l.applyFilter(f); err != nil {
		return f.unit.locate(s.site, err)
	}
	if len(l.items) == 0 {
		return s.otherwise.run(l.home.child(), out)
	}
	for ; l.index < len(l.items); l.advance() {
		if err := l.start(f, l.items[l.index]); err != nil {
			return f.unit.locate(s.site, err)
		}
		f.set("loop", l)
		if err := s.body.run(f, out); err != nil {
			if jump, ok := errors.AsType[jumpStmt](err); !ok {
				return err
			} else if jump.isBreak {
				break
			}
		}
	}
	return nil
}

func (l *loop) advance() {
	l.index++
	if l.live != nil {
		l.items = l.live.Items
	}
}

// start readies f for an item. Nothing set for the previous one survives.
func (l *loop) start(f *frame, item any) error {
	f.iterations++
	if err := f.scope.ctx.Err(); err != nil {
		return err
	}
	f.locals = f.locals[:0]
	return f.assign(l.statement.target, item)
}

func (l *loop) applyFilter(f *frame) (err error) {
	if l.statement.filter != nil {
		l.items, err = keep(l.items, func(item any) (bool, error) {
			if err := l.start(f, item); err != nil {
				return false, err
			}
			return f.truth(l.statement.filter)
		})
	}
	return err
}

func (l *loop) TypeName() string { return "LoopContext" }
func (l *loop) String() string   { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, len(l.items)) }

func (l *loop) Attribute(name string) (any, bool) {
	index, length := int64(l.index), int64(len(l.items))
	switch name {
	case "index":
		return index + 1, true
	case "index0":
		return index, true
	case "revindex":
		return length - index, true
	case "revindex0":
		return length - index - 1, true
	case "first":
		return index == 0, true
	case "last":
		return index == length-1, true
	case "length":
		return length, true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "previtem":
		return l.neighbour(l.index-1, "there is no previous item"), true
	case "nextitem":
		return l.neighbour(l.index+1, "there is no next item"), true
	case "cycle":
		return NewFunction(name, "*args", l.cycle).Accepting(NestedUndefined), true
	case "changed":
		return NewFunction(name, "*args", l.changed), true
	}
	return nil, false
}

func (l *loop) neighbour(i int, otherwise string) any {
	if i < 0 || i >= len(l.items) {
		return NewUndefined(otherwise)
	}
	return l.items[i]
}

func (l *loop) cycle(c *Call) (any, error) {
	if len(c.Rest) == 0 {
		return nil, errors.New("no items for cycling given")
	}
	return c.Rest[l.index%len(c.Rest)], nil
}

func (l *loop) changed(c *Call) (any, error) {
	changed := !value.Equal(l.previous, value.Tuple(c.Rest))
	l.previous = value.Tuple(c.Rest)
	return changed, nil
}

func (l *loop) call(r *render, args []any, _ *value.Dict) (any, error) {
	if !l.statement.recursive || len(args) != 1 {
		return nil, errors.New("loop() takes one argument, and the loop must be marked 'recursive'")
	}
	items, err := Iterate(args[0])
	if err != nil {
		return nil, err
	}
	return r.capture((&loop{statement: l.statement, home: l.home, items: items, depth: l.depth + 1}).run)
}
