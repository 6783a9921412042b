package module

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// BindCall is Bind for a call that is about to run, with errors in Salt's words.
func (m *Module) BindCall(positional []any, named *value.Dict) (*value.Dict, error) {
	if m.IsFunction() {
		if err := m.checkSignature(positional, named); err != nil {
			return nil, err
		}
	}
	args, err := m.Bind(positional, named)
	if err != nil {
		return nil, fmt.Errorf("Passed invalid arguments to %s: %w", m.Name, err)
	}
	return args, nil
}

// checkSignature refuses a call that does not fit one of Salt's functions. It
// does so in Salt's words, which scripts look for.
func (m *Module) checkSignature(positional []any, named *value.Dict) error {
	var unknown, missing []string
	for name, v := range named.Fields() {
		if m.Param(name) == nil {
			unknown = append(unknown, name+"="+value.Str(v))
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("ERROR executing '%s': The following keyword arguments are not valid: %s", m.Name, strings.Join(unknown, ", "))
	}
	given := len(positional)
	for _, name := range m.Positional[min(given, len(m.Positional)):] {
		p := m.Param(name)
		if p != nil && p.Required && name != RestParam && !named.Has(name) && !slices.ContainsFunc(p.Aliases, named.Has) {
			missing = append(missing, value.Repr(name))
		}
	}
	var fault string
	switch {
	case len(missing) > 0:
		noun := byCount(len(missing), "argument", "arguments")
		fault = fmt.Sprintf("missing %d required positional %s: %s", len(missing), noun, strings.Join(missing, " and "))
	case given > len(m.Positional) && !m.FreeForm && !slices.Contains(m.Positional, RestParam):
		fault = fmt.Sprintf("takes %d positional %s but %d %s given",
			len(m.Positional), byCount(len(m.Positional), "argument", "arguments"), given, byCount(given, "was", "were"))
	default:
		return nil
	}
	_, short, _ := strings.Cut(m.Name, ".")
	return fmt.Errorf("Passed invalid arguments to %s: %s() %s\n\n%s", m.Name, short, fault, strings.TrimSpace(m.Help()))
}

func byCount(count int, one, others string) string {
	if count == 1 {
		return one
	}
	return others
}
