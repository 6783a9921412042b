package pillar

import (
	"maps"
	"strings"
	"sync"

	"example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/filters"
)

// Ansible's plugins are admitted by name, since others read the server's files
// and environment.
const (
	pureFilters = `b64decode b64encode basename bool combine dict2items difference dirname extract flatten
		from_json from_yaml hash human_readable human_to_bytes intersect items2dict mandatory md5 path_join
		product quote regex_escape regex_findall regex_replace sha1 split splitext symmetric_difference ternary
		to_json to_nice_json to_nice_yaml to_yaml union urlsplit zip`
	pureTests = "all any contains falsy match regex search subset superset truthy version"
)

func only[T any](all map[string]T, names string) map[string]T {
	kept := map[string]T{}
	for name := range strings.FieldsSeq(names) {
		if plugin, found := all[name]; found {
			kept[name] = plugin
		}
	}
	return kept
}

// ansibleJinja evaluates an inventory's variables. It has no lookups.
var ansibleJinja = sync.OnceValue(func() *jinja.Environment {
	return jinja.NewEnvironment(jinja.Options{Filters: only(filter.Filters(), pureFilters+" regex_search"), Tests: only(filter.Tests(), pureTests)})
})

// saltOptions adds Salt's filters and tests to those of Ansible's that have other names.
func saltOptions() jinja.Options {
	options := jinja.Options{
		Filters: only(filter.Filters(), pureFilters), Tests: only(filter.Tests(), pureTests),
		Do: true, LoopControls: true, StrictCalls: true,
	}
	maps.Copy(options.Filters, filters.All())
	maps.Copy(options.Tests, filters.Tests())
	return options
}

// plainJinja has the filters that saltJinja wraps.
var plainJinja = sync.OnceValue(func() *jinja.Environment { return jinja.NewEnvironment(saltOptions()) })

// saltJinja renders Salt's files. Some of its filters tell the printer what they do.
var saltJinja = sync.OnceValue(func() *jinja.Environment {
	options := saltOptions()
	maps.Copy(options.Filters, map[string]jinja.Filter{
		"indent":    jinja.NewFilter("width=4, first=False, blank=False", indent),
		"trim":      jinja.NewFilter("chars=None", trim),
		"load_yaml": jinja.NewFilter("", loadYAML),
		"load_json": jinja.NewFilter("", loadJSON),
		"load_text": jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) { return input, nil }),
	})
	for name := range strings.FieldsSeq("yaml json tojson yaml_encode to_json to_nice_json to_yaml to_nice_yaml") {
		options.Filters[name] = serializer(name, value.DeepCopy)
	}
	for _, name := range []string{"yaml_dquote", "yaml_squote"} {
		options.Filters[name] = serializer(name, func(input any) any { return value.Str(input) })
	}
	for _, name := range []string{"base64_decode", "b64decode"} {
		options.Filters[name] = decoder(name)
	}
	return jinja.NewEnvironment(options)
})

// original applies the filter that one of saltJinja's wraps.
func original(c *jinja.Call, name string, input any, args []any, keywords *value.Dict) (any, error) {
	if keywords == nil {
		keywords = value.NewDict(0)
	}
	vars := dictVariables{value.DictOf("input", input, "args", value.NewList(args...), "keywords", keywords)}
	v, err := plainJinja().NewScope(c.Context(), vars).Evaluate(jinja.ExpressionKind, "input | "+name+"(*args, **keywords)", value.Position{})
	if err != nil {
		_, _, reason := jinja.Locate(err)
		return nil, reason
	}
	return v, nil
}

// originalText is original for a filter that gives text.
func originalText(c *jinja.Call, name string, input any, args []any, keywords *value.Dict) (string, error) {
	v, err := original(c, name, input, args, keywords)
	text, _ := v.(string)
	return text, err
}

// serializer wraps a filter whose text, printed as a whole YAML value, means what data returns.
func serializer(name string, data func(input any) any) jinja.Filter {
	return jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
		text, err := originalText(c, name, input, c.Rest, c.Keywords)
		r := renderingOf(c)
		return r.printedAs(text, r.holdData(text, data(input))), err
	})
}

// decoder wraps a filter that can make any text of an ordinary one.
func decoder(name string) jinja.Filter {
	return jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
		decoded, err := original(c, name, input, c.Rest, c.Keywords)
		if r := renderingOf(c); r.tainted && err == nil {
			decoded = r.host.hear("decoded "+value.Str(input), decoded)
		}
		return decoded, err
	})
}

// indent shows YAML the lines of its input, so that they can fill a block scalar.
func indent(c *jinja.Call, input any) (any, error) {
	text, err := originalText(c, "indent", input, c.Args, nil)
	lines, isText := input.(string)
	if _, byWidth := c.Args[0].(int64); err != nil || !isText || !byWidth {
		return text, err
	}
	r := renderingOf(c)
	form := r.replaceSlots(r.form(lines), func(s *slot, word string) string {
		switch {
		case !strings.Contains(s.text, "\n"):
			return word
		case s.isData:
			indented, _ := originalText(c, "indent", s.text, []any{c.Args[0], false, c.Args[2]}, nil) // checked below
			return r.holdData(indented, s.data)
		}
		held := strings.Split(s.text, "\n")
		for i, line := range held {
			held[i] = r.hold(slot{slotKey: slotKey{text: line}})
		}
		return strings.Join(held, "\n")
	})
	form, err = originalText(c, "indent", form, c.Args, nil)
	if filled, _ := r.fill(form); filled != text { // as when a line ends in another way
		return text, err
	}
	return r.printedAs(text, form), err
}

// trim keeps a macro's output the operator's own.
func trim(c *jinja.Call, input any) (any, error) {
	text, err := originalText(c, "trim", input, c.Args, nil)
	r := renderingOf(c)
	whole, _ := input.(string)
	if form, known := r.forms[addressOf(whole)]; known && err == nil {
		form = strings.TrimSpace(form)
		if filled, _ := r.fill(form); filled == text {
			return r.printedAs(text, form), nil
		}
	}
	return text, err
}

func loadYAML(c *jinja.Call, input any) (any, error) {
	r, text := renderingOf(c), value.Str(input)
	if form, known := r.forms[addressOf(text)]; known {
		text = form
	} else { // it may be a grain, which must not name this file's slots
		r = r.host.newRendering(r.env, r.sls, r.file)
	}
	v, err := r.parse(text, "the loaded text")
	if err != nil {
		return nil, explained("%w", err)
	}
	return value.DeepCopy(v), nil
}

func loadJSON(c *jinja.Call, input any) (any, error) {
	text := value.Str(input)
	if strings.Contains(renderingOf(c).forms[addressOf(text)], slotMark) {
		return loadYAML(c, input)
	}
	return value.ParseJSON(text)
}
