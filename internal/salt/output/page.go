package output

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/lang/value"
)

const (
	red         = "\x1b[0;31m"
	green       = "\x1b[0;32m"
	blue        = "\x1b[0;34m"
	magenta     = "\x1b[0;35m"
	cyan        = "\x1b[0;36m"
	boldRed     = "\x1b[0;1;31m"
	boldGreen   = "\x1b[0;1;32m"
	boldYellow  = "\x1b[0;1;33m"
	boldBlue    = "\x1b[0;1;34m"
	boldMagenta = "\x1b[0;1;35m"
	plain       = "\x1b[0;0m"
)

// page collects the lines of the outputters that are meant for people.
type page struct {
	strings.Builder
	color bool
}

// line writes exactly one line, whatever text holds.
func (p *page) line(indent int, color, text, suffix string) {
	text = strings.ReplaceAll(printable.Text(text), "\n", `\n`)
	if p.color && color != "" {
		text = color + text + plain
	}
	p.WriteString(strings.Repeat(" ", indent) + text + suffix + "\n")
}

// text writes each line of text, with the bullet before the first.
func (p *page) text(text string, indent int, color, bullet string) {
	for line := range strings.Lines(printable.Text(text)) {
		p.line(indent, color, bullet+strings.TrimSuffix(line, "\n"), "")
		bullet = strings.Repeat(" ", len(bullet))
	}
}

func sortedKeys(d *value.Dict) []any {
	return slices.SortedFunc(slices.Values(d.Keys()), value.CompareKeys)
}

func (p *page) nested(v any, indent int, bullet string) {
	switch v := v.(type) {
	case string:
		p.text(v, indent, green, bullet)
	case value.Bytes:
		p.text(string(v), indent, green, bullet)
	case *value.Dict:
		if indent > 0 {
			p.line(indent, cyan, "----------", "")
		}
		for _, key := range sortedKeys(v) {
			p.line(indent, cyan, value.Str(key), ":")
			entry, _ := v.Lookup(key)
			p.nested(entry, indent+4, "")
		}
	case *value.List, value.Tuple:
		items, _ := value.Items(v)
		for _, item := range items {
			switch item.(type) {
			case *value.Dict, *value.List, value.Tuple:
				p.line(indent, green, "|_", "")
				p.nested(item, indent+2, "")
			default:
				p.nested(item, indent, "- ")
			}
		}
	default:
		p.line(indent, boldYellow, bullet+value.Str(v), "")
	}
}

func (p *page) txt(data any) {
	d, isDict := data.(*value.Dict)
	if !isDict {
		p.text(value.Str(data), 0, "", "")
		return
	}
	for host, result := range d.Fields() {
		for line := range strings.Lines(printable.Text(value.Str(result))) {
			p.line(0, "", host+": "+strings.TrimSuffix(line, "\n"), "")
		}
	}
}

var keySections = []struct{ name, title, titleColor, color string }{
	{"local", "Local Keys:", boldMagenta, magenta},
	{"minions", "Accepted Keys:", boldGreen, green},
	{"minions_denied", "Denied Keys:", boldMagenta, magenta},
	{"minions_pre", "Unaccepted Keys:", boldRed, red},
	{"minions_rejected", "Rejected Keys:", boldBlue, blue},
}

// keys writes salt-key's listing. A section is a list of ids, or a dict from
// id to fingerprint. Other data is written as nested writes it.
func (p *page) keys(data any, indent int) {
	sections, _ := data.(*value.Dict)
	for _, section := range keySections {
		members, present := sections.Field(section.name)
		if !present {
			continue
		}
		p.line(indent, section.titleColor, section.title, "")
		if prints, isDict := members.(*value.Dict); isDict {
			for _, id := range sortedKeys(prints) {
				fingerprint, _ := prints.Lookup(id)
				p.line(indent, section.color, value.Str(id)+":  "+value.Str(fingerprint), "")
			}
		}
		ids, _ := value.Items(members)
		for _, id := range slices.SortedFunc(slices.Values(ids), value.CompareKeys) {
			p.line(indent, section.color, value.Str(id), "")
		}
	}
	if p.Len() == 0 {
		p.nested(data, indent, "")
	}
}
