package jinja

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

// Options extend the language and connect it to the world. All may be left out.
type Options struct {
	// Filters and Tests are added to Jinja's own, and replace those of the same name.
	Filters map[string]Filter
	Tests   map[string]Test
	// Foreign has those that neither Jinja nor Filters and Tests have.
	Foreign Foreign
	// Functions are globals. They may return data that is shared.
	Functions []*Function
	// Do and LoopControls enable Jinja's extensions: the tag `do`, and the tags
	// `break` and `continue`.
	Do, LoopControls bool
	// StrictCalls makes a call fail at once where Ansible would give an undefined
	// result, which `do` and `set` then drop.
	StrictCalls bool
	// Standard drops the changes that Ansible makes to the language; standard.go lists them.
	Standard bool
	// Parsers enable Salt's tags import_NAME and load_NAME, for each name.
	Parsers map[string]Parser
	// Load finds what a template that is not a file includes.
	Load func(s *Scope, name string) (File, error)
	// Decrypt opens a !vault string.
	Decrypt func(*value.Encrypted) (string, error)
	// Secrets is told of each password that is read, and of each value that is derived from a secret.
	Secrets *redact.Secrets
	// Warn is given warnings for the operator, from any goroutine.
	Warn func(string)
}

// Environment compiles and remembers templates. It is safe for concurrent use.
type Environment struct {
	options Options
	filters map[string]*Filter
	tests   map[string]*Filter
	globals map[string]any

	inline      programCache[string]
	expressions programCache[string]
	conditions  programCache[string]
	files       programCache[fileKey]
}

// NewEnvironment returns an environment with Jinja's own filters, tests and
// globals, and those of options.
func NewEnvironment(options Options) *Environment {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	e := &Environment{options: options, filters: map[string]*Filter{}, tests: map[string]*Filter{}, globals: globals()}
	filters, tests := OwnFilters(), builtinTests()
	if options.Standard {
		standardize(filters, tests, e.globals)
	}
	maps.Copy(filters, options.Filters)
	maps.Copy(tests, options.Tests)
	for name, filter := range filters {
		e.filters[name] = &filter
	}
	for name, test := range tests {
		e.tests[name] = &test.filter
	}
	for _, function := range options.Functions {
		global := *function
		global.filter.sharesResult = true
		e.globals[global.name] = &global
	}
	return e
}

// OwnFilters returns Jinja's own filters, for one that replaces another to call with Call.Apply.
func OwnFilters() map[string]Filter {
	all := textFilters()
	for _, more := range []map[string]Filter{numberFilters(), sequenceFilters(), webFilters()} {
		maps.Copy(all, more)
	}
	return all
}

// program is a compiled template or expression. It knows nothing of where its
// text came from, and never changes.
type program struct {
	body   body
	blocks []*blockStmt
	syntax Syntax
	err    error

	trailingNewlines int
	finalNewline     string // a header's newline_sequence does not apply to it
	mutates          bool   // whether it may call a method such as append
	dumpsYAML        bool   // whether it may need Call.Identities
	testsConstant    bool   // see Environment.TestsConstant
	bindsPlugins     bool   // whether it holds a filter or test that a foreign one could replace
	foreignVersion   any    // at the time of compiling
	lacking          []pluginUse
	literals         []string
	calls            []literalCall
}

// pluginUse is a use of a filter or test that is not built in.
type pluginUse struct {
	line       int
	kind, name string
}

// literalCall is a call such as lookup('env', ...), whose first argument is known.
type literalCall struct {
	function, argument string
	line               int
}

type fileKey struct {
	text     string
	syntax   Syntax
	included bool
}

type programCache[K comparable] struct {
	programs sync.Map
	size     atomic.Int64
}

func (c *programCache[K]) get(e *Environment, key K, compile func() *program) *program {
	version := e.foreignVersion()
	cached, _ := c.programs.Load(key)
	if p, ok := cached.(*program); ok && (p.foreignVersion == version || !p.bindsPlugins) {
		return p
	}
	p := compile()
	p.foreignVersion = version
	if c.size.Add(1) > maxCached {
		c.programs.Clear()
		c.size.Store(0)
	}
	c.programs.Store(key, p)
	return p
}

func (e *Environment) compileInline(text string) *program {
	return e.inline.get(e, text, func() *program {
		return e.compile(&lexer{Syntax: DefaultSyntax(), source: text, verbatim: true}, true)
	})
}

func (e *Environment) compileFile(key fileKey) *program {
	return e.files.get(e, key, func() *program {
		return e.compile(&lexer{Syntax: key.syntax, source: key.text}, !key.included)
	})
}

func (e *Environment) compile(l *lexer, readsHeader bool) *program {
	l.line = 1
	finalNewline := l.Newline
	var err error
	if readsHeader && strings.HasPrefix(l.source, headerPrefix) {
		l.source, err = l.readHeader(l.source)
		l.line++
	}
	if err == nil {
		err = l.validate()
	}
	if err != nil {
		return &program{err: &syntaxError{1, err.Error()}}
	}
	compiled := &program{syntax: l.Syntax, trailingNewlines: trailingNewlines(l.source), finalNewline: finalNewline}
	l.source = normalizeNewlines(l.source)
	return e.parse(compiled, l, l.template(), func(p *parser) { compiled.body, _ = p.statements() })
}

func trailingNewlines(text string) int { return len(text) - len(strings.TrimRight(text, "\n")) }

func (e *Environment) compileExpression(cache *programCache[string], text string, embeds bool) *program {
	return cache.get(e, text, func() *program {
		l := &lexer{Syntax: DefaultSyntax(), source: normalizeNewlines(text), line: 1}
		compiled := &program{syntax: l.Syntax}
		return e.parse(compiled, l, l.code(bareExpression), func(p *parser) {
			p.embeds = embeds
			whole := p.expression()
			compiled.testsConstant = testsConstant(whole)
			if embeds {
				whole = asCondition(whole)
			}
			compiled.body = body{&printStmt{site{1, text}, whole}}
			if p.peek().kind != tokenEOF {
				p.unexpected("the end of the expression")
			}
		})
	})
}

func (e *Environment) parse(compiled *program, l *lexer, lexerErr error, rule func(*parser)) *program {
	compiled.err = lexerErr
	if lexerErr == nil {
		l.emit(tokenEOF, "", nil)
		p := &parser{env: e, program: compiled, tokens: l.tokens}
		rule(p)
		compiled.err = p.err
	}
	return compiled
}

// unit is a program together with where it came from.
type unit struct {
	*program
	at     value.Position
	text   string // empty for a file
	isFile bool
	// name and globals are those of its File.
	name    string
	globals *value.Dict
}

// site is a tag in a template.
type site struct {
	line int
	text string
}

// locatedError says which tag an error came from.
type locatedError struct {
	at   value.Position
	text string
	err  error
}

func (e *locatedError) Unwrap() error { return e.err }

func (e *locatedError) Error() string {
	if e.text == "" {
		return e.at.Errorf("%w", e.err).Error()
	}
	return e.at.Errorf("in `%s`: %w", shorten(e.text), e.err).Error()
}

func (u *unit) locate(at site, err error) error {
	if _, isJump := errors.AsType[jumpStmt](err); err == nil || isJump {
		return err
	}
	// Locate a runaway recursion only once, or the message would list every level.
	if _, located := errors.AsType[*locatedError](err); located && errors.Is(err, errRunaway) {
		return err
	}
	position := u.at
	if u.isFile {
		position.Line = at.line
	}
	return &locatedError{position, at.text, err}
}

func (u *unit) syntaxErr() error {
	if u.err == nil {
		return nil
	}
	mistake, _ := errors.AsType[*syntaxError](u.err)
	return u.locate(site{mistake.line, u.text}, u.err)
}

// Kind says how text is meant to be read.
type Kind int

const (
	// InlineKind is a template within YAML or on the command line.
	InlineKind Kind = iota
	// ExpressionKind is a bare expression.
	ExpressionKind
	// ConditionKind is an expression whose string literals may be templates.
	ConditionKind
	// FileKind is the content of a template file.
	FileKind
)

func (e *Environment) unit(kind Kind, text string, at value.Position) *unit {
	switch kind {
	case InlineKind:
		return &unit{program: e.compileInline(text), at: at, text: text}
	case ExpressionKind:
		return &unit{program: e.compileExpression(&e.expressions, text, false), at: at, text: text}
	case ConditionKind:
		return &unit{program: e.compileExpression(&e.conditions, text, true), at: at, text: text}
	}
	return &unit{program: e.compileFile(fileKey{text: text, syntax: DefaultSyntax()}), at: at, isFile: true}
}

// Parses reports whether text is free of syntax errors.
func (e *Environment) Parses(kind Kind, text string) bool {
	return e.unit(kind, text, value.Position{}).err == nil
}

// Check returns text's syntax error, or else an error for each filter and test
// in it that does not exist. checkCall is asked about each call of a global
// whose first argument is a literal string.
func (e *Environment) Check(kind Kind, text string, at value.Position, checkCall func(function, argument string) error) []error {
	u := e.unit(kind, text, at)
	if err := u.syntaxErr(); err != nil {
		return []error{err}
	}
	var problems []error
	for _, l := range u.lacking {
		if _, err := e.plugin(l.kind, l.name); err != nil {
			problems = append(problems, u.locate(site{line: l.line}, err))
		}
	}
	for _, call := range u.calls {
		if err := checkCall(call.function, call.argument); err != nil {
			problems = append(problems, u.locate(site{line: call.line}, err))
		}
	}
	return problems
}
