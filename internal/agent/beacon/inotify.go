package beacon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsnotify/fsnotify"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
)

// root is a file or folder that is watched. The kernel's watches are on folders,
// since one on a file is lost when that is replaced.
type root struct {
	Mask    []string `arg:"mask" default:"create,delete,modify" choices:"attrib,close_write,create,delete,delete_self,modify,move_self,moved_from,moved_to"`
	Recurse bool     `arg:"recurse"`
	AutoAdd bool     `arg:"auto_add"`
	Exclude []any    `arg:"exclude"`

	path     string
	excluded []*pyre.Regexp
	// places are the root's path with the folders above it resolved and, if it is a link, its target.
	places []string
	exists bool
}

func readInotify(settings *value.Dict) (watcher, error) {
	var s struct {
		Files    *value.Dict `arg:"files,required"`
		Coalesce bool        `arg:"coalesce"` // changes always are
	}
	if err := schema.Decode("inotify", settings, &s); err != nil {
		return nil, err
	}
	var roots []*root
	err := decodeEach("files", s.Files, func(path string) any {
		roots = append(roots, &root{path: filepath.Clean(path)})
		return roots[len(roots)-1]
	})
	for _, r := range roots {
		if !filepath.IsAbs(r.path) {
			return nil, fmt.Errorf("files: %q must be an absolute path", r.path)
		}
		err = errors.Join(err, r.readExclusions())
	}
	return func(ctx context.Context, b *beacon) error {
		kernel, err := fsnotify.NewWatcher()
		if err != nil {
			return fmt.Errorf("%w: see sysctl fs.inotify.max_user_instances", err)
		}
		defer kernel.Close()
		return (&fileWatch{beacon: b, kernel: kernel, roots: roots, folders: map[string]bool{}}).run(ctx)
	}, err
}

// readExclusions takes the beginning of a path, a glob, or {PATTERN: {regex: true}}.
func (r *root) readExclusions() error {
	for _, item := range r.Exclude {
		text, isRegex := value.Str(item), false
		if dict, isDict := item.(*value.Dict); isDict && dict.Len() == 1 {
			text = value.Str(dict.Keys()[0])
			isRegex = value.Truthy(dict.Dict(text).Get("regex"))
		}
		if !isRegex {
			parts := strings.Split(text, "*")
			for i, part := range parts {
				parts[i] = pyre.Escape(part)
			}
			text = "^" + strings.Join(parts, ".*")
			if len(parts) > 1 {
				text += "$"
			}
		}
		pattern, err := pyre.Compile(text, 0)
		if err != nil {
			return fmt.Errorf("exclude: %w", err)
		}
		r.excluded = append(r.excluded, pattern)
	}
	return nil
}

func (r *root) excludes(path string) bool {
	return slices.ContainsFunc(r.excluded, func(pattern *pyre.Regexp) bool {
		match, _ := pattern.Search(path) // one that takes too long excludes nothing
		return match != nil
	})
}

// name returns the first of the mask's names that fits a change, if any does.
func (r *root) name(op fsnotify.Op, isRoot, isFolder bool) string {
	var fitting string
	switch {
	case op.Has(fsnotify.Create) && isFolder:
		fitting = "create moved_to"
	case op.Has(fsnotify.Create) && isRoot && r.exists:
		fitting = "modify close_write moved_to create"
	case op.Has(fsnotify.Create): // or renamed into place, with new content and no write
		fitting = "create moved_to modify close_write"
	case op.Has(fsnotify.Write):
		fitting = "modify close_write"
	case op.Has(fsnotify.Remove) && isRoot:
		fitting = "delete_self delete"
	case op.Has(fsnotify.Remove):
		fitting = "delete"
	case op.Has(fsnotify.Rename) && isRoot:
		fitting = "move_self moved_from delete delete_self"
	case op.Has(fsnotify.Rename):
		fitting = "moved_from delete"
	case op.Has(fsnotify.Chmod):
		fitting = "attrib"
	}
	for name := range strings.FieldsSeq(fitting) {
		if slices.Contains(r.Mask, name) {
			return "IN_" + strings.ToUpper(name)
		}
	}
	return ""
}
