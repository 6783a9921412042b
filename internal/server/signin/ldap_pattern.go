package signin

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// pattern is the text of a setting, split at each {{ username }}.
type pattern []string

var (
	placeholder = regexp.MustCompile(`\{\{\s*username\s*\}\}`)
	// termStart and termEnd surround the name in (mail={{ username }}@example.com). A wildcard would leave the name open.
	termStart = regexp.MustCompile(`\(([\w.;-]+)(?::[\w.:]*)?=([^()*]*)$`)
	termEnd   = regexp.MustCompile(`^([^()*]*)\)`)
)

func parsePattern(text string) (pattern, error) {
	p := pattern(placeholder.Split(text, -1))
	if slices.ContainsFunc(p, func(part string) bool { return strings.Contains(part, "{{") || strings.Contains(part, "{%") }) {
		return nil, errors.New("only {{ username }} is replaced, and there is no Jinja: write the rest out")
	}
	return p, nil
}

// parseFilter returns nil for no filter.
func parseFilter(text string) (pattern, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	if text[0] != '(' { // OpenLDAP's library, and so Salt, does without the outer pair
		text = "(" + text + ")"
	}
	p, err := parsePattern(text)
	if err == nil {
		_, err = ldap.CompileFilter(p.filter("name"))
	}
	return p, err
}

func (p pattern) hasName() bool { return len(p) > 1 }

// isDN tells uid={{ username }},dc=example from Active Directory's {{ username }}@example.com.
func (p pattern) isDN() bool { return p.hasName() && strings.Contains(p[0], "=") }

func (p pattern) dn(name string) string { return strings.Join(p, ldap.EscapeDN(name)) }

func (p pattern) filter(name string) string {
	var filled strings.Builder
	for _, before := range p[:len(p)-1] {
		filled.WriteString(before)
		escaped := name
		if term := termStart.FindStringSubmatch(before); term != nil && strings.Contains(term[2], "=") {
			escaped = ldap.EscapeDN(name) // as in (member=uid={{ username }},dc=example)
		}
		filled.WriteString(ldap.EscapeFilter(escaped))
	}
	return filled.String() + p[len(p)-1]
}

// nameTerm is an attribute whose value is a user's name between two fixed texts.
type nameTerm struct{ attribute, prefix, suffix string }

// nameTerms returns the places where a filter looks for the name.
func (p pattern) nameTerms() (terms []nameTerm) {
	for i := 1; i < len(p); i++ {
		if start, end := termStart.FindStringSubmatch(p[i-1]), termEnd.FindStringSubmatch(p[i]); start != nil && end != nil {
			terms = append(terms, nameTerm{start[1], start[2], end[1]})
		}
	}
	return terms
}

// spells reports whether a value has the name letter for letter. The fixed texts may differ in case.
func (t nameTerm) spells(value, name string) bool {
	whole := t.prefix + name + t.suffix
	return len(value) == len(whole) && strings.EqualFold(value, whole) && strings.HasPrefix(value[len(t.prefix):], name)
}

// dnSpells reports whether a DN, as the directory has it, holds the name letter for letter where p puts it.
func (p pattern) dnSpells(stored, name string) bool {
	const mark = "\x00" // in no name, and in no setting
	want, wantErr := ldap.ParseDN(p.dn(mark))
	got, gotErr := ldap.ParseDN(stored)
	if wantErr != nil || gotErr != nil || len(got.RDNs) != len(want.RDNs) {
		return false
	}
	for i, rdn := range want.RDNs {
		for _, part := range rdn.Attributes {
			prefix, suffix, hasName := strings.Cut(part.Value, mark)
			term := nameTerm{part.Type, prefix, suffix}
			if hasName && !slices.ContainsFunc(got.RDNs[i].Attributes, func(a *ldap.AttributeTypeAndValue) bool { return term.spells(a.Value, name) }) {
				return false
			}
		}
	}
	return true
}
