// Package serial writes and reads data in the formats of Salt's serializers.
package serial

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// maxIndent keeps a mistaken indent from filling the memory.
const maxIndent = 1024

// none stands for an option that is given as None.
const none = int64(-1)

// Format is one of the serializers.
type Format struct {
	// Dump takes the options of the Python function that Salt calls. One that it lacks is an error.
	Dump func(data any, options *value.Dict) (string, error)
	Load func(text string) (any, error)
}

// Find returns the format of a name.
func Find(name string) (Format, error) {
	switch name {
	case "yaml":
		return Format{withOptions(dumpYAML), loadYAML}, nil
	case "json":
		return Format{withOptions(dumpJSON), value.ParseJSON}, nil
	case "toml":
		return Format{withOptions(dumpTOML), loadTOML}, nil
	case "configparser":
		return Format{withOptions(dumpINI), loadINI}, nil
	case "python":
		return Format{withOptions(dumpPython), func(string) (any, error) { return nil, errors.New("the python format cannot be read") }}, nil
	}
	return Format{}, fmt.Errorf("The %s serializer could not be found. Drover has yaml, json, toml, configparser and python", name)
}

func withOptions[O any](dump func(any, *O) (string, error)) func(any, *value.Dict) (string, error) {
	return func(data any, given *value.Dict) (string, error) {
		params := schema.Of(reflect.TypeFor[O]())
		if err := params.CheckNames("the serializer", given); err != nil {
			return "", err
		}
		// For these options Python treats None differently from the default.
		given = given.Clone()
		for _, name := range []string{"indent", "default_flow_style"} {
			if given.Has(name) && given.Get(name) == nil {
				given.Set(name, none)
			}
		}
		options := new(O)
		if err := params.Fill(given, options, nil); err != nil {
			return "", err
		}
		return dump(data, options)
	}
}

type yamlOptions struct {
	Flow          any    `arg:"default_flow_style"`
	Quote         string `arg:"default_style"`
	Indent        int    `arg:"indent"`
	Width         int    `arg:"width"`
	SortKeys      bool   `arg:"sort_keys" default:"true"`
	Unicode       bool   `arg:"allow_unicode"`
	ExplicitStart bool   `arg:"explicit_start"`
	ExplicitEnd   bool   `arg:"explicit_end"`
	Canonical     bool   `arg:"canonical"`
	LineBreak     string `arg:"line_break"`
}

func dumpYAML(data any, o *yamlOptions) (string, error) {
	style := yaml.Style{
		Indent: o.Indent, Width: o.Width, SortKeys: o.SortKeys, ASCII: !o.Unicode, Binary: true,
		ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd, Canonical: o.Canonical, LineBreak: o.LineBreak,
	}
	if o.Flow == none {
		style.Layout = yaml.FlowLeaves
	} else if value.Truthy(o.Flow) {
		style.Layout = yaml.Flow
	}
	if o.Quote != "" {
		style.Quote = o.Quote[0]
	}
	text, err := style.Dump(data)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n...\n"), "\n"), err
}

// loadYAML reads plain YAML 1.1. Unlike in an sls file, 0644 is octal and a date is a date.
func loadYAML(text string) (any, error) {
	scalar := func(text string, plain bool) any {
		if plain {
			return yaml.Implicit(text)
		}
		return text
	}
	return yaml.Dialect{Scalar: scalar, Lenient: true}.Parse(text, "")
}

type jsonOptions struct {
	Indent     int   `arg:"indent" default:"2"`
	SortKeys   bool  `arg:"sort_keys" default:"true"`
	ASCII      bool  `arg:"ensure_ascii"`
	Separators []any `arg:"separators"`
}

func dumpJSON(data any, o *jsonOptions) (string, error) {
	if o.Indent > maxIndent {
		return "", fmt.Errorf("indent must be a number up to %d", maxIndent)
	}
	indent := strings.Repeat(" ", max(o.Indent, 0))
	style := value.JSONStyle{Multiline: int64(o.Indent) != none, Indent: indent, KeySeparator: ": ", SortKeys: o.SortKeys, ASCII: o.ASCII}
	switch {
	case len(o.Separators) == 2:
		style.ItemSeparator = value.Str(o.Separators[0])
		style.KeySeparator = value.Str(o.Separators[1])
	case o.Separators != nil:
		return "", errors.New("separators must be a pair: one for items, and one for keys")
	}
	text, err := style.Append(nil, data)
	return string(text), err
}
