package returner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
)

// Kind makes a Sink from its options, and opens nothing. A relative path is one beside file.
type Kind func(options *value.Dict, file string) (Sink, error)

// KindOf is the Kind whose options are a struct, tagged as a module's arguments are.
func KindOf[T any](open func(options *T, file string) (Sink, error)) Kind {
	return func(given *value.Dict, file string) (Sink, error) {
		options := new(T)
		if err := schema.Decode("returner", given, options); err != nil {
			return nil, err
		}
		return open(options, file)
	}
}

// Kinds returns those that both the server and the agent have.
func Kinds() map[string]Kind {
	return map[string]Kind{"rawfile_json": KindOf(newFile), "syslog": KindOf(newSyslog), "webhook": KindOf(newWebhook)}
}

// saltPrefixes begin the keys by which Salt configures a returner of that name.
var saltPrefixes = [...]string{"rawfile_json.", "syslog.", "returner.pgjsonb."}

// Configure returns the sinks of a configuration file by name, and its other settings.
func Configure(settings *value.Dict, file string, kinds map[string]Kind) (sinks map[string]Sink, rest *value.Dict, err error) {
	all, rest := settings.Dict("returners").Clone(), settings.Clone()
	for key, v := range settings.Fields() {
		for _, prefix := range saltPrefixes {
			if option, found := strings.CutPrefix(key, prefix); found {
				name := strings.TrimPrefix(strings.TrimSuffix(prefix, "."), "returner.")
				options := all.Dict(name).Clone()
				options.Set(option, v)
				all.SetAt(name, options, settings.PositionOf(key))
				rest.Delete(key)
			}
		}
	}
	sinks = map[string]Sink{}
	for name, options := range all.Fields() {
		sinks[name], err = newSink(name, options, file, kinds)
		if err != nil {
			return nil, nil, all.PositionOf(name).Errorf("the returner %s: %w", name, err)
		}
	}
	return sinks, rest, nil
}

func newSink(name string, given any, file string, kinds map[string]Kind) (Sink, error) {
	options, isDict := given.(*value.Dict)
	if !isDict && given != nil {
		return nil, fmt.Errorf("its options must be `key: value` lines, and are a %s", value.TypeName(given))
	}
	if name == "" || strings.ContainsAny(name, ", ") {
		return nil, errors.New("a name cannot be empty, or have a comma or a space")
	}
	kind := cmp.Or(options.Text("type"), name)
	if kinds[kind] == nil && kind == "pgjsonb" {
		return nil, errors.New("only the server writes to PostgreSQL: move these settings to its configuration")
	} else if kinds[kind] == nil {
		return nil, fmt.Errorf("its type must be one of %s", strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	options = options.Clone()
	options.Delete("type")
	return kinds[kind](options, file)
}
