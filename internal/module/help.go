package module

import (
	"fmt"
	"strings"
)

// Documented returns the parameters that users write.
func (m *Module) Documented() []Param {
	var documented []Param
	for _, p := range m.Params() {
		switch {
		case p.Doc == "":
			continue
		case p.Name == RawParams:
			p.Name = "(free form)"
		case p.Name == RestParam:
			p.Name = "(words)"
		case p.Name == OtherParams:
			p.Name = "(any name)"
		}
		documented = append(documented, p)
	}
	return documented
}

// Help describes the module as plain text.
func (m *Module) Help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", m.Name, m.Summary)
	if m.NoCheckMode {
		text.WriteString("Check mode skips it.\n")
	}
	for _, p := range m.Documented() {
		fmt.Fprintf(&text, "\n  %s  (%s)\n      %s\n", p.Name, p.Traits(), p.Doc)
	}
	return text.String()
}
