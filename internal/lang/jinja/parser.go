package jinja

import (
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
)

// parser turns tokens into a program. After its first error it sees only the
// end of the input, so that every rule unwinds without checking.
type parser struct {
	env     *Environment
	program *program
	tokens  []token
	depth   int
	inLoop  bool
	err     error

	// embeds is set where a string literal may itself be a template.
	embeds bool
	// mentioned holds the special names that the macro being read refers to.
	mentioned []string
}

func (p *parser) peek() token { return p.peekAt(0) }

func (p *parser) peekAt(i int) token {
	return p.tokens[min(i, len(p.tokens)-1)]
}

func (p *parser) take() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &syntaxError{p.peek().line, fmt.Sprintf(format, args...)}
		p.tokens = p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) unexpected(wanted string) {
	got := "'" + shorten(p.peek().text) + "'"
	switch p.peek().kind {
	case tokenEOF:
		got = "the end of the template"
	case tokenEnd:
		got = "the end of the tag"
	}
	p.fail("expected %s, got %s", wanted, got)
}

// is reports whether t is one of the given names or operators.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenName || t.kind == tokenOperator) && slices.Contains(texts, t.text)
}

func (p *parser) skip(text string) bool {
	found := p.peek().is(text)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.skip(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) name() string {
	if p.peek().kind != tokenName {
		p.unexpected("a name")
	}
	return p.take().text
}

func (p *parser) endTag() {
	if p.peek().kind != tokenEnd {
		p.unexpected("the end of the tag")
	}
	p.take()
}

// descend counts one more level of the tree, which bounds the stack that
// parsing and evaluation need.
func (p *parser) descend() {
	p.depth++
	if p.depth > maxNesting {
		p.fail("more than %d operators, brackets or tags are nested", maxNesting)
	}
}

func (p *parser) ascendTo(depth int) { p.depth = depth }

// commaSeparated reads elements up to and including the closing bracket.
func (p *parser) commaSeparated(closing string, element func()) {
	for p.err == nil && !p.skip(closing) {
		element()
		if !p.peek().is(closing) && !p.skip(",") {
			p.unexpected("',' or '" + closing + "'")
		}
	}
}

// tuple reads elements separated by commas; one without a comma is itself.
func (p *parser) tuple(element func() expression) expression {
	first := element()
	if !p.peek().is(",") {
		return first
	}
	items := []expression{first}
	for p.skip(",") && p.peek().kind != tokenEnd && p.peek().kind != tokenEOF && !p.peek().is(")", "in", "recursive") {
		items = append(items, element())
	}
	return &sequenceExpr{items: items, isTuple: true}
}

func (p *parser) expression() expression {
	defer p.ascendTo(p.depth)
	p.descend()
	e := p.or()
	for p.skip("if") {
		p.descend()
		choice := &choiceExpr{then: e, condition: p.or()}
		if p.skip("else") {
			choice.otherwise = p.expression()
		}
		e = choice
	}
	return e
}

// chain reads operands joined by left-associative operators.
func (p *parser) chain(operand func() expression, operators ...string) expression {
	e := operand()
	for p.peek().is(operators...) {
		p.descend()
		switch operator := p.take().text; operator {
		case "and", "or":
			e = &logicExpr{e, operand(), operator == "or"}
		default:
			e = &binaryExpr{operator, e, operand()}
		}
	}
	return e
}

func (p *parser) or() expression      { return p.chain(p.and, "or") }
func (p *parser) and() expression     { return p.chain(p.not, "and") }
func (p *parser) sum() expression     { return p.chain(p.concat, "+", "-") }
func (p *parser) concat() expression  { return p.chain(p.product, "~") }
func (p *parser) product() expression { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() expression   { return p.chain(p.filtered, "**") }

func (p *parser) not() expression {
	if p.skip("not") {
		p.descend()
		return &notExpr{p.not()}
	}
	return p.comparison()
}

func (p *parser) comparison() expression {
	first := p.sum()
	var links []comparisonLink
	for {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			links = append(links, comparisonLink{p.take().text, p.sum()})
		case p.peek().is("not") && p.peekAt(1).is("in"):
			p.take()
			p.take()
			links = append(links, comparisonLink{"not in", p.sum()})
		case links == nil:
			return first
		default:
			return &comparisonExpr{first, links}
		}
	}
}

func (p *parser) unary() expression {
	if p.peek().is("-", "+") {
		p.descend()
		return &signExpr{p.take().text, p.unary()}
	}
	return p.postfix(p.primary())
}

func (p *parser) primary() expression {
	switch t := p.peek(); {
	case t.kind == tokenLiteral:
		return p.literal()
	case t.kind == tokenName:
		p.take()
		if constant, ok := namedConstant(t.text); ok {
			return &constantExpr{constant}
		}
		if t.is("caller", "varargs", "kwargs") {
			p.mentioned = append(p.mentioned, t.text)
		}
		return &nameExpr{t.text, t.text}
	case p.skip("("):
		if p.skip(")") {
			return &sequenceExpr{isTuple: true}
		}
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.skip("["):
		list := &sequenceExpr{}
		p.commaSeparated("]", func() { list.items = append(list.items, p.expression()) })
		return list
	case p.skip("{"):
		dict := &dictExpr{}
		p.commaSeparated("}", func() {
			dict.keys = append(dict.keys, p.expression())
			p.expect(":")
			dict.values = append(dict.values, p.expression())
		})
		return dict
	}
	p.unexpected("an expression")
	return &constantExpr{}
}

// literal reads a number, or strings that follow one another.
func (p *parser) literal() expression {
	var parts []any
	for {
		parts = append(parts, p.take().literal)
		if !isString(parts[0]) || !isString(p.peek().literal) {
			break
		}
	}
	if !isString(parts[0]) {
		return &constantExpr{parts[0]}
	}
	text, err := join(parts, "")
	if err != nil {
		p.fail("%v", err)
	}
	p.program.literals = append(p.program.literals, text)
	if p.embeds {
		return p.embedded(&constantExpr{text})
	}
	return &constantExpr{text}
}

// embedded turns a string literal that is a template into its value, as Ansible
// does in conditions and in the terms of a lookup.
func (p *parser) embedded(e expression) expression {
	var items []expression
	switch container := e.(type) {
	case *sequenceExpr:
		items = container.items
	case *dictExpr:
		items = container.values
	}
	for i, item := range items {
		items[i] = p.embedded(item)
	}
	text, _ := constantText(e)
	if _, isTemplate := value.Authored(text, value.Position{}).(*value.Template); isTemplate && p.env.Parses(InlineKind, text) {
		return &embeddedExpr{text}
	}
	return e
}

func isString(v any) bool {
	_, ok := v.(string)
	return ok
}
