// Package yaml reads and writes YAML 1.1 as Ansible does.
//
// The syntax is left to go.yaml.in/yaml. What a scalar means is decided here,
// because that library follows YAML 1.2, where yes and 0644 mean other things.
package yaml

import (
	"errors"
	"io"
	"strings"

	syntax "go.yaml.in/yaml/v4"

	"example.com/drover/internal/lang/value"
)

// Parse reads one of the operator's files. Its strings may be templates or
// vault values, and its dicts remember their lines. An empty document is nil.
func Parse(text, file string) (any, error) { return ParseObserved(text, file, Observer{}) }

// Observer is told of things in a file that the parsed value does not show. Each function may be nil.
type Observer struct {
	// Warn is told of keys that a mapping has twice, and of what ParseSettings refuses.
	Warn func(string)
	// Duplicate is told of such keys in place of Warn.
	Duplicate func(at value.Position, key any)
	// Unsafe is given each string under an !unsafe tag, and returns the one to use.
	Unsafe func(text string) string
}

// ParseObserved is Parse with an observer.
func ParseObserved(text, file string, observer Observer) (any, error) {
	return (&builder{text: text, file: file, authored: true, observer: observer}).single()
}

// ParseSettings is Parse that refuses curly quotes and non-breaking spaces in place of syntax.
func ParseSettings(text, file string) (any, error) {
	return (&builder{text: text, file: file, authored: true, strict: true}).single()
}

// ParseData reads untrusted text: nothing in the result is a template.
func ParseData(text string) (any, error) {
	if err := checkDataSize(text); err != nil {
		return nil, err
	}
	return (&builder{text: text}).single()
}

// ParseAllData is ParseData for a stream of documents.
func ParseAllData(text string) ([]any, error) {
	if err := checkDataSize(text); err != nil {
		return nil, err
	}
	b := &builder{text: text}
	roots, err := b.documents()
	if err != nil {
		return nil, err
	}
	return b.items(roots, b.authored)
}

func (b *builder) single() (any, error) {
	roots, err := b.documents()
	switch {
	case err != nil || len(roots) == 0:
		return nil, err
	case len(roots) > 1:
		return nil, b.fail(roots[1], "expected a single document but found another; remove the --- before it")
	}
	return b.build(roots[0], b.authored)
}

func (b *builder) documents() ([]*syntax.Node, error) {
	roots, err := load(b.text)
	if err != nil && strings.Contains(err.Error(), "mapping values are not allowed") {
		if indented := indentFlow(b.text); indented != b.text {
			b.text = indented
			roots, err = load(indented)
		}
	}
	if err != nil {
		return nil, b.explain(err)
	}
	return roots, nil
}

func load(text string) ([]*syntax.Node, error) {
	loader, err := syntax.NewLoader(strings.NewReader(streamable(asVersion11(text))))
	if err != nil {
		return nil, err
	}
	var roots []*syntax.Node
	for {
		var document syntax.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// asVersion11 rewrites a leading %YAML 1.2, which the library refuses and
// Ansible reads as 1.1.
func asVersion11(text string) string {
	offset := 0
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(text[offset:], "%YAML 1.2"); found {
			return text[:offset] + "%YAML 1.1" + rest
		}
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			break
		}
		offset += len(line)
	}
	return text
}

func (b *builder) position(n *syntax.Node) value.Position { return b.positionOf(n.Line) }

func (b *builder) positionOf(line int) value.Position {
	if b.origin != nil && line > 0 {
		return b.origin(line)
	}
	return value.Position{File: b.file, Line: line}
}
