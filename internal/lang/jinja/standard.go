package jinja

import (
	"strings"

	"example.com/drover/internal/lang/value"
)

// With Options.Standard the language is Jinja's own, with strict undefined names. It differs from Ansible's so:
//   - Lists and dicts are passed by reference, those of the scope's variables too. The caller must own them.
//   - A template or macro gives text, whatever it prints, and None prints as None.
//   - An attribute of an undefined value, or a filter of one, is an error at once. A test of its type is false.
//   - map, select and their kin give a generator. The views of a dict, and range, are still lists.
//   - A template that is imported without context still sees the scope's variables, as it does under Salt.

func (r *render) standard() bool { return r.scope.env.options.Standard }

// falseOfUndefined lists the type tests, which are false for an undefined value.
var falseOfUndefined = strings.Fields("none boolean integer float number string mapping sequence escaped true false sameas list")

// storingMethods only keep or hand back their arguments, which may therefore be undefined.
var storingMethods = strings.Fields("get setdefault update pop append insert")

// standardize turns Ansible's versions of what is built in into Jinja's.
func standardize(filters map[string]Filter, tests map[string]Test, globals map[string]any) {
	delete(globals, "omit")
	globals["odict"] = NewFunction("odict", "*args, **kwargs", func(c *Call) (any, error) {
		d, err := newDict(c)
		if err == nil {
			d.KeepOrder()
		}
		return d, err
	}).Accepting(AnyUndefined)
	globals["show_full_context"] = NewFunction("show_full_context", "", func(c *Call) (any, error) { return ToDict(c.Scope().Variables()) })
	filters["list"] = overItems("", func(_ *Call, items []any) (any, error) { return listOf(items, nil) })
	filters["items"] = filters["items"].OrIfUndefined(func() any { return value.NewList() })
	tests["list"] = typeTest("list")
	for _, name := range falseOfUndefined {
		tests[name] = Test{tests[name].filter.OrIfUndefined(func() any { return false })}
	}
}

// OrIfUndefined returns the filter with an answer for an input that is undefined.
func (f Filter) OrIfUndefined(answer func() any) Filter {
	tolerant := f.Accepting(AnyUndefined)
	tolerant.run = func(c *Call, input any) (any, error) {
		if isMissing(input) {
			return answer(), nil
		}
		input, err := f.tolerance.admitCall(c, input)
		if err != nil {
			return nil, err
		}
		return f.run(c, input)
	}
	return tolerant
}

// autoescapeStatement reads {% autoescape false %}. Nothing is ever escaped unasked, so true is an error.
func (p *parser) autoescapeStatement() statement {
	if !p.skip("false") && !p.skip("False") {
		p.fail("autoescape can only be false: escape each value with the filter e")
	}
	return p.enclosed("endautoescape")
}

// propagate turns an undefined error into an undefined value, except in standard Jinja, where it stays an error.
func (r *render) propagate(v any, err error) (any, error) {
	if r.standard() {
		return v, err
	}
	return propagate(v, err)
}

// globalsOf returns the frame around a template that is imported without context.
func (r *render) globalsOf(u *unit) *frame {
	f := &frame{render: r, unit: u}
	for name, v := range u.globals.Fields() {
		f.set(name, v)
	}
	return f
}

// Rendered is a template's text, and where each of its lines was written.
type Rendered struct {
	Text    string
	origins *origins
}

// Origin returns the place of the first text or tag that gave a line something besides spaces. Lines count from 1.
func (r Rendered) Origin(line int) value.Position {
	lines := r.origins.lines
	return lines[max(min(line, len(lines))-1, 0)]
}

// RenderText is Render for the standard language.
func (s *Scope) RenderText(file File, syntax Syntax, load func(name string) (File, error)) (Rendered, error) {
	u := s.env.fileUnit(file, syntax)
	if err := u.syntaxErr(); err != nil {
		return Rendered{}, err
	}
	r := &render{scope: s, load: load}
	rendered, err := traced(u.at, func(out *output) error { return r.execute(&frame{render: r, unit: u}, out) })
	if strings.HasSuffix(file.Text, "\n") { // Jinja drops the last line break, and Salt puts back an LF
		rendered.Text += "\n"
	}
	return rendered, err
}

// traced returns what produce writes. start is the origin of an empty text.
func traced(start value.Position, produce func(*output) error) (Rendered, error) {
	out := output{origins: &origins{lines: []value.Position{start}}}
	err := produce(&out)
	return Rendered{out.text.String(), out.origins}, err
}

// writeText is write for the standard language.
func (o *output) writeText(f *frame, at site, v any) error {
	if o.muted {
		return nil
	}
	text, err := str(v)
	if err != nil {
		return f.unit.locate(at, err)
	}
	o.pieces = 2 // so that the result is the text
	if o.origins != nil {
		o.origins.note(text, value.Position{File: f.unit.at.File, Line: at.line}, at.text == "")
	}
	return o.append(f, at, text)
}

// origins has a position for each line of an output.
type origins struct {
	lines []value.Position
	// settled says that the last line has more than spaces.
	settled bool
}

// note records the origin of the lines in text. Literal text advances a source line for each of its own.
func (o *origins) note(text string, at value.Position, isLiteral bool) {
	for line := range strings.Lines(text) {
		if !o.settled {
			o.lines[len(o.lines)-1] = at
			o.settled = trimLeftSpace(line) != ""
		}
		if !strings.HasSuffix(line, "\n") {
			return
		}
		if isLiteral {
			at.Line++
		}
		o.lines = append(o.lines, at)
		o.settled = false
	}
}
