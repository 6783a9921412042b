package yaml

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	syntax "go.yaml.in/yaml/v4"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

// Error is a mistake in a document. It does not quote the line, which may have
// come out of a vault.
type Error struct {
	At     value.Position
	Reason string
	Hint   string // what probably went wrong; may be empty
}

func (e *Error) Error() string {
	text := "invalid YAML: " + e.Reason
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	switch {
	case e.At.File != "":
		return e.At.String() + ": " + text
	case e.At.Line > 0:
		return fmt.Sprintf("line %d: %s", e.At.Line, text)
	}
	return text
}

func (b *builder) fail(n *syntax.Node, format string, args ...any) *Error {
	return &Error{At: b.position(n), Reason: fmt.Sprintf(format, args...)}
}

const (
	templateHint = `A value that begins with {{ needs quotes around all of it: name: "{{ value }}"`
	tabHint      = "Indent with spaces: YAML does not allow tabs there."
	// valueStart matches a line up to its value.
	valueStart = `^\s*(- +)*([\w.-]+: +)?`
)

// hints are tried in order against the line of a syntax error.
var hints = []struct{ pattern, advice string }{
	{`^ *\t`, tabHint},
	{valueStart + `\{[{%]`, templateHint},
	{valueStart + `("[^"]*"|'[^']*') *[^\s:#]`, "A value that begins with a quote must end with it: put other quotes around all of it."},
	{valueStart + `"[^"]*\\[^"\\/0abtnvfre NLP_xuU]`, "Between double quotes a backslash starts an escape: double it, or use single quotes."},
	{`^\s*(- +)*[\w.-]+: +[^\s"'\[{#][^#]*:( |$)`, "A value that contains a colon and a space needs quotes around all of it."},
	{valueStart + "[*@`%]", "A value that begins with *, @, % or ` needs quotes."},
}

// explain turns the library's error into one that says what to do.
func (b *builder) explain(err error) error {
	failure, ok := errors.AsType[*syntax.LoadError](err)
	if !ok {
		return &Error{At: value.Position{File: b.file}, Reason: err.Error()}
	}
	explained := &Error{At: b.positionOf(failure.Mark.Line), Reason: failure.Message}
	if strings.HasPrefix(failure.Message, "exceeded max depth") { // the library's limit, which is far past ours
		explained.Reason = fmt.Sprintf("nested more than %d deep", value.MaxDepth)
		return explained
	}
	if start := failure.ContextMark.Line; failure.ContextMsg != "" && start > 0 && start != failure.Mark.Line {
		explained.Reason += fmt.Sprintf(" (%s that begins on line %d)", failure.ContextMsg, b.positionOf(start).Line)
	}
	if failure.Mark.Line == 0 { // a byte that cannot be read has only an offset
		explained.At = b.positionOf(1 + strings.Count(b.text[:min(failure.Mark.Index, len(b.text))], "\n"))
		explained.Hint = "Save the file as UTF-8, and write control characters as escapes between double quotes."
		return explained
	}
	explained.Hint = hintFor(b.text, failure.Mark.Line)
	if explained.Hint == "" && (strings.Contains(failure.Message, "expected key") ||
		strings.Contains(failure.Message, "'-' indicator") || strings.Contains(failure.Message, "not allowed in this context")) {
		explained.Hint = "Check that this line is indented like its neighbours, and that the one before is complete."
	}
	return explained
}

func hintFor(text string, lineNumber int) string {
	lines := strings.SplitN(text, "\n", lineNumber+1)
	if lineNumber < 1 || lineNumber > len(lines) {
		return ""
	}
	for _, hint := range hints {
		if regexp.MustCompile(hint.pattern).MatchString(lines[lineNumber-1]) {
			return hint.advice
		}
	}
	// The parser may stumble only some lines after one that it has misread.
	for i := lineNumber - 1; i >= 0; i-- {
		if textfile.HasFalseSpace(lines[i]) {
			return fmt.Sprintf("Line %d has a non-breaking space (U+00A0), which is text to YAML: retype it.", i+1)
		}
	}
	return ""
}
