package archive

import (
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
)

// selection says which entries are unpacked, under which names, and how.
type selection struct {
	reading
	isZip       bool
	archiveName string

	include, exclude []string
	// By default an excluded name matches below any folder, and an included one only from the start.
	anchored, unanchored bool
	// literal patterns have no wildcards, and shallow ones do not cover what is in a folder.
	literal, shallow, ignoreCase bool

	// top is the folder that every entry is put in.
	top     string
	strip   int
	renames []rename
	// flatten drops every folder, as unzip -j does.
	flatten bool
	// omitNewer is keep_newer for a zip file: a newer file is not listed, and gets no owner or mode.
	omitNewer              bool
	keepOld, keepNewer     bool
	ownOwner, numericOnly  bool
	umasked, touch         bool
	keepFolders, keepLinks bool

	// found has the items of include that have matched.
	found map[string]bool
}

// wants reports whether the entry stored under a name is to be unpacked.
func (s *selection) wants(name string) bool {
	included := len(s.include) == 0
	for _, pattern := range s.include {
		if s.covers(pattern, name, s.unanchored) {
			included, s.found[pattern] = true, true
		}
	}
	return included && !slices.ContainsFunc(s.exclude, func(pattern string) bool { return s.covers(pattern, name, !s.anchored) })
}

// covers reports whether a pattern matches a name, or a folder that it is in. For unzip, only the whole name counts.
func (s *selection) covers(pattern, name string, unanchored bool) bool {
	if s.ignoreCase {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	if s.isZip {
		return pyre.Fnmatch(pattern, name)
	}
	if s.literal {
		pattern = quoteWildcards.Replace(pattern)
	}
	pattern, name = path.Clean(pattern), path.Clean(name)
	for {
		if pyre.Fnmatch(pattern, name) || !s.shallow && pyre.Fnmatch(pattern+"/*", name) {
			return true
		}
		_, rest, hasFolder := strings.Cut(name, "/")
		if !hasFolder || !unanchored {
			return false
		}
		name = rest
	}
}

var quoteWildcards = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// targetName returns the name that an entry or a hard link's target gets, or "" if nothing is left of it.
func (s *selection) targetName(name, kind string) string {
	isFolder := strings.HasSuffix(name, "/")
	name = strings.TrimLeft(s.renamed(name, kind), "/")
	if name == "" && isFolder && !s.isZip { // tar treats a folder with an empty name as dest itself
		name = "./"
	}
	for range s.strip {
		_, name, _ = strings.Cut(name, "/")
		if name == "" {
			break
		}
		name = strings.TrimLeft(name, "/")
	}
	if s.flatten {
		_, name = path.Split(name)
	}
	if s.top != "" && name != "" && !strings.HasPrefix(path.Clean(name)+"/", path.Clean(s.top)+"/") {
		name = s.top + "/" + name
	}
	return name
}
