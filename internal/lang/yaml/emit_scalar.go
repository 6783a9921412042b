package yaml

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func isBreak(r rune) bool { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 }

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == 0 || isBreak(r) }

// at returns a character of text, or 0 beyond its ends.
func at(text []rune, i int) rune {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// needsEscape follows libyaml, which also escapes everything above U+FFFF.
func (e *emitter) needsEscape(r rune) bool {
	if r == '\n' || r >= ' ' && r <= '~' {
		return false
	}
	return e.ASCII || r < 0xa0 || r > 0xfffd || r == 0xfeff
}

// forms says in which ways a text can be written and read back the same.
type forms struct{ plain, singleQuoted, block bool }

func (e *emitter) formsOf(text []rune) forms {
	first, last := at(text, 0), at(text, len(text)-1)
	start := string(text[:min(3, len(text))])
	f := forms{
		plain:        first != ' ' && last != ' ' && start != "---" && start != "...",
		singleQuoted: true,
		block:        len(text) > 0 && last != ' ',
	}
	for i, r := range text {
		previous := at(text, i-1)
		switch {
		case e.needsEscape(r), isBreak(r) && previous == ' ':
			return forms{}
		case r == ' ' && isBreak(previous):
			f.singleQuoted = false
		case isBreak(r), e.isIndicator(text, i):
			f.plain = false
		}
	}
	return f
}

// isIndicator reports whether a character would be read as syntax without quotes.
func (e *emitter) isIndicator(text []rune, i int) bool {
	r, beforeBlank := text[i], isBlank(at(text, i+1))
	switch {
	case e.flowDepth > 0 && strings.ContainsRune(",?[]{}:", r):
		return true
	case i == 0:
		return strings.ContainsRune("#,[]{}&*!|>'\"%@`", r) || beforeBlank && strings.ContainsRune("?:-", r)
	}
	return r == ':' && beforeBlank || r == '#' && isBlank(text[i-1])
}

func (e *emitter) chooseQuote(n *node, text []rune, simpleKey bool) byte {
	f, quote := e.formsOf(text), n.quote
	if quote == 0 && (!f.plain || implicitTag(n.text) != n.tag) {
		quote = '\''
	}
	isBlock := quote == '|' || quote == '>'
	if e.Canonical || quote == '\'' && !f.singleQuoted || isBlock && (!f.block || e.flowDepth > 0 || simpleKey) {
		return '"'
	}
	return quote
}

func (e *emitter) scalar(n *node, simpleKey bool) {
	text := []rune(n.text)
	quote := e.chooseQuote(n, text, simpleKey)
	switch {
	case e.Canonical || n.tag != strTag && n.tag != implicitTag(n.text):
		e.word(n.tag)
	case n.tag != strTag && quote != 0:
		e.word("!")
	}
	switch quote {
	case 0:
		e.word("")
		e.foldable(text, !simpleKey)
	case '\'':
		e.word("'")
		e.foldable([]rune(strings.ReplaceAll(n.text, "'", "''")), !simpleKey)
		e.write("'")
	case '"':
		e.doubleQuoted(text, !simpleKey)
	default:
		e.blockScalar(text, quote == '>')
	}
}

func (e *emitter) writeBreak(r rune) {
	if r == '\n' {
		e.breakLine()
	} else {
		e.writeRune(r)
		e.column = 0
	}
	e.leading = true
}

// canFold reports whether the space at i may become a line break.
func (e *emitter) canFold(text []rune, i int) bool {
	return text[i] == ' ' && e.column > e.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// foldable writes the inside of a plain or single-quoted scalar.
func (e *emitter) foldable(text []rune, mayFold bool) {
	for i, r := range text {
		switch {
		case mayFold && e.canFold(text, i) && text[i+1] != ' ':
			e.indent()
		case isBreak(r):
			if r == '\n' && !isBreak(at(text, i-1)) {
				e.breakLine() // one break alone would be read as a space
			}
			e.writeBreak(r)
			if !isBreak(at(text, i+1)) {
				e.spaced = true
				e.indent()
			}
		default:
			e.writeRune(r)
		}
	}
}

func (e *emitter) doubleQuoted(text []rune, mayFold bool) {
	e.word(`"`)
	for i, r := range text {
		switch {
		case e.needsEscape(r) || isBreak(r) || r == '"' || r == '\\':
			e.write(escape(r))
		case mayFold && e.canFold(text, i):
			e.indent()
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.writeRune(r)
		}
	}
	e.write(`"`)
}

func escape(r rune) string {
	switch i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); {
	case i >= 0:
		return `\` + `0abtnvfre"\N_LP`[i:i+1]
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (e *emitter) blockHeader(text []rune, folded bool) {
	header := "|"
	if folded {
		header = ">"
	}
	if text[0] == ' ' || isBreak(text[0]) {
		header += strconv.Itoa(e.Indent)
	}
	last := len(text) - 1
	e.openEnded = isBreak(text[last]) && (last == 0 || isBreak(text[last-1]))
	if e.openEnded {
		header += "+"
	} else if !isBreak(text[last]) {
		header += "-"
	}
	e.word(header)
	e.writeBreak('\n')
}

func (e *emitter) blockScalar(text []rune, folded bool) {
	e.blockHeader(text, folded)
	lineStart, indented := true, true
	for i, r := range text {
		if isBreak(r) {
			if folded && !lineStart && !indented && r == '\n' && startsUnindented(text[i:]) {
				e.breakLine()
			}
			e.writeBreak(r)
			e.spaced, lineStart = true, true
			continue
		}
		if lineStart {
			e.spaced = true
			e.indent()
			indented = r == ' '
		}
		// PyYAML folds an indented line too, and so turns a space into a line break.
		if folded && !lineStart && !indented && r == ' ' && at(text, i+1) != ' ' && e.column > e.Width {
			e.indent()
		} else {
			e.writeRune(r)
		}
		lineStart = false
	}
}

// startsUnindented reports whether the next line with text starts at the margin.
func startsUnindented(text []rune) bool {
	i := slices.IndexFunc(text, func(r rune) bool { return !isBreak(r) })
	return !isBlank(at(text, i))
}
