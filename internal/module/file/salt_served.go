package file

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file"
)

const (
	// maxLinkDepth bounds the links to folders that are followed one within another, which may lead in a circle.
	maxLinkDepth = 8
	// maxServed bounds what such links may bring a listing to.
	maxServed = 250_000
)

// servedTree lists a folder of file_roots, under names that begin below it. With follow, a link stands
// for what it leads to, and stays a link only if that is nothing.
func servedTree(ctx context.Context, call *module.Call, env, dir string, follow bool) (entries []wire.File, exists bool, err error) {
	if call.Agent == nil {
		return nil, false, module.ErrNoAgent
	}
	dir = path.Clean(dir)
	l := &servedListing{roots: call.Agent.Roots(), env: env, follow: follow}
	if err := l.add(ctx, dir, 0); err != nil {
		return nil, false, err
	}
	for i, entry := range l.entries {
		l.entries[i].Name = strings.TrimPrefix(entry.Name, dir+"/")
	}
	if len(l.entries) > 0 || dir == "." {
		return l.entries, true, nil
	}
	siblings, err := l.roots.List(ctx, env, path.Dir(dir))
	return nil, slices.ContainsFunc(siblings, func(f wire.File) bool { return f.Name == dir && f.Kind == wire.Folder }), err
}

type servedListing struct {
	roots   module.Roots
	env     string
	follow  bool
	entries []wire.File
}

func (l *servedListing) add(ctx context.Context, dir string, depth int) error {
	listed, err := l.roots.List(ctx, l.env, dir)
	if err != nil && depth == 0 {
		return err
	}
	// Further down, an error means a link that leaves the roots.
	for _, entry := range listed {
		position := len(l.entries)
		l.entries = append(l.entries, entry)
		switch {
		case entry.Kind != wire.Link || !l.follow:
		case entry.Mode != 0:
			l.entries[position].Kind = wire.Regular
		case len(l.entries) > maxServed:
			return fmt.Errorf("the links in salt://%s bring it to more than %d files", dir, maxServed)
		case depth < maxLinkDepth && !isWithin(entry.Name, path.Join(path.Dir(entry.Name), entry.Target)):
			if err := l.add(ctx, entry.Name, depth+1); err != nil {
				return err
			}
			if len(l.entries) > position+1 {
				l.entries[position].Kind = wire.Folder
			}
		}
	}
	return context.Cause(ctx)
}

// selectEntries keeps the entries that include matches, if it is given, and that exclude does not.
func selectEntries(entries []wire.File, include, exclude []string, maxDepth *int) (selected []wire.File, err error) {
	included, err := newPatterns(include)
	if err != nil {
		return nil, err
	}
	excluded, err := newPatterns(exclude)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		isIn, err := included.match(entry.Name)
		if err != nil {
			return nil, err
		}
		isOut, err := excluded.match(entry.Name)
		if err != nil {
			return nil, err
		}
		isTooDeep := maxDepth != nil && strings.Count(entry.Name, "/") > *maxDepth
		if (isIn || included.isEmpty()) && !isOut && !isTooDeep {
			selected = append(selected, entry)
		}
	}
	return selected, nil
}

// isWithin reports whether path is folder or is below it. Both must be clean.
func isWithin(path, folder string) bool { return strings.HasPrefix(path+"/", file.Join(folder, "")) }

// patterns match relative paths, as include_pat and exclude_pat do.
type patterns struct {
	globs       []string
	expressions []*pyre.Regexp
}

func newPatterns(given []string) (p patterns, err error) {
	for _, pattern := range given {
		if pattern == "" {
			continue
		}
		expression, isExpression := strings.CutPrefix(pattern, "E@")
		if !isExpression {
			p.globs = append(p.globs, pattern)
			continue
		}
		compiled, err := compile(pattern, expression, 0)
		if err != nil {
			return p, err
		}
		p.expressions = append(p.expressions, compiled)
	}
	return p, nil
}

func (p patterns) match(name string) (bool, error) {
	for _, expression := range p.expressions {
		if found, err := expression.Search(name); found != nil || err != nil {
			return found != nil, err
		}
	}
	return slices.ContainsFunc(p.globs, func(glob string) bool { return pyre.Fnmatch(glob, name) }), nil
}

func (p patterns) isEmpty() bool { return len(p.globs)+len(p.expressions) == 0 }
