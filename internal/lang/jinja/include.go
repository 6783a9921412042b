package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"example.com/drover/internal/lang/value"
)

// lineage is a template and those it extends. It is also the value of `self`.
type lineage struct {
	internal
	top    *frame
	blocks map[string][]block // the most derived first
	parent *unit
}

type block struct {
	*blockStmt
	unit *unit
}

// execute runs the template of top, and then each that it extends.
func (r *render) execute(top *frame, out *output) error {
	if !top.unit.mutates && top.unit.blocks == nil {
		return top.unit.body.run(top, out)
	}
	l := &lineage{top: top, blocks: map[string][]block{}}
	top.lineage = l
	for range maxRecursion {
		for _, b := range l.top.unit.blocks {
			l.blocks[b.name] = append(l.blocks[b.name], block{b, l.top.unit})
		}
		if err := l.top.unit.body.run(l.top, out); err != nil || l.parent == nil {
			return err
		}
		l.top = l.top.child()
		l.top.unit = l.parent
		l.parent = nil
		out.muted = false
	}
	return top.unit.locate(site{}, fmt.Errorf("%w: more than %d templates extend one another", errRunaway, maxRecursion))
}

func (l *lineage) TypeName() string { return "TemplateReference" }

func (l *lineage) Attribute(name string) (any, bool) {
	versions, found := l.blocks[name]
	return blockFunction(name, versions, l.top), found
}

func blockFunction(name string, versions []block, around *frame) *Function {
	return NewFunction(name, "", func(c *Call) (any, error) {
		if len(versions) == 0 {
			return nil, errors.New("there is no parent block")
		}
		return c.render.forced(c.render.capture(func(out *output) error { return runBlock(versions, around, out) }))
	})
}

func runBlock(versions []block, around *frame, out *output) error {
	f := around.child()
	f.unit = versions[0].unit
	if versions[0].required {
		return f.unit.locate(versions[0].site, fmt.Errorf("Required block '%s' not found", versions[0].name))
	}
	if err := f.scope.descend(); err != nil {
		return f.unit.locate(versions[0].site, err)
	}
	defer f.scope.ascend()
	f.set("super", blockFunction("super", versions[1:], around))
	return versions[0].body.run(f, out)
}

type blockStmt struct {
	site
	name             string
	scoped, required bool
	body             body
}

func (s *blockStmt) run(f *frame, out *output) error {
	switch {
	case out.muted:
		return nil
	case s.scoped:
		return runBlock(f.lineage.blocks[s.name], f, out)
	}
	return runBlock(f.lineage.blocks[s.name], f.lineage.top, out)
}

type extendsStmt struct {
	site
	template expression
}

func (s *extendsStmt) run(f *frame, out *output) (err error) {
	if f.lineage.parent != nil {
		return f.unit.locate(s.site, errors.New("extended multiple times"))
	}
	out.muted = true
	f.lineage.parent, err = f.template(s.template)
	return f.unit.locate(s.site, err)
}

// template loads the template that e names, or the first there is of a list.
func (f *frame) template(e expression) (*unit, error) {
	v, err := f.value(e)
	if err != nil {
		return nil, err
	}
	err = fmt.Errorf("the list of templates is empty: %w", fs.ErrNotExist)
	for _, name := range value.AsList(v) {
		if err = Defined(name); err != nil {
			continue
		}
		var u *unit
		u, err = f.loadUnit(value.Str(name))
		if !errors.Is(err, fs.ErrNotExist) {
			return u, err
		}
	}
	return nil, err
}

func (f *frame) loadUnit(name string) (*unit, error) {
	if f.unit.name != "" && (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")) {
		name = path.Join(path.Dir(f.unit.name), name)
	}
	if u, ok := f.loaded[name]; ok {
		return u, nil
	}
	file, err := File{}, fs.ErrNotExist
	if f.load != nil {
		file, err = f.load(name)
	} else if load := f.scope.env.options.Load; load != nil {
		file, err = load(f.scope, name)
	}
	if err != nil {
		return nil, err
	}
	u := f.scope.env.fileUnit(file, f.unit.syntax)
	if err := u.syntaxErr(); err != nil {
		return nil, err
	}
	if f.loaded == nil {
		f.loaded = map[string]*unit{}
	}
	f.loaded[name] = u
	return u, nil
}

// fileUnit compiles a file, and treats a #jinja2: line in it as text.
func (e *Environment) fileUnit(file File, syntax Syntax) *unit {
	compiled := e.compileFile(fileKey{text: file.Text, syntax: syntax, included: true})
	return &unit{program: compiled, at: value.Position{File: file.Path}, isFile: true, name: file.Name, globals: file.Globals}
}

// runOther runs another template, and returns the frame of the names it set.
func (f *frame) runOther(u *unit, withContext bool, out *output) (*frame, error) {
	top := &frame{render: f.render, unit: u, isolated: true}
	if withContext {
		top.parent, top.isolated = f, f.isolated
	} else if f.standard() {
		top.parent = f.globalsOf(u)
		top.isolated = false
	}
	if err := f.scope.descend(); err != nil {
		return nil, err
	}
	defer f.scope.ascend()
	return top, f.execute(top, out)
}

type includeStmt struct {
	site
	template              expression
	optional, withContext bool
}

func (s *includeStmt) run(f *frame, out *output) error {
	u, err := f.template(s.template)
	if s.optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		_, err = f.runOther(u, s.withContext, out)
	}
	return f.unit.locate(s.site, err)
}

// importStmt is `import ... as alias` or `from ... import names`.
type importStmt struct {
	site
	template    expression
	alias       string
	names       []importedName
	withContext bool
}

type importedName struct{ name, alias string }

func (s *importStmt) run(f *frame, _ *output) error {
	m, err := f.importModule(s.template, s.withContext)
	if err != nil {
		return f.unit.locate(s.site, err)
	}
	if s.alias != "" {
		f.set(s.alias, m)
	}
	for _, imported := range s.names {
		v, found := m.Attribute(imported.name)
		if !found {
			v = NewUndefined(fmt.Sprintf("the template %s does not export the requested name '%s'", m.top.unit.at.File, imported.name))
		}
		f.set(imported.alias, v)
	}
	return nil
}

// importModule runs a template. As in Jinja, one that gets no context runs once, and what it exports is shared.
func (f *frame) importModule(template expression, withContext bool) (*module, error) {
	u, err := f.template(template)
	if err != nil {
		return nil, err
	}
	isShared := f.standard() && !withContext
	if m, known := f.modules[u]; known && isShared {
		return m, nil
	}
	m := &module{}
	m.top, err = f.runOther(u, withContext, &m.out)
	if err != nil || !isShared {
		return m, err
	}
	if f.modules == nil {
		f.modules = map[*unit]*module{}
	}
	f.modules[u] = m
	return m, nil
}

// module is an imported template.
type module struct {
	internal
	top *frame
	out output
}

func (m *module) TypeName() string { return "TemplateModule" }

func (m *module) String() string {
	text, _ := m.top.display(m.out.result())
	return text
}

func (m *module) Attribute(name string) (any, bool) {
	for _, l := range m.top.locals {
		if l.name == name && !strings.HasPrefix(name, "_") {
			v, err := m.top.force(l.value)
			if err != nil {
				v = &Undefined{cause: err, broken: true}
			}
			return v, true
		}
	}
	return nil, false
}
