package pillar

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

const maxOrdinary = 4096

var (
	// syntax matches what YAML may read as something other than text.
	syntax = regexp.MustCompile(`[\x00-\x1f\x7f\x{85}\x{2028}\x{2029}\x{feff},\[\]{}"'\\#?*&!|<>]|[:-](?: |$)|^[ %@` + "`]" + `|^---|^\.\.\.| $`)
	// wordInYAML matches a word, unless it is part of an escape, a tag or an anchor.
	wordInYAML = regexp.MustCompile(`(?:^|[\s,\[{"'./-])\w[\w.]*`)
)

// isOrdinary reports whether text adds no structure to YAML, wherever it stands.
// A long one is taken not to be, which is safe and spares a slow search.
func isOrdinary(text string) bool { return len(text) <= maxOrdinary && !syntax.MatchString(text) }

// settle returns the data of a form that has slots. That is Salt's result, which
// comes from parsing the text with its slots filled, provided that the host's
// text has no part in its structure. Parsing the form itself shows that.
func (r *rendering) settle(form, file string) (any, error) {
	guarded, guardedErr := r.parseWith(r.scalar, form, file)
	if guardedErr == nil && !r.holdsSyntax {
		return guarded, nil
	}
	text, _ := r.fill(form)
	if len(text) > maxSize {
		return nil, value.Position{File: file}.Errorf("%w", errTooLarge)
	}
	salts, saltsErr := r.parseWith(yaml.SaltScalar, text, file)
	agrees := func() bool { return guardedErr == nil && saltsErr == nil && r.sameStructure(guarded, salts, false) }
	if agrees() || r.host.isRehearsal {
		return salts, saltsErr
	}
	heardSyntax := r.host.heardSyntax()
	guarded, guardedErr = r.parseWith(r.scalar, r.withOperatorsSyntax(form, heardSyntax), file)
	switch {
	case agrees():
		return salts, nil
	case !heardSyntax:
		r.noteFromGrains(salts) // there is no telling which of it is
		return salts, saltsErr
	case guardedErr != nil && saltsErr != nil:
		return nil, saltsErr
	case r.host.event != nil:
		return guarded, guardedErr // a reaction takes any text, since an event may quote a log
	}
	return nil, value.Position{File: file}.Errorf("%w", cmp.Or(context.Cause(r.host.ctx), errAddsStructure))
}

var errAddsStructure = explained("the text of a grain would add to the structure of the YAML: print it with `| yaml_encode`, or `| json`")

// sameStructure reports whether salts differs from guarded in nothing but scalars
// that were printed whole. Salt reads the quotes and escapes in those. isFree says
// that guarded is within such a value.
func (r *rendering) sameStructure(guarded, salts any, isFree bool) bool {
	isFree = isFree || r.host.event == nil && r.wasPrintedWhole(guarded)
	switch guarded := guarded.(type) {
	case *value.Dict:
		other, isDict := salts.(*value.Dict)
		same := func(a, b any) bool { return r.sameStructure(a, b, isFree) }
		return isDict && value.Repr(value.Tuple(guarded.Keys())) == value.Repr(value.Tuple(other.Keys())) &&
			slices.EqualFunc(guarded.Values(), other.Values(), same)
	case *value.List:
		other, isList := salts.(*value.List)
		return isList && slices.EqualFunc(guarded.Items, other.Items, func(a, b any) bool { return r.sameStructure(a, b, isFree) })
	}
	switch salts.(type) {
	case *value.Dict, *value.List:
		return false
	}
	if value.Equal(guarded, salts) {
		return true
	}
	if isFree {
		r.noteFromGrains(salts)
	}
	return isFree
}

// withOperatorsSyntax returns form with the punctuation of those slots written out
// that owe it to the operator. Their words stay in slots, since grains may be among them.
func (r *rendering) withOperatorsSyntax(form string, heardSyntax bool) string {
	return r.replaceSlots(form, func(s *slot, word string) string {
		if isOrdinary(s.text) || strings.Contains(s.text, slotMark) || heardSyntax && !r.isOperators(s.text) {
			return word
		}
		return wordInYAML.ReplaceAllStringFunc(s.text, func(found string) string {
			start := strings.IndexFunc(found, isWordStart)
			return found[:start] + r.hold(slot{slotKey: slotKey{text: found[start:]}})
		})
	})
}

func isWordStart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// isOperators reports whether a printed text has none of its syntax from the host.
// Templates may do anything to a grain, so this is found out by experiment: the
// file must print the text as often when the host's own texts are made ordinary.
func (r *rendering) isOperators(text string) bool {
	c := r.host
	if c.rehearsal == nil {
		c.rehearsal = &compilation{Compiler: c.Compiler, ctx: c.ctx, id: c.id, grains: c.grains, event: c.event, isRehearsal: true}
		_, _ = c.work(c.rehearsal) // what it has printed by then is all that can be vouched for
	}
	return r.printed[text] <= c.rehearsal.printed[r.file.path][text]
}

// hear is given each value that a template takes from the host, under a name for
// it, and returns the value to use.
func (c *compilation) hear(name string, v any) any {
	if c.isRehearsal {
		return mapTexts(v, func(text string) string { return syntax.ReplaceAllString(text, "_") })
	}
	if c.heard == nil {
		c.heard = map[string]any{}
	}
	c.heard[name] = v
	return v
}

// heardSyntax reports whether templates have read any text from the host that is not ordinary.
func (c *compilation) heardSyntax() (found bool) {
	for _, v := range c.heard {
		mapTexts(v, func(text string) string {
			found = found || !isOrdinary(text)
			return text
		})
	}
	return found
}

// mapTexts returns a copy of v with each text converted, keys too.
func mapTexts(v any, convert func(string) string) any {
	switch v := v.(type) {
	case string:
		return convert(v)
	case value.Bytes:
		return value.Bytes(convert(string(v)))
	case *value.Dict:
		converted := value.NewDict(v.Len())
		for key, entry := range v.All() {
			converted.Set(mapTexts(key, convert), mapTexts(entry, convert))
		}
		return converted
	}
	return value.WithEntries(v, func(entry any) any { return mapTexts(entry, convert) })
}
