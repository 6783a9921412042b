package payload

import (
	"slices"
	"strings"
)

// imports returns what Python source may import, as absolute dotted names. For
// `from a import b` that is a.b, since b may be a module. pkg is the package
// that relative imports start from.
func imports(source, pkg string) []string {
	var names []string
	for source != "" {
		var tokens []string
		tokens, source = statement(source)
		at := slices.Index(tokens, "import")
		if at < 0 {
			continue
		}
		prefix := ""
		if from := slices.Index(tokens[:at], "from"); from >= 0 {
			prefix = absolute(strings.Join(tokens[from+1:at], ""), pkg) + "."
		}
		for item := range strings.SplitSeq(strings.Join(tokens[at+1:], " "), ",") {
			item, _, _ = strings.Cut(item, " as ")
			names = append(names, strings.TrimSuffix(prefix+strings.ReplaceAll(item, " ", ""), "."))
		}
	}
	return names
}

func absolute(name, pkg string) string {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name
	}
	for range len(name) - len(rest) - 1 {
		pkg = parent(pkg)
	}
	return strings.TrimSuffix(pkg+"."+rest, ".")
}

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

// statement returns the words, dots and commas of the first statement in source.
func statement(source string) (tokens []string, rest string) {
	depth := 0
	for i := 0; i < len(source); {
		start, c := i, source[i]
		i++
		switch {
		case isWordByte(c):
			for i < len(source) && isWordByte(source[i]) {
				i++
			}
			tokens = append(tokens, source[start:i])
		case c == '.' || c == ',':
			tokens = append(tokens, source[start:i])
		case c == '#':
			for i < len(source) && source[i] != '\n' {
				i++
			}
		case c == '"' || c == '\'':
			i = endOfString(source, start)
		case c == '\\':
			i = afterEscape(source, i)
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case (c == '\n' || c == ';') && depth <= 0:
			return tokens, source[i:]
		}
	}
	return tokens, ""
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func afterEscape(source string, i int) int {
	if strings.HasPrefix(source[i:], "\r\n") {
		i++
	}
	return min(i+1, len(source))
}

func endOfString(source string, start int) int {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(source); {
		switch {
		case source[i] == '\\':
			i = afterEscape(source, i+1)
		case source[i] == quote[0] && strings.HasPrefix(source[i:], quote):
			return i + len(quote)
		case source[i] == '\n' && len(quote) == 1:
			return i
		default:
			i++
		}
	}
	return len(source)
}
