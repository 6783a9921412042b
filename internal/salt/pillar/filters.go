package pillar

import (
	"context"
	"maps"
	"strings"
	"sync"

	"example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/sls"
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

// saltJinja renders Salt's files. Some of its filters tell the printer what they do.
var saltJinja = sync.OnceValue(func() *jinja.Environment {
	options := sls.JinjaOptions()
	options.Filters = withOthers(options.Filters, only(filter.Filters(), pureFilters))
	options.Tests = withOthers(options.Tests, only(filter.Tests(), pureTests))
	plain, own := maps.Clone(options.Filters), jinja.OwnFilters()
	options.Filters["indent"] = indenting(own["indent"])
	options.Filters["trim"] = trimming(own["trim"])
	for name := range strings.FieldsSeq("yaml json tojson yaml_encode to_json to_nice_json to_yaml to_nice_yaml") {
		options.Filters[name] = serializer(plain[name], value.DeepCopy)
	}
	for _, name := range []string{"yaml_dquote", "yaml_squote"} {
		options.Filters[name] = serializer(plain[name], func(input any) any { return value.Str(input) })
	}
	for _, name := range []string{"base64_decode", "b64decode", "mac_str_to_bytes"} {
		options.Filters[name] = decoder(plain[name])
	}
	options.Parsers = map[string]jinja.Parser{}
	for format, load := range map[string]func(*rendering, string) (any, error){
		"yaml": loadYAML, "json": loadJSON, "text": func(_ *rendering, text string) (any, error) { return text, nil },
	} {
		options.Filters["load_"+format] = jinja.NewFilter("", func(c *jinja.Call, input any) (any, error) {
			return load(renderingOf(c.Context()), value.Str(input))
		})
		options.Parsers[format] = func(ctx context.Context, written jinja.Rendered) (any, error) {
			text, err := renderingOf(ctx).Captured(written.Text)
			if err != nil {
				return nil, err
			}
			return load(renderingOf(ctx), text)
		}
	}
	return jinja.NewEnvironment(options)
})

// withOthers adds those of Ansible's plugins that have other names than Salt's.
func withOthers[T any](salts, ansibles map[string]T) map[string]T {
	maps.Copy(ansibles, salts)
	return ansibles
}

// applyText applies a filter that gives text.
func applyText(c *jinja.Call, plain jinja.Filter, input any, args []any, keywords *value.Dict) (string, error) {
	v, err := c.Apply(plain, input, args, keywords)
	text, _ := v.(string)
	return text, err
}

// serializer wraps a filter whose text, printed as a whole YAML value, means what data returns.
func serializer(plain jinja.Filter, data func(input any) any) jinja.Filter {
	return jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
		text, err := applyText(c, plain, input, c.Rest, c.Keywords)
		r := renderingOf(c.Context())
		return r.printedAs(text, r.holdData(text, data(input))), err
	})
}

// decoder wraps a filter that can make any text of an ordinary one.
func decoder(plain jinja.Filter) jinja.Filter {
	return jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
		decoded, err := c.Apply(plain, input, c.Rest, c.Keywords)
		if r := renderingOf(c.Context()); r.tainted && err == nil {
			decoded = r.host.hear("decoded "+value.Str(input), decoded)
		}
		return decoded, err
	})
}

func indenting(plain jinja.Filter) jinja.Filter {
	return jinja.NewFilter("width=4, first=False, blank=False", func(c *jinja.Call, input any) (any, error) { return indent(c, plain, input) })
}

// indent shows YAML the lines of its input, so that they can fill a block scalar.
func indent(c *jinja.Call, plain jinja.Filter, input any) (any, error) {
	text, err := applyText(c, plain, input, c.Args, nil)
	lines, isText := input.(string)
	if _, byWidth := c.Args[0].(int64); err != nil || !isText || !byWidth {
		return text, err
	}
	r := renderingOf(c.Context())
	form := r.replaceSlots(r.form(lines), func(s *slot, word string) string {
		switch {
		case !strings.Contains(s.text, "\n"):
			return word
		case s.isData:
			indented, _ := applyText(c, plain, s.text, []any{c.Args[0], false, c.Args[2]}, nil) // checked below
			return r.holdData(indented, s.data)
		}
		held := strings.Split(s.text, "\n")
		for i, line := range held {
			held[i] = r.hold(slot{slotKey: slotKey{text: line}})
		}
		return strings.Join(held, "\n")
	})
	form, err = applyText(c, plain, form, c.Args, nil)
	if filled, _ := r.fill(form); filled != text { // as when a line ends in another way
		return text, err
	}
	return r.printedAs(text, form), err
}

func trimming(plain jinja.Filter) jinja.Filter {
	return jinja.NewFilter("chars=None", func(c *jinja.Call, input any) (any, error) { return trim(c, plain, input) })
}

// trim keeps a macro's output the operator's own.
func trim(c *jinja.Call, plain jinja.Filter, input any) (any, error) {
	text, err := applyText(c, plain, input, c.Args, nil)
	r := renderingOf(c.Context())
	whole, _ := input.(string)
	if form, known := r.forms[addressOf(whole)]; known && err == nil {
		form = strings.TrimSpace(form)
		if filled, _ := r.fill(form); filled == text {
			return r.printedAs(text, form), nil
		}
	}
	return text, err
}

func loadYAML(r *rendering, text string) (any, error) {
	if form, known := r.forms[addressOf(text)]; known {
		text = form
	} else { // it may be a grain, which must not name this file's slots
		r = r.host.newRendering(r.env, r.name, r.file)
	}
	v, err := r.parse(text, "the loaded text", nil)
	if err != nil {
		return nil, explained("%w", err)
	}
	return value.DeepCopy(v), nil
}

func loadJSON(r *rendering, text string) (any, error) {
	if strings.Contains(r.forms[addressOf(text)], slotMark) {
		return loadYAML(r, text)
	}
	return value.ParseJSON(text)
}
