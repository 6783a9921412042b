package module

import (
	"strings"

	"example.com/drover/internal/lang/value"
)

const hiddenArgument = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

// Invocation returns the arguments as a result shows them: those that were given, and each
// parameter under its own name, converted, or else with its default. Secrets and a file's content are hidden.
func (m *Module) Invocation(given *value.Dict) *value.Dict {
	shown := given.Clone()
	for _, p := range m.Params() {
		if p.Name == OtherParams || strings.HasPrefix(p.Name, "_") {
			continue
		}
		shown.Set(p.Name, p.Shown(m.Params().Argument(&p, given)))
	}
	for _, key := range shown.Keys() {
		p := m.Param(value.Str(key))
		if p != nil && shown.Get(value.Str(key)) != nil && (p.Secret || m.Name == "copy" && p.Name == "content") {
			shown.Set(key, hiddenArgument)
		}
	}
	return shown
}
