// Package galaxy fetches the roles and collections that a requirements file
// lists, from git URLs, archives and folders.
package galaxy

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/passwd"
)

// maxIncludes bounds how deep requirements files include each other.
const maxIncludes = 20

type origin int

const (
	fromGalaxy origin = iota
	fromGit
	fromArchive
	fromFolder
)

// Requirement is one role, or one or more collections.
type Requirement struct {
	IsCollection bool
	// Name is set for a role. A collection's name comes from its own metadata.
	Name            string
	Source, Version string
	At              value.Position

	origin origin
	// within is the folder of the source that holds the collections.
	within string
	// unknownKeys are the entry's keys that Ansible ignores too. Other tools keep notes in them.
	unknownKeys []string
}

// Read returns what a requirements file lists.
func Read(files *loader.Loader, file string) ([]*Requirement, error) { return read(files, file, 0) }

func read(files *loader.Loader, file string, depth int) (all []*Requirement, err error) {
	if depth > maxIncludes {
		return nil, fmt.Errorf("%s: requirements include each other more than %d deep", file, maxIncludes)
	}
	content, err := files.Load(file)
	if err != nil {
		return nil, err
	}
	sections, isDict := content.(*value.Dict)
	if !isDict {
		sections = value.DictOf("roles", content)
	}
	for section, listed := range sections.Fields() {
		at := cmp.Or(sections.PositionOf(section), value.Position{File: file})
		entries, isList := value.Items(listed)
		if section != "roles" && section != "collections" || !isList && listed != nil {
			return nil, at.Errorf("a requirements file is a list of roles, or has the lists `roles` and `collections`")
		}
		for _, entry := range entries {
			found, err := readEntry(files, section, entry, at, depth)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func readEntry(files *loader.Loader, section string, entry any, at value.Position, depth int) ([]*Requirement, error) {
	fields, isDict := entry.(*value.Dict)
	if _, isText := entry.(string); isDict {
		at = fields.Position()
	} else if !isText {
		return nil, at.Errorf("an entry of %s must be text or a dictionary, and is a %s", section, value.TypeName(entry))
	}
	if included := fields.Text("include"); included != "" && section == "roles" {
		return read(files, beside(at, included), depth+1)
	}
	parse := parseRole
	known := []string{"src", "name", "role", "version", "scm"}
	if section == "collections" {
		parse = parseCollection
		known = []string{"name", "source", "version", "type"}
	}
	if fields.Has("signatures") {
		return nil, fields.PositionOf("signatures").Errorf("signatures is not supported: install this one with ansible-galaxy, which verifies them")
	}
	r, err := parse(entry, at)
	if err != nil {
		return nil, err
	}
	for key := range fields.Fields() {
		if !slices.Contains(known, key) {
			r.unknownKeys = append(r.unknownKeys, key)
		}
	}
	return []*Requirement{r}, nil
}

// beside resolves a relative path from the working folder, as Ansible does. If nothing is there, it
// tries the folder of the file that names it.
func beside(at value.Position, name string) string {
	name = passwd.ExpandHome(strings.TrimPrefix(name, "file://"))
	if loader.Exists(name) || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(at.File), name)
}

func text(fields *value.Dict, names ...string) string {
	for _, name := range names {
		if v := fields.Get(name); v != nil {
			return strings.TrimSpace(value.Str(v))
		}
	}
	return ""
}

// parseRole reads "SOURCE[,VERSION[,NAME]]", or the same as a dictionary.
func parseRole(entry any, at value.Position) (*Requirement, error) {
	fields, _ := entry.(*value.Dict)
	whole, _ := entry.(string)
	parts := strings.Split(cmp.Or(strings.TrimSpace(whole), text(fields, "src", "role", "name"))+",,", ",")
	r := &Requirement{Source: parts[0], Version: cmp.Or(text(fields, "version"), parts[1]), Name: parts[2], At: at}
	if fields.Has("src") {
		r.Name = cmp.Or(text(fields, "name", "role"), r.Name)
	}
	switch scm := text(fields, "scm"); {
	case scm == "git":
		r.Source = "git+" + strings.TrimPrefix(r.Source, "git+")
	case scm != "" || strings.HasPrefix(r.Source, "hg+"):
		return nil, at.Errorf("only git is supported as scm")
	}
	r.classify()
	if r.Name == "" {
		r.Name = path.Base(strings.TrimRight(r.Source, "/"))
		for _, ending := range append(archiveEndings, ".git") {
			r.Name = strings.TrimSuffix(r.Name, ending)
		}
		r.Name = r.Name[strings.LastIndexAny(r.Name, ":@")+1:]
	}
	if r.Source == "" || !filepath.IsLocal(r.Name) || filepath.Clean(r.Name) == "." {
		return nil, at.Errorf("a role needs a src, and a name that stays inside the folder of roles")
	}
	return r, nil
}

// parseCollection reads "SOURCE[#FOLDER][,VERSION]", or the same as a dictionary.
func parseCollection(entry any, at value.Position) (*Requirement, error) {
	fields, _ := entry.(*value.Dict)
	whole, _ := entry.(string)
	kind := text(fields, "type")
	source := cmp.Or(strings.TrimSpace(whole), text(fields, "name", "source"))
	r := &Requirement{IsCollection: true, Source: source, Version: text(fields, "version"), At: at}
	if fields.Has("source") && kind != "" && kind != "galaxy" {
		r.Source = text(fields, "source")
	}
	if kind == "git" {
		r.Source = "git+" + strings.TrimPrefix(r.Source, "git+")
	} else if !slices.Contains([]string{"", "galaxy", "url", "file", "dir", "subdirs"}, kind) {
		return nil, at.Errorf("the type %s is not one of git, url, file, dir, subdirs and galaxy", kind)
	}
	r.classify()
	if kind == "url" {
		r.origin = fromArchive
	}
	switch r.origin {
	case fromGit:
		var version string
		r.Source, version, _ = strings.Cut(r.Source, ",")
		r.Source, r.within, _ = strings.Cut(r.Source, "#")
		r.Version = cmp.Or(version, r.Version)
		r.within = strings.Trim(r.within, "/")
	case fromGalaxy:
		r.Name, _, _ = strings.Cut(r.Source, ":")
	}
	if _, _, isName := playbook.SplitCollection(r.Name + ".x"); r.origin == fromGalaxy && !isName || r.within != "" && !filepath.IsLocal(r.within) {
		return nil, at.Errorf("%q is not a collection's name, a git URL, an archive or a folder", r.shown())
	}
	return r, nil
}

var archiveEndings = []string{".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip"}

func (r *Requirement) classify() {
	address, isGit := strings.CutPrefix(r.Source, "git+")
	isURL := strings.Contains(address, "://") && !strings.HasPrefix(address, "file://")
	bare, _, _ := strings.Cut(address, "?")
	info, err := os.Stat(beside(r.At, address))
	switch {
	case isGit || strings.HasPrefix(address, "git@"):
		r.origin, r.Source = fromGit, address
	case isURL && slices.ContainsFunc(archiveEndings, func(ending string) bool { return strings.HasSuffix(bare, ending) }):
		r.origin = fromArchive
	case isURL:
		r.origin = fromGit
	case err == nil && info.IsDir():
		r.origin = fromFolder
		r.Source = beside(r.At, address)
	case err == nil || strings.Contains(address, "/"):
		r.origin = fromArchive
		r.Source = beside(r.At, address)
	}
}

// shown is the source without any password or token in it.
func (r *Requirement) shown() string {
	scheme, rest, isURL := strings.Cut(r.Source, "://")
	if host, _, _ := strings.Cut(rest, "/"); isURL && strings.Contains(host, "@") {
		return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
	}
	return r.Source
}
