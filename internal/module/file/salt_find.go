package file

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

type saltFindArgs struct {
	Path     string   `arg:"path,required,path" doc:"The folder to search, or a glob for several."`
	Name     string   `arg:"name" doc:"A glob for the name."`
	IName    string   `arg:"iname" doc:"The same, in any case."`
	Regex    string   `arg:"regex" doc:"A regular expression for the start of the name."`
	IRegex   string   `arg:"iregex" doc:"The same, in any case."`
	Type     string   `arg:"type" doc:"Letters for kinds of file: f, d, l, b, c, p, s, or a for all."`
	Owner    []string `arg:"owner" doc:"Owners, by name or number."`
	Group    []string `arg:"group" doc:"Groups, by name or number."`
	Size     string   `arg:"size" doc:"A size such as 10k; +10m for at least, -10m for at most."`
	Age      string   `arg:"mtime" doc:"Written at least this long ago, such as 1w3d; -2h for at most."`
	Grep     string   `arg:"grep" doc:"A regular expression for the content."`
	MinDepth int      `arg:"mindepth" doc:"The least depth; the folder itself has 0."`
	MaxDepth *int     `arg:"maxdepth" doc:"The greatest depth."`
	Print    []string `arg:"print" default:"path" choices:"path,name,size,type,mode,mtime,user,group,md5" doc:"What to return of each file."`
}

type candidate struct {
	path, name string
	*managed.Status
}

type criterion func(candidate) (bool, error)

func find(ctx context.Context, _ *module.Call, args *saltFindArgs) (any, error) {
	criteria, err := args.criteria(time.Now())
	if err != nil {
		return nil, err
	}
	roots := []string{args.Path}
	if managed.Peek(args.Path, false) == nil {
		if roots, err = filepath.Glob(args.Path); err != nil {
			return nil, fmt.Errorf("path: %w", err)
		}
	}
	var found []any
	visit := func(c candidate) error {
		for _, meets := range criteria {
			if ok, err := meets(c); !ok || err != nil {
				return err
			}
		}
		if len(found) == maxFound {
			return fmt.Errorf("more than %d files match: narrow the search", maxFound)
		}
		found = append(found, args.show(c))
		return nil
	}
	for _, root := range roots {
		if err := args.walk(ctx, filepath.Clean(root), visit); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// walk follows no link but root itself, and passes over what it may not read.
func (a *saltFindArgs) walk(ctx context.Context, root string, visit func(candidate) error) error {
	if managed.Peek(root, true).IsFolder() {
		root = strings.TrimSuffix(root, "/") + "/"
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, unreadable error) error {
		status := managed.Peek(path, false)
		if unreadable != nil || status == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		depth := 0
		if below, _ := filepath.Rel(root, path); below != "." {
			depth = 1 + strings.Count(below, "/")
		}
		if depth >= a.MinDepth {
			if err := visit(candidate{filepath.Clean(path), entry.Name(), status}); err != nil {
				return err
			}
		}
		if entry.IsDir() && a.MaxDepth != nil && depth >= *a.MaxDepth {
			return fs.SkipDir
		}
		return nil
	})
}

func (a *saltFindArgs) show(c candidate) any {
	fields := make([]any, len(a.Print))
	for i, name := range a.Print {
		switch name {
		case "path":
			fields[i] = c.path
		case "name":
			fields[i] = c.name
		case "size":
			fields[i] = c.Size
		case "type":
			_, fields[i] = kindOf(c.Status)
		case "mode":
			fields[i], _ = strconv.Atoi(managed.Octal(c.Mode)) // Salt gives 644, not 420
		case "mtime":
			fields[i] = c.Modified.Unix()
		case "user":
			fields[i] = userOrID(c.UID)
		case "group":
			fields[i] = groupOrID(c.GID)
		case "md5":
			fields[i], _ = digestOf(c.path, "md5") // empty for what has no content
		}
	}
	if len(fields) == 1 {
		return fields[0]
	}
	return fields
}

// criteria returns the tests that were asked for, with the most expensive last.
func (a *saltFindArgs) criteria(now time.Time) (all []criterion, err error) {
	add := func(given bool, meets func(candidate) bool) {
		if given {
			all = append(all, func(c candidate) (bool, error) { return meets(c), nil })
		}
	}
	if strings.Trim(a.Type, "abcdflps, ") != "" {
		return nil, fmt.Errorf("invalid file type %q: use the letters f, d, l, b, c, p, s or a", a.Type)
	}
	sizeFits, err := parseBound("size", a.Size, map[byte]float64{'b': 1, 'k': 1 << 10, 'm': 1 << 20, 'g': 1 << 30, 't': 1 << 40}, 'b')
	if err != nil {
		return nil, err
	}
	age := a.Age
	if !strings.HasPrefix(age, "-") {
		age = "+" + strings.TrimPrefix(age, "+")
	}
	ageFits, err := parseBound("mtime", age, map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400}, 'd')
	if err != nil {
		return nil, err
	}
	add(a.Name != "", func(c candidate) bool { return pyre.Fnmatch(a.Name, c.name) })
	add(a.IName != "", func(c candidate) bool { return pyre.Fnmatch(strings.ToLower(a.IName), strings.ToLower(c.name)) })
	add(a.Type != "", func(c candidate) bool {
		_, letter := kindOf(c.Status)
		return strings.ContainsAny(a.Type, letter+"a")
	})
	add(a.Size != "", func(c candidate) bool { return sizeFits(float64(c.Size)) })
	add(a.Age != "", func(c candidate) bool { return ageFits(now.Sub(c.Modified).Seconds()) })
	isOwner, isGroup := among(a.Owner, userOrID), among(a.Group, groupOrID)
	add(len(a.Owner) > 0, func(c candidate) bool { return isOwner(c.UID) })
	add(len(a.Group) > 0, func(c candidate) bool { return isGroup(c.GID) })
	patterns, err := a.patterns()
	return append(all, patterns...), err
}

func (a *saltFindArgs) patterns() (all []criterion, err error) {
	for flags, text := range map[pyre.Flags]string{0: a.Regex, pyre.IgnoreCase: a.IRegex} {
		if text == "" {
			continue
		}
		pattern, err := compile("regex", text, flags)
		if err != nil {
			return nil, err
		}
		all = append(all, func(c candidate) (bool, error) {
			match, err := pattern.Match(c.name)
			return match != nil, err
		})
	}
	if a.Grep == "" {
		return all, nil
	}
	pattern, err := compile("grep", a.Grep, pyre.Multiline)
	return append(all, func(c candidate) (bool, error) {
		if !c.IsRegular() {
			return false, nil
		}
		return matchesIn(c.path, pattern)
	}), err
}

// among returns a test of whether an id is one of the wanted names or numbers. It caches the answers,
// because a look-up may start a program.
func among(wanted []string, nameOf func(int) any) func(int) bool {
	known := map[int]bool{}
	return func(id int) bool {
		if _, seen := known[id]; !seen {
			known[id] = slices.Contains(wanted, strconv.Itoa(id)) || slices.Contains(wanted, value.Str(value.From(nameOf(id))))
		}
		return known[id]
	}
}

// parseBound reads amounts with units, which add up: after + a least value, and
// after - a greatest. Without a sign, it allows up to one more of the last unit.
func parseBound(parameter, text string, units map[byte]float64, defaultUnit byte) (func(float64) bool, error) {
	var total, unit float64
	rest := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(text, "+-"), " ", ""))
	for rest != "" {
		after := strings.TrimLeft(rest, "0123456789.")
		amount, err := strconv.ParseFloat(rest[:len(rest)-len(after)], 64)
		unit = units[defaultUnit]
		rest = after
		if rest != "" {
			unit = units[rest[0]]
			rest = rest[1:]
		}
		if err != nil || unit == 0 {
			return nil, fmt.Errorf("invalid %s: %q", parameter, text)
		}
		total += amount * unit
	}
	return func(n float64) bool {
		switch {
		case strings.HasPrefix(text, "+"):
			return n >= total
		case strings.HasPrefix(text, "-"):
			return n <= total
		}
		return n >= total && n < total+unit
	}, nil
}
