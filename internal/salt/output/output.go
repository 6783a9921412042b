// Package output holds Salt's outputters.
package output

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// Options are the flags that shape an outputter's text.
type Options struct {
	// Indent is nil unless --out-indent was given.
	Indent *int
	Color  bool
	// StateOutput is one of StateModes, or empty for full. HideClean is --state-verbose=False.
	StateOutput string
	HideClean   bool
}

const maxIndent = 100

// Names returns the names of the outputters.
func Names() []string {
	return []string{"nested", "highstate", "json", "yaml", "txt", "raw", "quiet", "key"}
}

// Format returns data as the named outputter prints it, final newline included.
// The name "" is nested. Control characters in data are spelt out.
func Format(name string, data any, o Options) (string, error) {
	if o.indent(0) > maxIndent {
		return "", fmt.Errorf("the indent is more than the limit of %d", maxIndent)
	}
	data = value.From(data)
	p := &page{color: o.Color}
	switch cmp.Or(name, "nested") {
	case "nested":
		p.nested(data, max(o.indent(0), 0), "")
	case "highstate":
		p.highstate(data, o)
	case "key":
		p.keys(data, max(o.indent(0), 0))
	case "txt":
		p.txt(data)
	case "raw":
		p.text(value.Str(data), 0, "", "")
	case "json":
		return asJSON(data, o.indent(4))
	case "yaml":
		return asYAML(data, o.indent(2))
	case "quiet":
	default:
		return "", fmt.Errorf("there is no outputter %q; use one of %s", name, strings.Join(Names(), ", "))
	}
	return p.String(), nil
}

func (o Options) indent(fallback int) int {
	if o.Indent == nil {
		return fallback
	}
	return *o.Indent
}

func asJSON(data any, indent int) (string, error) {
	style := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": "}
	if indent >= 0 {
		style.Multiline = true
		style.Indent = strings.Repeat(" ", indent)
		style.ItemSeparator = ","
	}
	text, err := style.Append(nil, data)
	if err != nil {
		return "", err
	}
	return printable.Text(string(text)) + "\n", nil
}

func asYAML(data any, indent int) (string, error) {
	style := yaml.Style{Indent: indent, SortKeys: true, Binary: true}
	if indent < 0 {
		style.Layout = yaml.Flow
	}
	text, err := style.Dump(data)
	return printable.Text(text), err
}
