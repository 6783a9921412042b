package filter

import (
	"fmt"
	"math"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

func yamlFilters() filters {
	return filters{
		// Ansible's to_yaml takes arguments by position, and does not use them.
		"to_yaml": jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
			return toYAML(yaml.Style{Layout: yaml.FlowLeaves, Anchored: c.Identities()}, c.Keywords, input)
		}),
		"to_nice_yaml": jinja.NewFilter("indent=4, *args, **kwargs", func(c *jinja.Call, input any) (any, error) {
			indent, err := yamlNumber("indent", c.Args[0])
			if err != nil {
				return nil, err
			}
			return toYAML(yaml.Style{Indent: indent, Anchored: c.Identities()}, c.Keywords, input)
		}),
		"from_yaml":     jinja.NewFilter("", fromYAML),
		"from_yaml_all": jinja.NewFilter("", fromYAMLAll),
	}
}

func toYAML(style yaml.Style, options *value.Dict, input any) (any, error) {
	style.SortKeys = true
	for name, v := range options.Fields() {
		if err := setYAMLOption(&style, name, v); err != nil {
			return nil, err
		}
	}
	input, err := jinja.Final(input)
	if err != nil {
		return nil, err
	}
	text, err := style.Dump(input)
	if encoding := options.Text("encoding"); encoding != "" && err == nil {
		data, err := encodeText(text, encoding)
		return value.Bytes(data), err
	}
	return text, err
}

func setYAMLOption(style *yaml.Style, name string, v any) (err error) {
	text, _ := v.(string)
	switch on := value.Truthy(v); name {
	case "indent":
		style.Indent, err = yamlNumber(name, v)
	case "width":
		style.Width, err = yamlNumber(name, v)
	case "sort_keys":
		style.SortKeys = on
	case "explicit_start":
		style.ExplicitStart = on
	case "explicit_end":
		style.ExplicitEnd = on
	case "canonical":
		style.Canonical = on
	case "default_flow_style":
		style.Layout = yamlLayout(v)
	case "default_style":
		// Any other value selects no quotes, but as in PyYAML it still turns off the flow layout.
		if slices.Contains([]string{"'", `"`, "|", ">"}, text) {
			style.Quote = text[0]
		} else if on && style.Layout == yaml.FlowLeaves {
			style.Layout = yaml.Block
		}
	case "line_break":
		if slices.Contains([]string{"\r", "\r\n"}, text) {
			style.LineBreak = text
		}
	case "encoding": // applied to the result
	default:
		err = fmt.Errorf("the option %s is not supported", name)
	}
	return err
}

func yamlLayout(flowStyle any) yaml.Layout {
	switch {
	case flowStyle == nil:
		return yaml.FlowLeaves
	case value.Truthy(flowStyle):
		return yaml.Flow
	}
	return yaml.Block
}

func yamlNumber(name string, v any) (int, error) {
	if v == nil {
		return 0, nil
	}
	f, err := asNumber(v)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return int(max(-1, min(f, math.MaxInt32))), nil
}

// fromYAML returns anything but a string unchanged, as Ansible does.
func fromYAML(_ *jinja.Call, input any) (any, error) {
	if text, ok := input.(string); ok {
		return yaml.ParseData(text)
	}
	return input, nil
}

func fromYAMLAll(_ *jinja.Call, input any) (any, error) {
	switch input := input.(type) {
	case nil:
		return value.NewList(), nil
	case string:
		documents, err := yaml.ParseAllData(input)
		return value.NewList(documents...), err
	}
	return input, nil
}
