package jinja

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Parser turns what a template wrote into data, which the template then owns.
type Parser func(ctx context.Context, written Rendered) (any, error)

// parsingStatement reads one of Salt's tags, or returns nil if word is none of them:
//
//	{% import_yaml TEMPLATE as NAME [with context] %}
//	{% load_yaml as NAME %}...{% endload %}
//	{% profile as LABEL %}...{% endprofile %}
func (p *parser) parsingStatement(word string, at site) statement {
	verb, format, _ := strings.Cut(word, "_")
	parse := p.env.options.Parsers[format]
	switch {
	case word == "profile" && p.env.options.Parsers != nil:
		p.expect("as")
		p.expression()
		return p.enclosed("endprofile")
	case word == "autoescape" && p.env.options.Standard:
		return p.autoescapeStatement()
	case verb == "load" && parse != nil:
		p.expect("as")
		return &setStmt{at, &nameExpr{name: p.name()}, &parsedBlock{parse, at.line, p.enclosed("endload")}}
	case verb == "import" && parse != nil:
		file := &parsedFile{parse: parse, template: p.expression()}
		p.expect("as")
		name := p.name()
		file.withContext = p.contextClause(false)
		return &setStmt{at, &nameExpr{name: name}, file}
	}
	return nil
}

type parsedBlock struct {
	parse Parser
	line  int
	body  body
}

func (e *parsedBlock) eval(f *frame) (any, error) {
	written, err := traced(value.Position{File: f.unit.at.File, Line: e.line}, func(out *output) error { return e.body.run(f.child(), out) })
	if err != nil {
		return nil, err
	}
	return e.parse(f.scope.ctx, written)
}

type parsedFile struct {
	parse       Parser
	template    expression
	withContext bool
}

func (e *parsedFile) eval(f *frame) (any, error) {
	u, err := f.template(e.template)
	if err != nil {
		return nil, err
	}
	written, err := traced(u.at, func(out *output) error {
		_, err := f.runOther(u, e.withContext, out)
		return err
	})
	if err != nil {
		return nil, err
	}
	return e.parse(f.scope.ctx, written)
}
