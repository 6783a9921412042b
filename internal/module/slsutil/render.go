package slsutil

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/serial"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

func renderFunctions() []*module.Module {
	return []*module.Module{
		private(hosted("slsutil.renderer path string default_renderer", "Render a file or a text.", render)),
		hosted("defaults.get key default", "Return a value of a formula's defaults.yaml or defaults.json.", getDefault),
		pure("slsutil.serialize serializer obj", "Return a value as YAML, JSON or the like.", serialize),
		pure("slsutil.deserialize serializer stream_or_string", "Read YAML, JSON or the like.", deserialize),
		pure("slsutil.boolstr value true false", "Return one of two texts, by whether a value is true.", boolText),
		hosted("slsutil.banner width commentchar borderchar blockstart blockend title text newline", "Return a comment for the top of a managed file.",
			banner),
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
		template.Text, err = readText(ctx, call, args.Path, args.Env)
		if err != nil {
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

type serializer struct {
	Name string `arg:"serializer,required" doc:"The format, such as yaml or json."`
}

type serializeArgs struct {
	serializer
	Value   any         `arg:"obj" doc:"The value."`
	Options *value.Dict `arg:"*" doc:"The format's options, such as indent."`
}

func serialize(args *serializeArgs) (any, error) {
	format, err := serial.Find(args.Name)
	if err != nil {
		return nil, err
	}
	// These are Python's defaults, in place of those of file.serialize.
	options := value.NewDict(0)
	switch args.Name {
	case "yaml":
		options = value.DictOf("default_flow_style", nil)
	case "json":
		options = value.DictOf("indent", nil, "sort_keys", false)
		if args.Options.Get("indent") == nil {
			options.Set("separators", value.NewList(", ", ": "))
		}
	}
	options.Update(args.Options)
	return format.Dump(args.Value, options)
}

type deserializeArgs struct {
	serializer
	Text string `arg:"stream_or_string,required" doc:"The text."`
}

func deserialize(args *deserializeArgs) (any, error) {
	if args.Name == "yaml" { // plain YAML 1.1, in which 010 is octal, and not that of sls files
		return yaml.ParseData(args.Text)
	}
	format, err := serial.Find(args.Name)
	if err != nil {
		return nil, err
	}
	return format.Load(args.Text)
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
