package jinja

import (
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// maxRecent is how many variables a loop remembers; a scan of more gains nothing.
const maxRecent = 16

// render is one evaluation of one template, with those it includes.
type render struct {
	scope *Scope

	// private is set for a template that may change a container. It then works
	// on copies, made when each container is first needed whole.
	private  bool
	copies   map[lazy]any
	literals map[any]bool

	load       func(name string) (File, error)
	loaded     map[string]*unit
	modules    map[*unit]*module // those imported without context
	iterations uint
	recent     []local
	// variables holds those that were read, if the template may dump YAML.
	variables map[string]any
}

// run returns the value of a whole template. It may be lazy.
func (r *render) run(u *unit) (any, error) {
	if err := u.syntaxErr(); err != nil {
		return nil, err
	}
	r.private = u.mutates && !r.standard()
	if u.dumpsYAML {
		r.variables = map[string]any{}
	}
	audit := r.scope.trail.audit
	audit.vouchLiterals(u.program)
	var out output
	if err := r.execute(&frame{render: r, unit: u}, &out); err != nil {
		return nil, err
	}
	v := out.result()
	if r.private {
		var err error
		if v, err = r.force(v); err != nil {
			return nil, err
		}
	}
	// Jinja drops a final newline, and Ansible puts it back.
	if text, ok := v.(string); ok && u.trailingNewlines > trailingNewlines(text) {
		v = text + strings.Repeat(u.finalNewline, u.trailingNewlines-trailingNewlines(text))
	}
	if !out.suspect {
		audit.vouch(v)
	}
	return v, nil
}

// frame holds the names that a template has set at one level of nesting.
type frame struct {
	*render
	unit    *unit
	lineage *lineage
	parent  *frame
	locals  []local
	// isolated hides the scope's variables, as from an import without context.
	isolated bool
}

type local struct {
	name  string
	value any
}

func (f *frame) child() *frame {
	return &frame{render: f.render, unit: f.unit, lineage: f.lineage, parent: f, isolated: f.isolated}
}

func (f *frame) set(name string, v any) {
	for i := range f.locals {
		if f.locals[i].name == name {
			f.locals[i].value = v
			return
		}
	}
	f.locals = append(f.locals, local{name, v})
}

func (f *frame) local(name string) (any, bool) {
	for ; f != nil; f = f.parent {
		for i := range f.locals {
			if f.locals[i].name == name {
				return f.locals[i].value, true
			}
		}
	}
	return nil, false
}

// lookup finds a name. The result may be lazy.
func (f *frame) lookup(name string) (v any, found bool, err error) {
	if v, found = f.local(name); found {
		return v, true, nil
	}
	if !f.isolated {
		if v, found, err = f.variable(name); found || err != nil {
			v, err = postponed(v, err)
			return v, true, err
		}
	}
	switch {
	case name == "vars" && !f.isolated && !f.standard():
		return f.scope.Variables(), true, nil
	case name == "self" && f.lineage != nil:
		return f.lineage, true, nil
	}
	v, found = f.scope.env.globals[name]
	return v, found, nil
}

// variable reads one of the scope's variables. The first few are remembered,
// since a loop reads the same ones again and each may be under many layers.
func (r *render) variable(name string) (any, bool, error) {
	for i := range r.recent {
		if r.recent[i].name == name {
			return r.recent[i].value, true, nil
		}
	}
	raw, found, err := r.scope.vars.Lookup(name)
	if !found || err != nil {
		return nil, false, err
	}
	v, err := r.adopt(raw, origin{r.scope, name})
	if r.variables != nil {
		r.variables[name] = v
	}
	if err == nil && r.iterations > 0 && len(r.recent) < maxRecent {
		r.recent = append(r.recent, local{name, v})
	}
	return v, true, err
}

// value evaluates e to something that is not lazy.
func (f *frame) value(e expression) (any, error) { return f.forced(e.eval(f)) }

func (f *frame) truth(e expression) (bool, error) {
	v, err := e.eval(f)
	if err != nil {
		return false, err
	}
	return Truth(f.shape(v))
}

// capture returns the value of what produce writes, one level deeper.
func (r *render) capture(produce func(*output) error) (any, error) {
	if err := r.scope.descend(); err != nil {
		return nil, err
	}
	defer r.scope.ascend()
	var out output
	if err := produce(&out); err != nil {
		return r.propagate(nil, err)
	}
	if printer := r.scope.trail.printer; printer != nil {
		text, _ := out.result().(string)
		return printer.Captured(text)
	}
	if r.standard() {
		return out.text.String(), nil
	}
	return out.result(), nil
}

// output collects what a template writes. As in Ansible, a single piece keeps
// its type, several are joined as text, and None is no piece at all.
type output struct {
	text   strings.Builder
	pieces int
	// first is kept aside until a second piece shows that text is wanted.
	first     any
	firstFrom *frame
	firstAt   site
	// muted is set from an `extends` onwards.
	muted bool
	// suspect is set if an audit does not trust one of the pieces.
	suspect bool
	// origins, if not nil, learns where each line comes from.
	origins *origins
}

func (o *output) result() any {
	if o.pieces > 1 {
		return o.text.String()
	}
	return o.first
}

func (o *output) write(f *frame, at site, v any) error {
	if f.standard() {
		return o.writeText(f, at, v)
	}
	if v == nil || o.muted {
		return nil
	}
	o.pieces++
	switch o.pieces {
	case 1:
		if f.private { // the template may yet change it
			v = value.WithEntries(v, func(entry any) any { return entry })
		}
		o.first, o.firstFrom, o.firstAt = v, f, at
		return nil
	case 2:
		if err := o.append(o.firstFrom, o.firstAt, o.first); err != nil {
			return err
		}
	}
	return o.append(f, at, v)
}

func (o *output) append(f *frame, at site, v any) error {
	var text string
	var digits [len("-9223372036854775808")]byte
	switch v := v.(type) {
	case string:
		text = v
	case int64:
		text = string(strconv.AppendInt(digits[:0], v, 10))
	default:
		var err error
		if text, err = f.display(v); err != nil {
			return f.unit.locate(at, err)
		}
	}
	if o.text.Len()+len(text) > MaxOutput {
		return f.unit.locate(at, ErrTooLong)
	}
	o.text.Grow(len(text)) // doubles, where append would grow by a quarter
	o.text.WriteString(text)
	return nil
}

func (r *render) display(v any) (string, error) {
	v, err := r.force(v)
	if err != nil {
		return "", err
	}
	return Display(v)
}

// Display returns the text that {{ v }} adds to a template's output.
func Display(v any) (string, error) {
	switch v := v.(type) {
	case nil, omitted:
		return "", nil
	case value.Bytes:
		return string(v), nil
	case *namespace, *loop, *macro, *module:
		return value.Str(v), nil
	}
	v, err := Final(v)
	if err != nil {
		return "", err
	}
	return value.Str(v), nil
}

// str is Python's str(), which fails if anything in v is undefined.
func str(v any) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	v, err := Plain(v)
	if err != nil {
		return "", err
	}
	return value.Str(v), nil
}

func join(items []any, separator string) (_ string, err error) {
	parts := make([]string, len(items))
	for i, item := range items {
		if parts[i], err = str(item); err != nil {
			return "", err
		}
	}
	return joinTexts(parts, separator)
}
