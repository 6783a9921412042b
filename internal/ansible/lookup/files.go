package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

func (c *call) read(name string) (string, error) {
	path, err := c.locate("files", name)
	if err != nil {
		return "", fmt.Errorf("Unable to access the file '%s': File not found. %w", name, err)
	}
	data, wasEncrypted, err := c.Files.Open(path)
	c.readVault = c.readVault || wasEncrypted
	return string(data), err
}

// readText is read for a file that is parsed, in whichever way it was saved.
func (c *call) readText(name, encoding string) (string, error) {
	data, err := c.read(name)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(strings.ToLower(encoding), "utf") {
		return textfile.Decode([]byte(data)), nil
	}
	return jinja.Decode(strings.ReplaceAll(data, "\r\n", "\n"), encoding, "strict")
}

func file(c *call) ([]any, error) {
	o := c.options()
	left, right := o.bool("lstrip", false), o.bool("rstrip", true)
	return c.eachText(func(name string) ([]any, error) {
		text, err := c.read(name)
		if left {
			text = strings.TrimLeftFunc(text, unicode.IsSpace)
		}
		if right {
			text = strings.TrimRightFunc(text, unicode.IsSpace)
		}
		return []any{text}, cmp.Or(o.err, err)
	})
}

func unvault(c *call) ([]any, error) {
	return c.eachText(func(name string) ([]any, error) {
		text, err := c.read(name)
		return []any{text}, err
	})
}

const templateSyntaxOptions = "variable_start_string variable_end_string comment_start_string comment_end_string " +
	"block_start_string block_end_string trim_blocks lstrip_blocks"

func template(c *call) ([]any, error) {
	o := c.options()
	syntax := jinja.DefaultSyntax()
	for name := range strings.FieldsSeq(templateSyntaxOptions) {
		if o.given(name) {
			o.note(name, syntax.Set(name, o.any(name, nil)))
		}
	}
	vars := o.dict("template_vars")
	if exceedsDepth(vars, value.MaxDepth) {
		return nil, fmt.Errorf("template_vars is nested more than %d deep, or contains itself", value.MaxDepth)
	}
	return c.eachText(func(name string) ([]any, error) {
		path, err := c.locate("templates", name)
		if err := cmp.Or(o.err, err); err != nil {
			return nil, err
		}
		v, err := c.Render(c.Scope, Template{Path: path, Name: name, Syntax: syntax, Vars: vars})
		return []any{v}, err
	})
}

func exceedsDepth(v any, room int) bool {
	inner, _ := value.Items(v)
	if d, ok := v.(*value.Dict); ok {
		inner = d.Values()
	}
	return room < 0 || slices.ContainsFunc(inner, func(item any) bool { return exceedsDepth(item, room-1) })
}

// fileGlob matches only the last part of a path, in the first folder that has a match.
func fileGlob(c *call) ([]any, error) {
	return c.eachText(func(term string) ([]any, error) {
		dir, pattern := filepath.Split(term)
		if dir != "" {
			found, err := c.locate("files", dir)
			if err != nil {
				c.Warn("fileglob: there is no folder " + dir)
				return nil, nil
			}
			return filesMatching(found, pattern), nil
		}
		for _, place := range SearchPath(c.Scope) {
			for _, dir := range []string{filepath.Join(place, "files"), place} {
				if paths := filesMatching(dir, pattern); paths != nil {
					return paths, nil
				}
			}
		}
		return nil, nil
	})
}

func filesMatching(dir, pattern string) (paths []any) {
	entries, _ := os.ReadDir(dir) // as for a shell, a folder that cannot be read has no matches
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' && !strings.HasPrefix(pattern, ".") || !pyre.Fnmatch(pattern, name) {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func firstFound(c *call) ([]any, error) {
	search := candidateSearch{options: &options{values: c.Keywords.Clone()}}
	if len(c.Terms) == 0 {
		search.add(c.Keywords.Get("files"))
	}
	search.addTerms(c.Terms)
	skip := search.bool("skip", false)
	if search.err != nil {
		return nil, search.err
	}
	for _, name := range search.names {
		if path, err := c.locate(folderFor(c.Action), name); err == nil {
			return []any{path}, nil
		}
	}
	if skip {
		return nil, nil
	}
	return nil, errors.New("No file was found when using first_found. Tried: " + strings.Join(search.names, ", "))
}

// folderFor returns the folder of a role that with_first_found searches for a
// task's action. lookup('first_found') has no action, and searches none.
func folderFor(action string) string {
	action = action[strings.LastIndexByte(action, '.')+1:]
	switch {
	case action == "":
		return ""
	case strings.Contains(action, "template"):
		return "templates"
	case strings.Contains(action, "var"):
		return "vars"
	}
	return "files"
}

// candidateSearch gathers the names that first_found tries. A term that is a
// dictionary replaces the options for itself and for the terms after it.
type candidateSearch struct {
	*options
	names []string
}

func (s *candidateSearch) addTerms(terms []any) {
	for _, term := range terms {
		switch term := term.(type) {
		case *value.Dict:
			s.values = term
			s.add(term.Get("files"))
		case *value.List:
			s.addTerms(term.Items)
		default:
			s.add(term)
		}
	}
}

func (s *candidateSearch) add(files any) {
	names, paths := texts(files, ",;"), texts(s.values.Get("paths"), ",:;")
	if paths == nil {
		s.names = append(s.names, names...)
	}
	for _, path := range paths {
		for _, name := range names {
			if !filepath.IsAbs(name) {
				name = path + "/" + name
			}
			s.names = append(s.names, name)
		}
	}
}
