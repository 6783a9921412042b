package lookup

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

// options reads a lookup's options, and keeps the first mistake for the caller
// to check once.
type options struct {
	values *value.Dict
	err    error
}

func (c *call) options() *options { return &options{values: c.Keywords} }

// withInline splits a term such as "key file=a.csv" into its leading text and
// its options, which win over those given as keywords.
func (c *call) withInline(term, known string) (string, *options, error) {
	parsed, err := words.ParseArgs(term, false, value.Position{})
	if err != nil {
		return "", nil, err
	}
	text, merged := "", c.Keywords.Clone()
	for name, v := range parsed.Fields() {
		// A term may come from a host, so what looks like a template stays text.
		switch {
		case name == words.RawParams:
			text = strings.TrimSpace(value.Str(v)) // options are often lined up in columns
		case hasWord(known, name):
			merged.Set(name, value.Str(v))
		default:
			return "", nil, fmt.Errorf("'%s' is not a valid option: use one of %s", name, strings.ReplaceAll(known, " ", ", "))
		}
	}
	return text, &options{values: merged}, nil
}

func (o *options) given(name string) bool { return o.values.Get(name) != nil }

func (o *options) note(name string, err error) {
	if err != nil {
		o.err = cmp.Or(o.err, fmt.Errorf("option %s: %w", name, err))
	}
}

func (o *options) any(name string, fallback any) any {
	if v, found := o.values.Field(name); found {
		return v
	}
	return fallback
}

func (o *options) text(name, fallback string) string {
	if !o.given(name) {
		return fallback
	}
	return value.Str(o.values.Get(name))
}

func (o *options) bool(name string, fallback bool) bool {
	if !o.given(name) {
		return fallback
	}
	b, err := value.ToBool(o.values.Get(name))
	o.note(name, err)
	return b
}

func (o *options) int(name string, fallback int64) int64 {
	if !o.given(name) {
		return fallback
	}
	n, err := value.ToInt(o.values.Get(name))
	o.note(name, err)
	return n
}

func (o *options) dict(name string) *value.Dict {
	d := o.values.Dict(name)
	if d == nil && o.given(name) {
		o.note(name, fmt.Errorf("expected a dictionary, got %s", value.TypeName(o.values.Get(name))))
	}
	return d
}

// texts reads a list, or a string whose parts are set apart by any of separators.
func texts(v any, separators string) []string {
	var parts []string
	for _, item := range value.AsList(v) {
		if _, isList := value.Items(item); isList {
			parts = append(parts, texts(item, separators)...)
		} else if item != nil {
			parts = append(parts, strings.FieldsFunc(value.Str(item), func(r rune) bool { return strings.ContainsRune(separators, r) })...)
		}
	}
	return parts
}
