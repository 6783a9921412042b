package aptsource

import (
	"slices"
	"strings"
)

// Entry is a parsed source line.
type Entry struct {
	Type, URI, Suite string
	// Options are those between brackets, each as NAME=VALUE.
	Options, Components []string
	Comment             string
	Enabled             bool
}

// Entry parses the line. It reports false if the line is not a source.
func (l Line) Entry() (Entry, bool) {
	e := Entry{Comment: l.Comment, Enabled: l.Enabled}
	var rest string
	e.Type, rest, _ = strings.Cut(l.Source, " ")
	if bracketed, hasOptions := strings.CutPrefix(rest, "["); hasOptions {
		var options string
		options, rest, _ = strings.Cut(bracketed, "]")
		e.Options = strings.Fields(options)
	}
	words := strings.Fields(rest)
	if len(words) < 2 {
		return Entry{}, false
	}
	e.URI = words[0]
	e.Suite = words[1]
	e.Components = words[2:]
	return e, true
}

// Line puts the entry together again.
func (e Entry) Line() Line {
	words := []string{e.Type}
	if len(e.Options) > 0 {
		words = append(words, "["+strings.Join(e.Options, " ")+"]")
	}
	words = slices.Concat(words, []string{e.URI, e.Suite}, e.Components)
	return Line{Source: strings.Join(words, " "), Comment: e.Comment, Enabled: e.Enabled}
}

// Option returns an option's value, or "".
func (e Entry) Option(name string) string {
	for _, option := range e.Options {
		if text, found := strings.CutPrefix(option, name+"="); found {
			return text
		}
	}
	return ""
}

// WithOption returns the entry with an option set, unless text is empty.
func (e Entry) WithOption(name, text string) Entry {
	if text == "" {
		return e
	}
	e.Options = slices.Clone(e.Options)
	if i := slices.IndexFunc(e.Options, func(option string) bool { return strings.HasPrefix(option, name+"=") }); i >= 0 {
		e.Options[i] = name + "=" + text
	} else {
		e.Options = append(e.Options, name+"="+text)
	}
	return e
}

// Overlaps reports whether two entries are for one suite of one archive, and share a component or have none.
func (e Entry) Overlaps(other Entry) bool {
	isShared := func(component string) bool { return slices.Contains(other.Components, component) }
	return e.Type == other.Type && strings.TrimRight(e.URI, "/") == strings.TrimRight(other.URI, "/") && e.Suite == other.Suite &&
		(len(e.Components) == 0 || len(other.Components) == 0 || slices.ContainsFunc(e.Components, isShared))
}

// Equals reports whether two entries mean the same to apt, if both are enabled.
func (e Entry) Equals(other Entry) bool {
	return e.Overlaps(other) && sameSet(e.Components, other.Components) && sameSet(e.Options, other.Options)
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
