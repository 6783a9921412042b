package download

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/charmap"
)

// Field is one line of a header.
type Field struct{ Name, Value string }

// Header is a list of fields in the order in which they are sent. Names match in any case.
type Header []Field

func (h Header) index(name string) int {
	return slices.IndexFunc(h, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Has reports whether there is a field of that name.
func (h Header) Has(name string) bool { return h.index(name) >= 0 }

// Get returns the first value of a name, or "".
func (h Header) Get(name string) string {
	if i := h.index(name); i >= 0 {
		return strings.TrimSpace(h[i].Value)
	}
	return ""
}

// Values returns every value of a name.
func (h Header) Values(name string) (values []string) {
	for _, f := range h {
		if strings.EqualFold(f.Name, name) {
			values = append(values, f.Value)
		}
	}
	return values
}

// Set replaces the value of a name, or adds it at the end.
func (h *Header) Set(name, value string) {
	if i := h.index(name); i >= 0 {
		(*h)[i].Value = value
		return
	}
	*h = append(*h, Field{name, value})
}

var parameter = lazyPattern(`([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))`)

// Parameter returns a parameter of a field such as Content-Type, or "". Unlike mime.ParseMediaType, it
// tolerates a missing quote or a flaw elsewhere in the field.
func (h Header) Parameter(name, key string) string {
	for _, found := range parameter().FindAllStringSubmatch(h.Get(name), -1) {
		if strings.EqualFold(found[1], key) {
			return unquote.Replace(found[2]) + strings.TrimSpace(found[3])
		}
	}
	return ""
}

var unquote = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// split parts the fields that have one of the names from the others.
func (h Header) split(names ...string) (named, others Header) {
	for _, f := range h {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, f.Name) }) {
			named = append(named, f)
		} else {
			others = append(others, f)
		}
	}
	return named, others
}

var (
	letters = lazyPattern(`[a-z]+`)
	// lineEnd finds a break that would end a field. One before a space only folds it.
	lineEnd = lazyPattern(`\n([^ \t]|$)|\r([^ \t\n]|$)`)
)

// encode returns the lines to send, with names spelled as Python spells them: X-Api_Key.
func (h Header) encode() (string, error) {
	var out strings.Builder
	for _, f := range h {
		if f.Name == "" || f.Name[0] <= ' ' || strings.ContainsAny(f.Name, ":\r\n") {
			return "", fmt.Errorf("Invalid header name %q", f.Name)
		}
		if lineEnd().MatchString(f.Value) {
			return "", fmt.Errorf("Invalid header value for %s: it has a line break, which the trim filter would remove from its end", f.Name)
		}
		name := letters().ReplaceAllStringFunc(strings.ToLower(f.Name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
		out.WriteString(name + ": " + toLatin1(f.Value) + "\r\n")
	}
	return out.String() + "\r\n", nil
}

// toLatin1 encodes text as headers are. What Latin-1 cannot hold stays UTF-8.
func toLatin1(text string) string {
	if encoded, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil {
		return encoded
	}
	return text
}

func fromLatin1(raw string) string {
	text, _ := charmap.ISO8859_1.NewDecoder().String(raw) // every byte is a character
	return text
}

// lazyPattern compiles a pattern at its first use, so that a helper which downloads nothing does not pay for it.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
