package yaml

import (
	"regexp"
	"strings"
	"sync"
)

// PyYAML lets a value in brackets continue at any indentation, and writes such lines itself: `key: {{
// data | yaml }}` produces them whenever the data is long. Our YAML library follows the standard and
// rejects them, so a rejected document is tried again with those lines indented.

// maxFlowIndent bounds the spaces that are added to one line.
const maxFlowIndent = 256

// lineStart matches what stands before a line's value: dashes, a key, and tags or anchors.
var lineStart = sync.OnceValue(func() *regexp.Regexp {
	const (
		properties = `(?:[&!]\S*[ \t]+)*`
		key        = `(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\s"'\[{#|>](?:[^\n#]|\S#)*?)[ \t]*:(?:[ \t]+|\r?$)`
	)
	return regexp.MustCompile(`^( *(?:(?:[-?:]|---)[ \t]+)*)(` + properties + key + `)?` + properties)
})

// indentFlow returns text with more spaces before each line that continues a value in brackets, where they mean nothing.
func indentFlow(text string) string {
	var out strings.Builder
	parent := -1    // the column of the last key or dash
	inText := false // lines that are indented further than parent continue a scalar
	for text != "" {
		line, _, _ := strings.Cut(text, "\n")
		content := strings.TrimLeft(line, " ")
		end := len(line)
		continuesText := inText && len(line)-len(content) > parent
		if trimmed := strings.TrimSpace(content); trimmed != "" && trimmed[0] != '#' && !continuesText {
			parts := lineStart().FindStringSubmatch(line)
			if parts[2] != "" {
				parent = len(parts[1])
			} else if dash := strings.LastIndexAny(parts[1], "-?:"); dash >= 0 {
				parent = dash
			}
			start := len(parts[0])
			rest := strings.TrimSpace(line[start:])
			inText = rest != "" && rest != "-" && rest != "---" && !strings.ContainsAny(rest[:1], `#&!"'[{`)
			if rest != "" && strings.ContainsAny(rest[:1], `"'[{`) {
				length := flowLength(text[start:])
				out.WriteString(text[:start])
				out.WriteString(strings.ReplaceAll(text[start:start+length], "\n", "\n"+strings.Repeat(" ", min(parent+1, maxFlowIndent))))
				text = text[start+length:]
				line, _, _ = strings.Cut(text, "\n")
				end = len(line)
			}
		}
		end = min(end+1, len(text))
		out.WriteString(text[:end])
		text = text[end:]
	}
	return out.String()
}

// flowLength returns the length of the bracketed or quoted value at the start of text. If that is
// never closed, it returns the length of text.
func flowLength(text string) int {
	depth, startsToken := 0, true
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isWhite(c):
		case c == '#' && isWhite(text[i-1]):
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment)
		case c == '[' || c == '{':
			depth++
			startsToken = true
		case c == ']' || c == '}':
			depth--
		case c == ',' || c == ':' && (i+1 == len(text) || isWhite(text[i+1])):
			startsToken = true
		case startsToken && (c == '"' || c == '\''):
			i = closingQuote(text, i)
		case startsToken && (c == '&' || c == '!'):
			for i+1 < len(text) && !isWhite(text[i+1]) && !strings.ContainsRune(",]}", rune(text[i+1])) {
				i++
			}
		case startsToken && c == ':': // as in JSON, right after a quote
		default:
			startsToken = false
		}
		if depth == 0 {
			return min(i+1, len(text))
		}
	}
	return len(text)
}

func isWhite(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// closingQuote returns the index of the quote that ends the one at start.
func closingQuote(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i
		}
	}
	return len(text)
}
