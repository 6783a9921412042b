package jinja

import (
	"errors"

	"example.com/drover/internal/lang/value"
)

// Printer decides what a template writes, for output that another parser reads.
type Printer interface {
	// Print returns the text that {{ v }} writes. v is plain data.
	Print(v any) (string, error)
	// Captured returns the value of a macro or block that wrote text.
	Captured(text string) (string, error)
}

// PrintWith sends all that the scope's templates print through p.
func (s *Scope) PrintWith(p Printer) { s.trail.printer = p }

func (f *frame) printThrough(p Printer, v any) (any, error) {
	v, err := f.force(v)
	if err == nil {
		v, err = Plain(v)
	}
	if err != nil {
		return nil, err
	}
	return p.Print(v)
}

// Locate takes a template's error apart: the innermost place that it names, the
// source of the tag there, and the reason, which quotes no source.
func Locate(err error) (at value.Position, tag string, reason error) {
	for {
		located, ok := errors.AsType[*locatedError](err)
		if !ok {
			return at, tag, err
		}
		at, tag, err = located.at, located.text, located.err
	}
}
