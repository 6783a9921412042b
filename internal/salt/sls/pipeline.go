package sls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

// DefaultRenderers is the pipeline of a file that names none.
const DefaultRenderers = "jinja|yaml"

// Renderers returns the pipeline that a configuration gives a file that names none.
func Renderers(config *value.Dict) string { return cmp.Or(config.Text("renderer"), DefaultRenderers) }

// document is a file on its way through the renderers.
type document struct {
	module.Template
	// content is text until a renderer has made data of it.
	content any
	// origin says where a line of that text was written.
	origin func(line int) value.Position
}

// renderer is one step of a pipeline.
type renderer func(ctx context.Context, s *Session, call *module.Call, d *document) error

func renderers() map[string]renderer {
	return map[string]renderer{"jinja": renderJinja, "yaml": parsing(parseOrdered), "json": parsing(parseJSON), "gpg": renderGPG}
}

// HasRenderer reports whether there is one of that name.
func HasRenderer(name string) bool { return renderers()[name] != nil }

// Pipeline returns the renderers of a file: those that its #! line names, or else fallback's. The text
// that it returns has a blank line in place of that one.
func Pipeline(text, fallback string) (names []string, body string) {
	first, _, _ := strings.Cut(text, "\n")
	if named, isShebang := strings.CutPrefix(first, "#!"); isShebang && !strings.HasPrefix(named, "/") {
		fallback, text = named, text[len(first):]
	}
	for name := range strings.SplitSeq(fallback, "|") {
		name = strings.TrimSpace(name)
		if format, isOldName := strings.CutSuffix(name, "_jinja"); isOldName {
			names = append(names, "jinja")
			name = format
		}
		names = append(names, name)
	}
	return names, text
}

// depthKey counts the renderings that are under way, each called by the template of the one before.
type depthKey struct{}

const maxDepth = 16

// Render implements module.StateSystem's method.
func (s *Session) Render(ctx context.Context, call *module.Call, template module.Template) (any, error) {
	depth, _ := ctx.Value(depthKey{}).(int)
	if depth >= maxDepth {
		return nil, module.ErrEndlessRendering
	}
	ctx = context.WithValue(ctx, depthKey{}, depth+1)
	names, _ := Pipeline("", template.Renderers)
	d := &document{Template: template, content: template.Text}
	if template.HonourShebang {
		names, d.content = Pipeline(template.Text, template.Renderers)
	}
	d.origin = func(line int) value.Position { return value.Position{File: d.path(), Line: line} }
	known := renderers()
	for _, name := range names {
		if known[name] == nil {
			return nil, d.origin(1).Errorf("the renderer %s is not supported; Drover has %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	for _, name := range names {
		if err := known[name](ctx, s, call, d); err != nil {
			return nil, err
		}
	}
	return d.content, nil
}

// path is the file as errors name it.
func (d *document) path() string {
	path, _, _ := strings.Cut(strings.TrimPrefix(d.Address, "salt://"), "?")
	return path
}

func (d *document) text() (string, error) {
	text, isText := d.content.(string)
	if !isText {
		return "", d.origin(1).Errorf("a renderer that reads text stands after one that makes data")
	}
	return text, nil
}

func parsing(parse func(text string, origin func(int) value.Position) (any, error)) renderer {
	return func(_ context.Context, _ *Session, _ *module.Call, d *document) error {
		text, err := d.text()
		if err != nil {
			return err
		}
		d.content, err = parse(text, d.origin)
		if d.content == nil {
			d.content = value.NewDict(0)
		}
		return err
	}
}

// parseOrdered is the renderer yaml, whose dicts are ordered where those of load_yaml are not.
func parseOrdered(text string, origin func(int) value.Position) (any, error) {
	data, err := parseYAML(text, origin)
	value.MarkOrdered(data)
	return data, err
}

// parseYAML reads Salt's YAML, in which a key may not stand twice.
func parseYAML(text string, origin func(int) value.Position) (any, error) {
	var repeated error
	dialect := yaml.Dialect{Scalar: yaml.SaltScalar, Origin: origin, Lenient: true}
	dialect.Duplicate = func(at value.Position, key any) {
		if repeated == nil {
			repeated = at.Errorf("found conflicting ID %s: a mapping has it twice", value.Repr(key))
		}
	}
	data, err := dialect.Parse(unmarked(text), origin(1).File)
	return data, errors.Join(err, repeated)
}

// unmarked removes the byte order marks that a file and those that it includes have left at the starts of lines.
func unmarked(text string) string {
	return strings.ReplaceAll(textfile.TrimBOM(text), "\n\ufeff", "\n")
}

func parseJSON(text string, origin func(int) value.Position) (any, error) {
	text = unmarked(text)
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	data, err := value.ParseJSON(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin(1).File, err)
	}
	return data, nil
}
