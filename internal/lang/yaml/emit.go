package yaml

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

// maxSimpleKey is the length above which a key is introduced by "?".
const maxSimpleKey = 128

// emitter lays nodes out in lines.
type emitter struct {
	Style
	out       strings.Builder
	margin    int // the current indentation; -1 outside the root
	column    int
	flowDepth int
	spaced    bool // the last thing written parts it from the next
	leading   bool // the line holds only indentation and indicators so far
	openEnded bool // the last block scalar keeps its trailing blank lines
}

// A place is where a node stands in its parent.
type place int

const (
	asItem place = iota
	inMapping
	asSimpleKey
)

func emit(s Style, root *node) string {
	if s.Indent < 2 || s.Indent > 9 {
		s.Indent = 2
	}
	if s.Width < 0 {
		s.Width = math.MaxInt
	} else if s.Width <= 2*s.Indent {
		s.Width = 80
	}
	s.LineBreak = cmp.Or(s.LineBreak, "\n")
	e := &emitter{Style: s, margin: -1, spaced: true, leading: true}
	if s.ExplicitStart || s.Canonical {
		e.word("---")
	}
	if s.Canonical {
		e.indent()
	}
	e.node(root, asItem)
	e.indent()
	if s.ExplicitEnd || e.openEnded {
		e.word("...")
		e.indent()
	}
	return e.out.String()
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.spaced, e.leading = false, false
}

func (e *emitter) writeRune(r rune) {
	e.out.WriteRune(r)
	e.column++
	e.spaced, e.leading = false, false
}

// word writes text, after a space if it needs one.
func (e *emitter) word(text string) {
	if !e.spaced {
		e.write(" ")
	}
	e.write(text)
}

// bullet writes an indicator after which a nested block may share the line.
func (e *emitter) bullet(indicator string) {
	leading := e.leading
	e.word(indicator)
	e.leading = leading
}

func (e *emitter) breakLine() {
	e.out.WriteString(e.LineBreak)
	e.column = 0
}

// indent moves to the margin, on a new line unless this one has yet to reach it.
func (e *emitter) indent() {
	margin := max(e.margin, 0)
	if !e.leading || e.column > margin || e.column == margin && !e.spaced {
		e.breakLine()
	}
	e.write(strings.Repeat(" ", margin-e.column))
	e.spaced, e.leading = true, true
}

func (e *emitter) node(n *node, at place) {
	if n.anchor != "" {
		if n.written {
			e.word("*" + n.anchor)
			return
		}
		e.word("&" + n.anchor)
		n.written = true
	}
	if e.Canonical && !n.isScalar() {
		e.word(n.tag)
	}
	outer := e.margin
	switch {
	case n.isScalar():
		e.margin = max(outer, 0) + e.Indent
		e.scalar(n, at == asSimpleKey)
	case n.flow || e.flowDepth > 0 || e.Canonical || len(n.children) == 0:
		e.margin = max(outer, 0) + e.Indent
		e.flow(n, outer)
	case outer < 0:
		e.margin = 0
		e.block(n)
	case n.tag == seqTag && at == inMapping && !e.leading:
		e.block(n) // a mapping's list stands at the margin of its key
	default:
		e.margin += e.Indent
		e.block(n)
	}
	e.margin = outer
}

func (e *emitter) block(n *node) {
	for i := 0; i < len(n.children); i++ {
		e.indent()
		switch child := n.children[i]; {
		case n.tag == seqTag:
			e.bullet("-")
			e.node(child, asItem)
			continue
		case e.isSimpleKey(child):
			e.node(child, asSimpleKey)
			e.write(":")
		default:
			e.bullet("?")
			e.node(child, inMapping)
			e.indent()
			e.bullet(":")
		}
		i++
		e.node(n.children[i], inMapping)
	}
}

func (e *emitter) flow(n *node, outerMargin int) {
	brackets, step := "[]", 1
	if n.tag == mapTag {
		brackets, step = "{}", 2
	}
	e.word(brackets[:1])
	e.spaced = true
	e.flowDepth++
	for i := 0; i < len(n.children); i += step {
		if i > 0 {
			e.write(",")
		}
		e.wrap()
		if n.tag == mapTag {
			e.flowKey(n.children[i])
		}
		e.node(n.children[i+step-1], asItem)
	}
	e.flowDepth--
	e.margin = outerMargin
	if e.Canonical && len(n.children) > 0 {
		e.write(",")
		e.indent()
	}
	e.write(brackets[1:])
}

func (e *emitter) wrap() {
	if e.Canonical || e.column > e.Width {
		e.indent()
	}
}

func (e *emitter) flowKey(key *node) {
	if !e.Canonical && e.isSimpleKey(key) {
		e.node(key, asSimpleKey)
		e.write(":")
		return
	}
	e.word("?")
	e.node(key, inMapping)
	e.wrap()
	e.word(":")
}

func (e *emitter) isSimpleKey(n *node) bool {
	return len(n.children) == 0 && len(n.text) <= maxSimpleKey && !strings.ContainsFunc(n.text, isBreak)
}
