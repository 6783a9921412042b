package yaml

import (
	"strings"

	"example.com/drover/internal/lang/value"
)

// Dialect reads YAML whose scalars mean something other than they do to Ansible.
type Dialect struct {
	// Scalar returns the value of a key or other scalar. plain says that it has
	// no quotes, | or > and no tag; otherwise the value must be a string.
	Scalar func(text string, plain bool) any
	// Warn, if not nil, is told of keys that a mapping has twice.
	Warn func(string)
	// Duplicate, if not nil, is told of them in its place.
	Duplicate func(at value.Position, key any)
	// Lenient reads curly quotes and non-breaking spaces as the text that they are, and warns.
	Lenient bool
	// Origin, if not nil, says where a line was written, for text that a template has made.
	Origin func(line int) value.Position
}

// Parse reads a document. Its dicts remember their lines, and nothing in it is
// a template.
func (d Dialect) Parse(text, file string) (any, error) {
	b := &builder{text: text, file: file, authored: true, strict: !d.Lenient, observer: Observer{Warn: d.Warn}, dialect: d.Scalar, origin: d.Origin}
	b.observer.Duplicate = d.Duplicate
	return b.single()
}

// Implicit returns what text means when it stands without quotes: a number, a
// boolean, a date, nil, or failing those the text itself.
func Implicit(text string) any {
	if tag := implicitTag(text); tag != strTag {
		if v, err := convertScalar(tag, text); err == nil {
			return v
		}
	}
	return text
}

// SaltScalar is the Dialect.Scalar of Salt's files, in which 0644 is decimal and a date is text.
func SaltScalar(text string, plain bool) any {
	if !plain {
		return text
	}
	if strings.HasPrefix(text, "0") && strings.Trim(text, "01234567") == "" {
		text = strings.TrimLeft(text[:len(text)-1], "0") + text[len(text)-1:]
	}
	v := Implicit(text)
	if _, isDate := v.(value.Object); isDate {
		return text
	}
	return v
}
