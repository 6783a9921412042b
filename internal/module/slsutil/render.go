package slsutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

func renderFunctions() []*module.Module {
	return []*module.Module{
		private(hosted("slsutil.renderer path string default_renderer", "Render a file or a text.", render)),
		hosted("defaults.get key default", "Return a value of a formula's defaults.yaml or defaults.json.", getDefault),
		pure("slsutil.serialize serializer obj", "Return a value as YAML or JSON.", serialize),
		pure("slsutil.deserialize serializer stream_or_string", "Read YAML or JSON.", deserialize),
		pure("slsutil.boolstr value true false", "Return one of two texts, by whether a value is true.", boolText),
		hosted("slsutil.banner width commentchar borderchar blockstart blockend title text newline", "Return a comment for the top of a managed file.", banner),
	}
}

type renderArgs struct {
	Path      string      `arg:"path" doc:"A salt:// address, or a path on the host."`
	Text      string      `arg:"string" doc:"The text, in place of a file."`
	Renderers string      `arg:"default_renderer" default:"jinja|yaml" doc:"The renderers, unless a #! line names others."`
	Env       string      `arg:"saltenv" doc:"The environment of file_roots."`
	Variables *value.Dict `arg:"*" doc:"Variables for the template."`
}

func render(ctx context.Context, call *module.Call, args *renderArgs) (_ any, err error) {
	if (args.Path == "") == (args.Text == "") {
		return nil, errors.New("give either path or string")
	}
	template := module.Template{
		Address: cmp.Or(args.Path, "<string>"), Text: args.Text, Env: args.Env,
		Renderers: args.Renderers, HonourShebang: true, Variables: args.Variables,
	}
	if args.Path != "" {
		if template.Text, err = readText(ctx, call, args.Path, args.Env); err != nil {
			return nil, err
		}
	}
	return call.StateSystem.Render(ctx, call, template)
}

type defaultArgs struct {
	Key string `arg:"key,required" doc:"The formula's name, and then a key: nginx:server:port."`
	fallback
}

func getDefault(ctx context.Context, call *module.Call, args *defaultArgs) (any, error) {
	formula, key, _ := strings.Cut(args.Key, ":")
	for _, format := range []string{"yaml", "json"} {
		defaults, err := render(ctx, call, &renderArgs{Path: "salt://" + formula + "/defaults." + format, Renderers: format})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || key == "" {
			return defaults, err
		}
		if v, found := nested.Get(defaults, key, ":"); found {
			return v, nil
		}
		break
	}
	return args.value(call), nil
}

type format struct {
	Format string `arg:"serializer,required" choices:"yaml,json" doc:"The format."`
}

type serializeArgs struct {
	format
	Value any `arg:"obj" doc:"The value."`

	Indent        *int  `arg:"indent" doc:"Spaces for each level."`
	SortKeys      *bool `arg:"sort_keys" doc:"Sort the keys, as is the default for YAML."`
	Flow          *bool `arg:"default_flow_style" doc:"For YAML: whether to write in brackets. By default only the innermost values are."`
	Unicode       bool  `arg:"allow_unicode" doc:"For YAML: do not escape what is not ASCII."`
	Width         int   `arg:"width" doc:"For YAML: where to fold lines."`
	ExplicitStart bool  `arg:"explicit_start" doc:"For YAML: begin with three dashes."`
	ASCII         bool  `arg:"ensure_ascii" doc:"For JSON: escape what is not ASCII."`
}

// maxIndent keeps a mistaken indent from filling the memory.
const maxIndent = 1024

func serialize(args *serializeArgs) (any, error) {
	indent := *cmp.Or(args.Indent, new(0))
	if indent < 0 || indent > maxIndent {
		return nil, fmt.Errorf("indent must be a number up to %d", maxIndent)
	}
	if args.Format == "json" {
		style := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", ASCII: args.ASCII, SortKeys: *cmp.Or(args.SortKeys, new(false))}
		if args.Indent != nil {
			style.Multiline, style.Indent, style.ItemSeparator = true, strings.Repeat(" ", indent), ","
		}
		text, err := style.Append(nil, args.Value)
		return string(text), err
	}
	style := yaml.Style{
		Layout: yaml.FlowLeaves, Indent: indent, Width: args.Width, SortKeys: *cmp.Or(args.SortKeys, new(true)),
		ASCII: !args.Unicode, ExplicitStart: args.ExplicitStart, Binary: true,
	}
	if args.Flow != nil && *args.Flow {
		style.Layout = yaml.Flow
	} else if args.Flow != nil {
		style.Layout = yaml.Block
	}
	text, err := style.Dump(args.Value)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n...\n"), "\n"), err
}

type deserializeArgs struct {
	format
	Text string `arg:"stream_or_string,required" doc:"The text."`
}

// deserialize reads plain YAML 1.1, in which 010 is octal, and not that of sls files.
func deserialize(args *deserializeArgs) (any, error) {
	if args.Format == "json" {
		return value.ParseJSON(args.Text)
	}
	return yaml.ParseData(args.Text)
}

type boolArgs struct {
	Value any `arg:"value" doc:"The value."`
	True  any `arg:"true" default:"true" doc:"What a true value gives."`
	False any `arg:"false" default:"false" doc:"What any other gives."`
}

func boolText(args *boolArgs) (any, error) {
	if value.Truthy(args.Value) {
		return args.True, nil
	}
	return args.False, nil
}
