// Package sls renders Salt's files: Jinja with Salt's tags, filters and variables, and then YAML or JSON.
package sls

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/filters"
)

// JinjaOptions returns Salt's Jinja, but for the parsers behind import_yaml and its kin.
func JinjaOptions() jinja.Options {
	return jinja.Options{
		Filters: filters.All(), Tests: filters.Tests(),
		Standard: true, Do: true, LoopControls: true, StrictCalls: true,
		Functions: []*jinja.Function{
			jinja.NewFunction("raise", "msg", func(c *jinja.Call) (any, error) { return nil, errors.New(c.Text(0)) }),
		},
	}
}

// Syntax returns Jinja's own settings, with the changes that a configuration makes for sls files or for other templates.
func Syntax(config *value.Dict, isSLS bool) jinja.Syntax {
	options := config.Dict("jinja_env")
	if isSLS {
		options = config.Dict("jinja_sls_env")
	}
	syntax := jinja.DefaultSyntax()
	syntax.TrimBlocks = false
	for name, v := range options.Fields() {
		_ = syntax.Set(name, v) // they were checked when the configuration was read
	}
	syntax.TrimBlocks = syntax.TrimBlocks || value.Truthy(config.Get("jinja_trim_blocks"))
	syntax.LstripBlocks = syntax.LstripBlocks || value.Truthy(config.Get("jinja_lstrip_blocks"))
	return syntax
}

// TopFile returns the name that a configuration gives the top file.
func TopFile(config *value.Dict) string {
	return cmp.Or(strings.TrimPrefix(config.Text("state_top"), "salt://"), "top.sls")
}

// newJinja returns the environment of a host's session.
func (s *Session) newJinja() *jinja.Environment {
	options := JinjaOptions()
	maps.Copy(options.Filters, hostFilters())
	options.Parsers = map[string]jinja.Parser{
		"yaml": func(_ context.Context, written jinja.Rendered) (any, error) { return s.loadYAML(written) },
		"json": func(_ context.Context, written jinja.Rendered) (any, error) {
			return parseJSON(written.Text, written.Origin)
		},
		"text": func(_ context.Context, written jinja.Rendered) (any, error) { return written.Text, nil },
	}
	inLoadedText := func(line int) value.Position { return value.Position{File: "the loaded text", Line: line} }
	options.Filters["load_yaml"] = jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) {
		data, err := parseYAML(value.Str(input), inLoadedText)
		return value.DeepCopy(data), err // as in Salt, an alias then shares nothing
	})
	options.Filters["load_json"] = jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) {
		return parseJSON(value.Str(input), inLoadedText)
	})
	options.Filters["load_text"] = jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) { return value.Str(input), nil })
	return jinja.NewEnvironment(options)
}

// loadYAML parses each text once, since every sls file of a formula imports the same defaults.
func (s *Session) loadYAML(written jinja.Rendered) (any, error) {
	data, known := s.documents[written.Text]
	if !known {
		var err error
		if data, err = parseYAML(written.Text, written.Origin); err != nil {
			return nil, err
		}
		s.documents[written.Text] = data
	}
	return value.DeepCopy(data), nil
}
