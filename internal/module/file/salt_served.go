package file

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file"
)

// servedTree lists a folder of file_roots, with names relative to that folder. With follow, each link
// is reported as its target, unless it is dangling.
func servedTree(ctx context.Context, call *module.Call, env, dir string, follow bool) (entries []wire.File, exists bool, err error) {
	if call.Agent == nil {
		return nil, false, module.ErrNoAgent
	}
	dir = path.Clean(dir)
	roots := call.Agent.Roots()
	listed, err := roots.List(ctx, env, dir)
	if err != nil {
		return nil, false, err
	}
	behindLink := map[string]bool{}
	for _, entry := range listed {
		switch {
		case behindLink[path.Dir(entry.Name)]:
			behindLink[entry.Name] = true
			continue
		case entry.Target != "" && !follow:
			entry.Kind, behindLink[entry.Name] = wire.Link, true
		case entry.Kind == wire.Link && entry.Mode != 0:
			entry.Kind = wire.Regular
		}
		entry.Name = strings.TrimPrefix(entry.Name, dir+"/")
		entries = append(entries, entry)
	}
	if len(entries) > 0 || dir == "." {
		return entries, true, nil
	}
	siblings, err := roots.List(ctx, env, path.Dir(dir))
	return nil, slices.ContainsFunc(siblings, func(f wire.File) bool { return f.Name == dir && f.Kind == wire.Folder }), err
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
