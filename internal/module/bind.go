package module

import (
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

// Bind gives arguments without a name to the module's parameters, in order,
// and returns them together with the named ones.
func (m *Module) Bind(positional []any, named *value.Dict) (*value.Dict, error) {
	args := named.Clone()
	if m.FreeForm && len(m.Positional) == 0 && len(positional) > 0 {
		args.Set(RawParams, commandLine(positional))
		return args, nil
	}
	for i, v := range positional {
		if i == len(m.Positional) {
			const hint = "name it as KEY=VALUE, or put quotes around a value that has spaces"
			return nil, fmt.Errorf("%s has no parameter left for %s; %s", m.Name, value.Repr(v), hint)
		}
		name := m.Positional[i]
		if name == RestParam {
			args.Set(name, value.NewList(positional[i:]...))
			break
		}
		if args.Has(name) {
			return nil, fmt.Errorf("%s got two values for %s: %s, and %s=", m.Name, name, value.Repr(v), name)
		}
		args.Set(name, v)
	}
	return args, nil
}

// commandLine joins words that the operator's shell has split already.
func commandLine(split []any) string {
	if len(split) == 1 {
		return value.Str(split[0])
	}
	texts := make([]string, len(split))
	for i, word := range split {
		texts[i] = value.Str(word)
	}
	return words.Join(texts)
}
