package agent

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/job"
)

// checkSignature refuses a call that does not fit one of Salt's functions. It
// does so in Salt's words, which scripts look for.
func checkSignature(m *module.Module, call *job.Call) error {
	var unknown, missing []string
	for name, v := range call.Kwargs.Fields() {
		if m.Param(name) == nil {
			unknown = append(unknown, name+"="+value.Str(v))
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("ERROR executing '%s': The following keyword arguments are not valid: %s", call.Function, strings.Join(unknown, ", "))
	}
	given := len(call.Positional())
	for _, name := range m.Positional[min(given, len(m.Positional)):] {
		p := m.Param(name)
		if p != nil && p.Required && name != module.RestParam && !call.Kwargs.Has(name) && !slices.ContainsFunc(p.Aliases, call.Kwargs.Has) {
			missing = append(missing, value.Repr(name))
		}
	}
	var fault string
	switch {
	case len(missing) > 0:
		fault = fmt.Sprintf("missing %d required positional %s: %s", len(missing), byCount(len(missing), "argument", "arguments"), strings.Join(missing, " and "))
	case given > len(m.Positional) && !m.FreeForm && !slices.Contains(m.Positional, module.RestParam):
		fault = fmt.Sprintf("takes %d positional %s but %d %s given",
			len(m.Positional), byCount(len(m.Positional), "argument", "arguments"), given, byCount(given, "was", "were"))
	default:
		return nil
	}
	_, short, _ := strings.Cut(m.Name, ".")
	return fmt.Errorf("Passed invalid arguments to %s: %s() %s\n\n%s", call.Function, short, fault, strings.TrimSpace(m.Help()))
}

func byCount(count int, one, others string) string {
	if count == 1 {
		return one
	}
	return others
}
