package filters

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// maxIndent keeps a mistaken indent from filling the memory.
const maxIndent = 1024

func serializers() table {
	return table{
		"yaml":        jinja.NewFilter("flow_style=True", toYAML).Accepting(jinja.AnyUndefined),
		"json":        jinja.NewFilter("sort_keys=True, indent=None", toJSON),
		"tojson":      jinja.NewFilter("indent=None, *, sort_keys=False, ensure_ascii=True, separators=None", toHTMLSafeJSON),
		"yaml_encode": simple(encodeScalar),
		"yaml_dquote": simple(func(input any) (string, error) { return doubleQuoted(value.Str(input)) }),
		"yaml_squote": simple(singleQuoted),
	}
}

func dump(style yaml.Style, v any) (string, error) {
	text, err := style.Dump(v)
	return strings.TrimSpace(strings.TrimSuffix(text, "\n...\n")), err
}

// toYAML writes what is undefined as null, on which formulas rely.
func toYAML(c *jinja.Call, input any) (any, error) {
	if jinja.IsUndefined(jinja.Defined(input)) {
		return "NULL", nil
	}
	data, err := jinja.Plain(input)
	if jinja.IsUndefined(err) {
		data, err = jinja.Plain(withNulls(input, map[any]bool{}))
	}
	if err != nil {
		return nil, err
	}
	style := yaml.Style{SortKeys: true, SpareOrdered: true, Binary: true, Layout: yaml.Block, Anchored: func(any) bool { return true }}
	if c.Args[0] == nil {
		style.Layout = yaml.FlowLeaves
	} else if c.Bool(0) {
		style.Layout = yaml.Flow
	}
	return dump(style, data)
}

// withNulls replaces what is undefined. It enters each container once, so that one which holds itself ends it.
func withNulls(v any, entered map[any]bool) any {
	switch v.(type) {
	case *jinja.Undefined:
		if jinja.IsUndefined(jinja.Defined(v)) {
			return nil
		}
	case *value.List, *value.Dict:
		if entered[v] {
			return v
		}
		entered[v] = true
	}
	return value.WithEntries(v, func(entry any) any { return withNulls(entry, entered) })
}

func encodeScalar(input any) (string, error) {
	switch v := input.(type) {
	case string:
		return doubleQuoted(v)
	case *value.List, value.Tuple, *value.Dict:
		return "", fmt.Errorf("it takes one value, not a %s: use yaml or json", value.TypeName(input))
	}
	return dump(yaml.Style{Binary: true}, input)
}

func doubleQuoted(text string) (string, error) {
	return dump(yaml.Style{Quote: '"', ASCII: true, Width: -1}, text)
}

var lineBreaks = regexp.MustCompile(`\n+`)

// singleQuoted adds to each run of line breaks the one that YAML folds away.
func singleQuoted(input any) (string, error) {
	return "'" + lineBreaks.ReplaceAllString(strings.ReplaceAll(value.Str(input), "'", "''"), "$0\n") + "'", nil
}

// jsonStyle is that of Python's json.dumps, given the argument with its indent.
func jsonStyle(c *jinja.Call, indent int) (value.JSONStyle, error) {
	style := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": "}
	if c.Args[indent] == nil {
		return style, nil
	}
	width, err := c.Int(indent)
	if err != nil || width > maxIndent {
		return style, fmt.Errorf("indent must be a number up to %d", maxIndent)
	}
	style.Multiline, style.Indent, style.ItemSeparator = true, strings.Repeat(" ", max(width, 0)), ","
	return style, nil
}

func toJSON(c *jinja.Call, input any) (any, error) {
	style, err := jsonStyle(c, 1)
	if err != nil {
		return nil, err
	}
	style.SortKeys = c.Bool(0)
	text, err := style.Append(nil, input)
	return string(text), err
}

var htmlEscapes = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)

// toHTMLSafeJSON keeps the order of keys, which Jinja's own tojson sorts.
func toHTMLSafeJSON(c *jinja.Call, input any) (any, error) {
	style, err := jsonStyle(c, 0)
	if err != nil {
		return nil, err
	}
	style.SortKeys, style.ASCII = c.Bool(1), c.Bool(2)
	if c.Args[3] != nil {
		separators, _ := value.Items(c.Args[3])
		if len(separators) != 2 {
			return nil, errors.New("separators must be a pair: one for items, and one for keys")
		}
		style.ItemSeparator, style.KeySeparator = value.Str(separators[0]), value.Str(separators[1])
	}
	text, err := style.Append(nil, input)
	return htmlEscapes.Replace(string(text)), err
}
