package jinja

import "slices"

func (p *parser) postfix(e expression) expression {
	for p.peek().is(".", "[", "(") {
		p.descend()
		switch {
		case p.skip("."):
			e = p.attribute(e)
		case p.skip("["):
			e = p.subscript(e)
		default:
			e = p.call(e)
		}
	}
	return e
}

func (p *parser) attribute(container expression) expression {
	if _, isIndex := p.peek().literal.(int64); isIndex {
		return p.item(container, &constantExpr{p.take().literal})
	}
	return p.item(container, &constantExpr{p.name()})
}

func (p *parser) item(container, key expression) expression {
	if name, ok := constantText(key); ok && isMutator(name) {
		p.program.mutates = true
	}
	return &itemExpr{container, key}
}

func constantText(e expression) (string, bool) {
	if constant, ok := e.(*constantExpr); ok {
		text, ok := constant.value.(string)
		return text, ok
	}
	return "", false
}

func (p *parser) subscript(container expression) expression {
	var bounds [3]expression
	colons := 0
	for {
		if !p.peek().is(":", "]") {
			bounds[colons] = p.tuple(p.expression)
		}
		if colons == 2 || !p.skip(":") {
			break
		}
		colons++
	}
	if colons == 0 && bounds[0] == nil {
		p.unexpected("an index")
	}
	p.expect("]")
	if colons == 0 {
		return p.item(container, bounds[0])
	}
	return &sliceExpr{container, bounds}
}

func (p *parser) call(callee expression) *callExpr {
	line := p.peek().line
	call := &callExpr{callee: callee, arguments: p.arguments()}
	switch callee := callee.(type) {
	case *itemExpr:
		if name, ok := constantText(callee.key); ok {
			call.callee, call.method = callee.container, name
		}
	case *nameExpr:
		if callee.name == "lookup" || callee.name == "query" || callee.name == "q" {
			p.embedded(&sequenceExpr{items: call.positional})
		}
		if len(call.positional) > 0 {
			if first, ok := constantText(call.positional[0]); ok {
				p.program.calls = append(p.program.calls, literalCall{callee.name, first, line})
			}
		}
	}
	return call
}

// arguments reads a list in parentheses, if there is one.
func (p *parser) arguments() (a arguments) {
	if !p.skip("(") {
		return a
	}
	p.commaSeparated(")", func() {
		switch {
		case a.spread == nil && p.skip("*"):
			a.spread = p.expression()
		case a.spreadKeywords == nil && p.skip("**"):
			a.spreadKeywords = p.expression()
		case p.peek().kind == tokenName && p.peekAt(1).is("="):
			name := p.take().text
			p.take()
			if slices.ContainsFunc(a.keywords, func(given namedExpr) bool { return given.name == name }) {
				p.fail("keyword argument repeated: %s", name)
			}
			a.keywords = append(a.keywords, namedExpr{name, p.expression()})
		case a.keywords != nil || a.spread != nil || a.spreadKeywords != nil:
			p.fail("a positional argument cannot follow a keyword argument")
		default:
			a.positional = append(a.positional, p.expression())
		}
	})
	return a
}

func (p *parser) filtered() expression {
	e := p.unary()
	for p.peek().is("|", "is", "(") {
		p.descend()
		switch {
		case p.skip("|"):
			e = p.filter(e)
		case p.skip("is"):
			e = p.test(e)
		default:
			e = p.call(e)
		}
	}
	return e
}

func (p *parser) dottedName() string {
	name := p.name()
	for p.skip(".") {
		p.descend()
		name += "." + p.name()
	}
	return name
}

func (p *parser) filter(input expression) expression {
	e := p.plugin("filter", input)
	e.arguments = p.arguments()
	if e.filter == nil {
		return e
	}
	switch unqualified(e.name) {
	case "attr":
		p.program.mutates = true
	case "to_yaml", "to_nice_yaml":
		p.program.dumpsYAML = true
	case "e", "escape":
		if isMarkup(input) && e.isBare() {
			return input
		}
	case "default", "d":
		if len(e.positional) == 1 && e.keywords == nil && e.spread == nil && e.spreadKeywords == nil {
			return &defaultExpr{input, e.positional[0]}
		}
	}
	p.noteNamedPlugin(e)
	return e
}

func (p *parser) test(input expression) expression {
	negated := p.skip("not")
	e := p.plugin("test", input)
	switch t := p.peek(); {
	case t.is("("):
		e.arguments = p.arguments()
	case t.is("else", "or", "and", "if"):
	case t.is("is"):
		p.fail("tests cannot be chained with 'is'")
	case t.kind == tokenName || t.kind == tokenLiteral || t.is("[", "{"):
		e.positional = []expression{p.postfix(p.primary())}
	}
	if unqualified(e.name) == "escaped" && isMarkup(input) {
		e.filter = p.env.tests["string"]
	}
	if negated {
		return &notExpr{e}
	}
	return e
}

// plugin reads the name of a filter or test. An unknown one is an error only if it is reached, since
// roles use conditions to guard those of other Ansible versions.
func (p *parser) plugin(kind string, input expression) *filterExpr {
	line := p.peek().line
	e := &filterExpr{kind: kind, name: p.dottedName(), input: input}
	e.filter = p.env.own(kind, e.name)
	p.program.bindsPlugins = p.program.bindsPlugins || e.filter != nil
	if e.filter == nil {
		p.program.lacking = append(p.program.lacking, pluginUse{line, kind, e.name})
	} else if choice, ok := input.(*choiceExpr); ok && e.filter.tolerance == AnyUndefined {
		choice.mayBeUndefined = true
	}
	return e
}

// noteNamedPlugin records an unknown filter or test whose name is passed to map, select or the like.
func (p *parser) noteNamedPlugin(e *filterExpr) {
	position, kind := 0, "test"
	switch name := unqualified(e.name); {
	case name == "map":
		kind = "filter"
	case name == "selectattr" || name == "rejectattr":
		position = 1
	case !slices.Contains([]string{"select", "reject"}, name):
		return
	}
	if position >= len(e.positional) {
		return
	}
	if name, ok := constantText(e.positional[position]); ok && p.env.own(kind, name) == nil {
		p.program.lacking = append(p.program.lacking, pluginUse{p.peek().line, kind, name})
	}
}
