package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/serial"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type serializeArgs struct {
	installArgs
	encodingArgs
	Dataset     any    `arg:"dataset" doc:"The data."`
	Pillar      string `arg:"dataset_pillar" doc:"The key of the pillar that has the data."`
	Serializer  string `arg:"serializer" doc:"The format: yaml (the default), json, toml, configparser or python."`
	Formatter   string `arg:"formatter" doc:"The older name of serializer."`
	Options     []any  `arg:"serializer_opts" doc:"Options of the format, such as indent, as a list of pairs."`
	Merge       bool   `arg:"merge_if_exists" doc:"Lay the data over what the file has."`
	ReadOptions []any  `arg:"deserializer_opts" doc:"Options for reading the file; encoding, which must be UTF-8, is the only one."`
}

func serializeState(ctx context.Context, call *module.Call, args *serializeArgs) (*module.StateResult, error) {
	if args.Serializer != "" && args.Formatter != "" {
		return nil, errors.New("Only one of serializer and formatter are allowed")
	}
	format, err := serial.Find(strings.ToLower(cmp.Or(args.Serializer, args.Formatter, "yaml")))
	if err != nil {
		return nil, err
	}
	data, err := args.data(ctx, call)
	if err != nil {
		return nil, err
	}
	exists := managed.Peek(args.Name, true) != nil
	if !exists && !args.Create {
		return module.Unchanged("File %s is not present and is not set for creation", args.Name), nil
	}
	wanted, err := args.with(call, args.Mode)
	if err != nil {
		return nil, err
	}
	var old any
	if exists && args.Merge {
		old, err = args.load(format)
		if err != nil {
			return nil, fmt.Errorf("Failed to deserialize existing data in %s: %w", args.Name, err)
		}
		data = value.Merged(old, data)
	}
	if old != nil && value.Equal(old, data) {
		changes, err := wanted.apply(ctx, call, args.Name, true)
		if err != nil || changes.Len() == 0 {
			return module.Unchanged("The file %s is in the correct state", args.Name), err
		}
		return changed(call, changes, "File %s updated", pendingFile, args.Name), nil
	}
	return args.store(ctx, call, format, old, data, wanted)
}

func (a *serializeArgs) data(ctx context.Context, call *module.Call) (any, error) {
	switch {
	case a.Pillar != "" && value.Truthy(a.Dataset):
		return nil, errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case a.Pillar != "":
		return fromPillar(ctx, call, a.Pillar, ":")
	case a.Dataset == nil:
		return nil, errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	return a.Dataset, nil
}

// pairs joins a list of dicts.
func pairs(argument string, list []any) (*value.Dict, error) {
	joined := value.NewDict(len(list))
	for _, item := range list {
		pair, isPair := item.(*value.Dict)
		if !isPair {
			return nil, fmt.Errorf("%s must be a list of NAME: VALUE, and has %s", argument, value.Repr(item))
		}
		joined.Update(pair)
	}
	return joined, nil
}

func (a *serializeArgs) load(format serial.Format) (any, error) {
	options, err := pairs("deserializer_opts", a.ReadOptions)
	if err != nil {
		return nil, err
	}
	for name, v := range options.Fields() {
		if name != "encoding" || !strings.EqualFold(strings.ReplaceAll(value.Str(v), "-", ""), "utf8") {
			return nil, fmt.Errorf("Drover does not have %s: %s in deserializer_opts", name, value.Str(v))
		}
	}
	text, err := contentOf(a.Name)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	return format.Load(textfile.Decode([]byte(text)))
}

func (a *serializeArgs) store(
	ctx context.Context, call *module.Call, format serial.Format, old, data any, wanted access,
) (*module.StateResult, error) {
	options, err := pairs("serializer_opts", a.Options)
	if err != nil {
		return nil, err
	}
	text, err := format.Dump(data, options)
	if err != nil {
		return nil, err
	}
	text, err = a.encode(text + "\n")
	if err != nil {
		return nil, err
	}
	result, err := a.install(ctx, call, file.MemorySource([]byte(text), 0), wanted)
	if err != nil {
		return nil, err
	}
	if old != nil && a.ShowChanges && result.Changes.Has("diff") {
		result.Changes.Set("diff", dataDiff(old, data))
	}
	if result.Verdict == module.Pending {
		result.Comment = "Dataset will be serialized and stored into " + a.Name
	}
	return result, nil
}

// dataDiff gives the old and new value under each key that merging has changed.
func dataDiff(old, merged any) any {
	before, wasDict := old.(*value.Dict)
	after, isDict := merged.(*value.Dict)
	if !wasDict || !isDict {
		return value.DictOf("old", old, "new", merged)
	}
	diff := value.NewDict(0)
	for key, v := range after.All() {
		was, existed := before.Lookup(key)
		if !existed {
			was = "<_null_>"
		}
		if !value.Equal(was, v) {
			diff.Set(key, dataDiff(was, v))
		}
	}
	return diff
}
