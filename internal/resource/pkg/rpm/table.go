package rpm

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// table is the transaction that a program offers.
type table struct {
	added     []Package // beside any other version
	replacing []Package // in place of another version
	removed   []Package
	// streams are the modules that it enables or resets, or whose profiles it changes.
	streams resource.Changes
}

// parseTable reads the table in a program's output, and reports whether there is one.
func parseTable(stdout string) (t table, ok bool) {
	text, _, ok := strings.Cut(stdout, "\nTransaction Summary")
	if !ok {
		return t, false
	}
	var section *[]Package
	var row []string
	var streamVerb string // set below a heading such as "Enabling module streams:"
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case line[0] != ' ':
			section, streamVerb = t.section(strings.TrimSpace(line))
			row = nil
		case streamVerb != "":
			t.streams = append(t.streams, resource.Change{Subject: words[0], Property: pkg.StreamProperty, New: streamVerb})
		case section == nil:
		case words[0] == "replacing":
			t.removed = append(t.removed, parseReplaced(words[1:])...)
		default:
			// The name, architecture, version, repository and size; a long word pushes the rest to the next line.
			row = append(row, words...)
			if len(row) < 5 {
				continue
			}
			if p, ok := parsePackage(row[0], row[1], row[2]); ok {
				*section = append(*section, p)
			}
			row = nil
		}
	}
	return t, true
}

// section returns the list for the rows below a heading, or nil if they are not packages.
// If they are modules, it returns the heading's verb.
func (t *table) section(heading string) (packages *[]Package, streamVerb string) {
	heading, ok := strings.CutSuffix(heading, ":")
	verb, rest, _ := strings.Cut(strings.ToLower(heading), " ")
	switch {
	case !ok || strings.Contains(rest, "groups"):
	case strings.HasPrefix(rest, "module"):
		return nil, verb
	case verb == "installing":
		return &t.added, ""
	case verb == "upgrading" || verb == "updating" || verb == "downgrading":
		return &t.replacing, ""
	case verb == "removing":
		return &t.removed, ""
	}
	return nil, ""
}

// parseReplaced reads NAME.ARCH VERSION, or dnf5's NAME ARCH VERSION REPOSITORY SIZE.
func parseReplaced(words []string) []Package {
	if len(words) == 2 {
		name, arch := cutArch(words[0])
		words = []string{name, arch, words[1]}
	}
	if len(words) < 3 {
		return nil
	}
	p, _ := parsePackage(words[0], words[1], words[2])
	return []Package{p}
}

func cutArch(word string) (name, arch string) {
	suffix := filepath.Ext(word)
	return strings.TrimSuffix(word, suffix), strings.TrimPrefix(suffix, ".")
}

// applyTo returns the packages of a system after the transaction.
func (t table) applyTo(before []Package) []Package {
	kept := slices.DeleteFunc(without(before, t.removed), func(p Package) bool { return slices.ContainsFunc(t.replacing, p.sameSlot) })
	return append(kept, without(slices.Concat(t.added, t.replacing), kept)...)
}
