package jinja

import (
	"fmt"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenText
	tokenVariable // {{, with the whole tag as its text
	tokenBlock    // {%, with the whole tag as its text
	tokenEnd      // }} or %}
	tokenName
	tokenLiteral
	tokenOperator
)

type token struct {
	kind    tokenKind
	text    string
	literal any
	line    int
}

// syntaxError is a mistake in a template's text.
type syntaxError struct {
	line   int
	reason string
}

func (e *syntaxError) Error() string { return "syntax error in template: " + e.reason }

type tagKind int

const (
	tagVariable tagKind = iota
	tagBlock
	tagComment
	tagLineStatement
	tagLineComment
	tagKinds
)

// lexer splits a template into text and tags, and applies whitespace control.
type lexer struct {
	Syntax
	source string
	// verbatim keeps the backslashes of strings within {{ }}, since YAML has already processed their escapes.
	verbatim bool

	offset int
	line   int
	next   [tagKinds]int // where each kind of tag next opens; stale below offset
	tokens []token
}

func (l *lexer) fail(format string, args ...any) error {
	return &syntaxError{l.line, fmt.Sprintf(format, args...)}
}

func (l *lexer) rest() string { return l.source[l.offset:] }

func (l *lexer) advance(n int) {
	l.line += strings.Count(l.rest()[:n], "\n")
	l.offset += n
}

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.advance(len(prefix))
	}
	return found
}

func (l *lexer) skipSpace() { l.advance(len(l.rest()) - len(trimLeftSpace(l.rest()))) }

func (l *lexer) emit(kind tokenKind, text string, literal any) {
	l.tokens = append(l.tokens, token{kind, text, literal, l.line})
}

func (l *lexer) openers() [tagKinds]string {
	return [...]string{l.VariableStart, l.BlockStart, l.CommentStart, l.LineStatementPrefix, l.LineCommentPrefix}
}

func normalizeNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func (l *lexer) template() error {
	if !l.KeepTrailingNewline {
		l.source = strings.TrimSuffix(l.source, "\n")
	}
	l.next = [...]int{-1, -1, -1, -1, -1}
	for {
		kind, start := l.nextTag()
		l.textBefore(kind, start)
		if start == len(l.source) {
			return nil
		}
		if err := l.tag(kind); err != nil {
			return err
		}
	}
}

// nextTag finds the nearest opening delimiter, or the end of the source.
func (l *lexer) nextTag() (kind tagKind, start int) {
	start = len(l.source)
	openers := l.openers()
	for k, opener := range openers {
		if l.next[k] < l.offset {
			l.next[k] = l.search(tagKind(k), opener)
		}
		if l.next[k] < start || l.next[k] == start && len(opener) > len(openers[kind]) {
			kind, start = tagKind(k), l.next[k]
		}
	}
	return kind, start
}

func (l *lexer) search(kind tagKind, opener string) int {
	for from := l.offset; opener != ""; {
		i := strings.Index(l.source[from:], opener)
		if i < 0 {
			break
		}
		if kind != tagLineStatement || l.startsLine(from+i) {
			return from + i
		}
		from += i + 1
	}
	return len(l.source)
}

func isIndent(r rune) bool { return r != '\n' && isSpace(r) }

func (l *lexer) startsLine(at int) bool {
	before := strings.TrimRightFunc(l.source[:at], isIndent)
	return before == "" || strings.HasSuffix(before, "\n")
}

// textBefore emits the text up to the tag at start, less what that tag strips.
func (l *lexer) textBefore(kind tagKind, start int) {
	text := l.source[l.offset:start]
	if start < len(l.source) {
		switch after := l.source[start+len(l.openers()[kind]):]; {
		case strings.HasPrefix(after, "-"):
			text = strings.TrimRightFunc(text, isSpace)
		case kind >= tagLineStatement,
			l.LstripBlocks && kind != tagVariable && !strings.HasPrefix(after, "+") && l.startsLine(start):
			text = strings.TrimRightFunc(text, isIndent)
		}
	}
	if text != "" {
		l.emit(tokenText, strings.ReplaceAll(text, "\n", l.Newline), nil)
	}
	l.advance(start - l.offset)
}

func (l *lexer) tag(kind tagKind) error {
	start := l.offset
	l.skip(l.openers()[kind])
	_ = l.skip("-") || l.skip("+")
	switch kind {
	case tagComment:
		return l.comment()
	case tagLineComment:
		comment, _, _ := strings.Cut(l.rest(), "\n")
		l.advance(len(comment))
		return nil
	case tagVariable:
		l.emit(tokenVariable, "", nil)
	default:
		if n := l.wordTag(l.rest(), "raw"); n > 0 && kind == tagBlock {
			return l.raw(n)
		}
		l.emit(tokenBlock, "", nil)
	}
	first := len(l.tokens) - 1
	err := l.code(kind)
	l.tokens[first].text = strings.TrimSpace(l.source[start:l.offset])
	return err
}

func (l *lexer) comment() error {
	end := strings.Index(l.rest(), l.CommentEnd)
	if end < 0 {
		return l.fail("Missing end of comment tag")
	}
	if end > 0 && strings.ContainsAny(l.rest()[end-1:end], "+-") {
		end--
	}
	l.advance(end)
	l.close(l.CommentEnd, true)
	return nil
}

// close consumes a closing delimiter, if one is next, and what it strips.
func (l *lexer) close(delimiter string, isBlock bool) bool {
	rest := l.rest()
	signed := rest != "" && strings.HasPrefix(rest[1:], delimiter)
	switch {
	case signed && rest[0] == '-':
		l.advance(1 + len(delimiter))
		l.skipSpace()
	case signed && rest[0] == '+' && isBlock:
		l.advance(1 + len(delimiter))
	case !l.skip(delimiter):
		return false
	case isBlock && l.TrimBlocks:
		l.skip("\n")
	}
	return true
}

// wordTag returns the distance to the closing delimiter if text is the inside
// of a block tag that holds only word, else 0.
func (l *lexer) wordTag(text, word string) int {
	after, ok := strings.CutPrefix(trimLeftSpace(text), word)
	after = trimLeftSpace(after)
	if !ok || !strings.HasPrefix(after, l.BlockEnd) && !strings.HasPrefix(trimSign(after), l.BlockEnd) {
		return 0
	}
	return len(text) - len(after)
}

func trimSign(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func (l *lexer) raw(toDelimiter int) error {
	l.advance(toDelimiter)
	// Unlike other tags, this one never trims the newline after it.
	l.skip("+")
	l.close(l.BlockEnd, false)
	for from := l.offset; ; from++ {
		i := strings.Index(l.source[from:], l.BlockStart)
		if i < 0 {
			return l.fail("Missing end of raw directive")
		}
		from += i
		inside := trimSign(l.source[from+len(l.BlockStart):])
		if n := l.wordTag(inside, "endraw"); n > 0 {
			l.textBefore(tagBlock, from)
			l.advance(len(l.rest()) - len(inside) + n)
			l.close(l.BlockEnd, true)
			return nil
		}
	}
}

// closes consumes the end of a tag, if it is next.
func (l *lexer) closes(kind tagKind) bool {
	switch kind {
	case tagVariable:
		return l.close(l.VariableEnd, false)
	case tagBlock:
		return l.close(l.BlockEnd, true)
	case tagLineStatement:
		space := l.rest()[:len(l.rest())-len(trimLeftSpace(l.rest()))]
		if len(space) == len(l.rest()) {
			l.skipSpace()
			return true
		}
		end := strings.LastIndexByte(space, '\n')
		l.advance(end + 1)
		return end >= 0
	}
	return false
}

// isSpace is Python's str.isspace().
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func trimLeftSpace(text string) string { return strings.TrimLeftFunc(text, isSpace) }
