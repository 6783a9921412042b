package jinja

import (
	"slices"
	"strings"
)

// statements reads up to a tag that begins with one of ends, or to the end of
// the template if there are none. It leaves that tag's word as the next token,
// and returns where the tag is.
func (p *parser) statements(ends ...string) (body, site) {
	defer p.ascendTo(p.depth)
	p.descend()
	var b body
	for {
		t := p.take()
		at := site{t.line, t.text}
		switch {
		case t.kind == tokenEOF:
			if len(ends) > 0 {
				p.fail("the template ends where '%s' is needed", ends[len(ends)-1])
			}
			return b, at
		case t.kind == tokenText:
			b = append(b, &textStmt{t.text, t.line})
			continue
		case t.kind == tokenVariable:
			b = append(b, &printStmt{at, p.tuple(p.expression)})
		case p.peek().is(ends...):
			return b, at
		default:
			b = append(b, p.statement(at, ends))
		}
		p.endTag()
	}
}

// section reads the end of an opening tag, and then statements.
func (p *parser) section(ends ...string) (body, site) {
	p.skip(":")
	p.endTag()
	return p.statements(ends...)
}

// enclosed reads a section and the word that closes it.
func (p *parser) enclosed(end string) body {
	b, _ := p.section(end)
	p.take()
	return b
}

func (p *parser) statement(at site, ends []string) statement {
	switch word := p.name(); word {
	case "if":
		return p.ifStatement(at)
	case "for":
		return p.forStatement(at)
	case "set":
		return p.setStatement(at)
	case "with":
		return p.withStatement(at)
	case "filter":
		captured := &captureExpr{}
		filtered := p.filters(p.filter(captured))
		captured.body = p.enclosed("endfilter")
		return &printStmt{at, filtered}
	case "macro":
		name := p.name()
		return &setStmt{at, &nameExpr{name: name}, p.macro(name, p.parameters(), "endmacro")}
	case "call":
		return p.callStatement(at)
	case "block":
		return p.blockStatement(at)
	case "extends", "include", "import", "from":
		// The other template may change what it is handed.
		p.program.mutates = true
		return p.loadingStatement(word, at)
	case "print":
		return &printStmt{at, p.expression()}
	case "do":
		p.require(p.env.options.Do, word, "do")
		return &setStmt{at, &nameExpr{}, p.tuple(p.expression)}
	case "break", "continue":
		p.require(p.env.options.LoopControls, word, "loopcontrols")
		if !p.inLoop {
			p.fail("'%s' is outside a loop", word)
		}
		return jumpStmt{isBreak: word == "break"}
	default:
		if s := p.parsingStatement(word, at); s != nil {
			return s
		}
		if len(ends) > 0 {
			p.fail("Encountered unknown tag '%s' where '%s' is needed", word, strings.Join(ends, "' or '"))
		}
		p.fail("Encountered unknown tag '%s'", word)
		return nil
	}
}

func (p *parser) require(enabled bool, tag, extension string) {
	if !enabled {
		p.fail("Encountered unknown tag '%s': add jinja2.ext.%s to the setting jinja2_extensions", tag, extension)
	}
}

func (p *parser) ifStatement(at site) statement {
	s := &ifStmt{}
	for more := true; more; more = p.skip("elif") {
		b := branch{site: at, condition: p.tuple(p.expression)}
		b.body, at = p.section("elif", "else", "endif")
		s.branches = append(s.branches, b)
	}
	if p.take().is("else") {
		s.otherwise = p.enclosed("endif")
	}
	return s
}

func (p *parser) forStatement(at site) statement {
	s := &forStmt{site: at, target: p.tuple(p.target)}
	p.expect("in")
	s.items = p.tuple(p.or)
	if p.skip("if") {
		s.filter = p.expression()
	}
	s.recursive = p.skip("recursive")
	outer := p.inLoop
	p.inLoop = true
	s.body, _ = p.section("else", "endfor")
	p.inLoop = outer
	if p.take().is("else") {
		s.otherwise = p.enclosed("endfor")
	}
	return s
}

// target reads what can be assigned to: a name, a namespace's attribute, or
// several in parentheses.
func (p *parser) target() expression {
	if p.skip("(") {
		defer p.ascendTo(p.depth)
		p.descend()
		targets := p.tuple(p.target)
		p.expect(")")
		return targets
	}
	name := p.name()
	if _, isConstant := namedConstant(name); isConstant {
		p.fail("cannot assign to %s", name)
	}
	if p.skip(".") {
		return &itemExpr{&nameExpr{name, name}, &constantExpr{p.name()}}
	}
	return &nameExpr{name, name}
}

func (p *parser) filters(e expression) expression {
	for p.skip("|") {
		p.descend()
		e = p.filter(e)
	}
	return e
}

func (p *parser) setStatement(at site) statement {
	s := &setStmt{site: at, target: p.tuple(p.target)}
	if p.skip("=") {
		s.value = p.tuple(p.expression)
		return s
	}
	captured := &captureExpr{}
	s.value = p.filters(captured)
	captured.body = p.enclosed("endset")
	return s
}

func (p *parser) withStatement(at site) statement {
	s := &withStmt{}
	for more := p.peek().kind != tokenEnd; more; more = p.skip(",") {
		assignment := setStmt{site: at, target: p.target()}
		p.expect("=")
		assignment.value = p.expression()
		s.assignments = append(s.assignments, assignment)
	}
	s.body = p.enclosed("endwith")
	return s
}

func (p *parser) parameters() (parameters []namedExpr) {
	p.expect("(")
	p.commaSeparated(")", func() {
		parameter := namedExpr{name: p.name()}
		if p.skip("=") {
			parameter.value = p.expression()
		} else if len(parameters) > 0 && parameters[len(parameters)-1].value != nil {
			p.fail("non-default argument follows default argument")
		}
		parameters = append(parameters, parameter)
	})
	return parameters
}

func (p *parser) macro(name string, parameters []namedExpr, end string) *macroExpr {
	start := len(p.mentioned)
	m := &macroExpr{name: name, parameters: parameters, body: p.detached(end)}
	m.takesCaller = slices.Contains(p.mentioned[start:], "caller")
	m.takesRest = slices.Contains(p.mentioned[start:], "varargs")
	m.takesKeywords = slices.Contains(p.mentioned[start:], "kwargs")
	return m
}

// detached is enclosed for a body that does not run as part of the loop around it.
func (p *parser) detached(end string) body {
	outer := p.inLoop
	p.inLoop = false
	b := p.enclosed(end)
	p.inLoop = outer
	return b
}

func (p *parser) callStatement(at site) statement {
	var parameters []namedExpr
	if p.peek().is("(") {
		parameters = p.parameters()
	}
	call, ok := p.expression().(*callExpr)
	if !ok {
		p.fail("'call' must be followed by a call of a macro")
		return nil
	}
	call.keywords = append(call.keywords, namedExpr{"caller", p.macro("caller", parameters, "endcall")})
	return &printStmt{at, call}
}

func (p *parser) blockStatement(at site) statement {
	s := &blockStmt{site: at, name: p.name(), scoped: p.skip("scoped"), required: p.skip("required")}
	if slices.ContainsFunc(p.program.blocks, func(other *blockStmt) bool { return other.name == s.name }) {
		p.fail("block '%s' defined twice", s.name)
	}
	p.program.blocks = append(p.program.blocks, s)
	s.body = p.detached("endblock")
	p.skip(s.name)
	return s
}

func (p *parser) loadingStatement(word string, at site) statement {
	template := p.expression()
	switch word {
	case "extends":
		return &extendsStmt{at, template}
	case "include":
		s := &includeStmt{site: at, template: template, optional: p.skip("ignore")}
		if s.optional {
			p.expect("missing")
		}
		s.withContext = p.contextClause(true)
		return s
	}
	s := &importStmt{site: at, template: template}
	if word == "import" {
		p.expect("as")
		s.alias = p.name()
	} else {
		p.expect("import")
		s.names = p.importedNames()
	}
	s.withContext = p.contextClause(false)
	return s
}

func (p *parser) importedNames() (names []importedName) {
	for more := true; more && !p.atContextClause(); more = p.skip(",") {
		name := p.name()
		if strings.HasPrefix(name, "_") {
			p.fail("names starting with an underline cannot be imported")
		}
		alias := name
		if p.skip("as") {
			alias = p.name()
		}
		names = append(names, importedName{name, alias})
	}
	return names
}

func (p *parser) atContextClause() bool {
	return p.peek().is("with", "without") && p.peekAt(1).is("context")
}

func (p *parser) contextClause(fallback bool) bool {
	if !p.atContextClause() {
		return fallback
	}
	with := p.take().is("with")
	p.take()
	return with
}
