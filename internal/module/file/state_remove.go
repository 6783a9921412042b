package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

func absentState(ctx context.Context, call *module.Call, args *nameArgs) (*module.StateResult, error) {
	found, err := file.Find(args.Name)
	switch {
	case err != nil:
		return nil, err
	case found.Status == nil:
		return module.Unchanged("File %s is not present", args.Name), nil
	case !found.Status.IsRegular() && !found.Status.IsFolder() && !found.Status.IsLink():
		return module.Unchanged("%s is a device, pipe or socket, which file.absent leaves alone", args.Name), nil
	}
	if err := removePath(ctx, call, args.Name); err != nil {
		return nil, err
	}
	if found.Status.IsFolder() {
		return changed(call, value.DictOf("removed", args.Name), "Removed directory %s", "Directory %s is set for removal", args.Name), nil
	}
	return changed(call, value.DictOf("removed", args.Name), "Removed file %s", "File %s is set for removal", args.Name), nil
}

func removePath(ctx context.Context, call *module.Call, path string) error {
	if filepath.Clean(path) == "/" {
		return errors.New(`Refusing to make "/" absent`)
	}
	_, err := ensure(ctx, call, path, file.Goal{Kind: file.Absent})
	return err
}

// moveOver moves a file or folder in place of whatever is at to.
func moveOver(ctx context.Context, call *module.Call, from, to string) error {
	if err := absolute(to); err != nil {
		return err
	}
	if err := clearFor(ctx, call, from, to); err != nil {
		return err
	}
	_, err := file.Move(ctx, call.Host(), from, to)
	return err
}

// clearFor removes what is at to, unless from would go with it. A file that a file can replace in one step stays until then.
func clearFor(ctx context.Context, call *module.Call, from, to string) error {
	if isWithin(ownPath(from), ownPath(to)) || isWithin(ownPath(to), ownPath(from)) {
		return fmt.Errorf("cannot put %s at %s: they are the same, or one is inside the other", from, to)
	}
	if !managed.Peek(from, false).IsFolder() && !managed.Peek(to, false).IsFolder() {
		return nil
	}
	return removePath(ctx, call, to)
}

// ownPath resolves the links above a path, but not one at its end.
func ownPath(path string) string {
	return filepath.Join(managed.RealPath(folderOf(path)), filepath.Base(path))
}

// cleaner finds what `clean` removes from a folder.
type cleaner struct {
	top string
	// kept has the paths that stay. Of those that are true, all below them stays too.
	kept     map[string]bool
	excluded patterns
	// unwanted has each folder before what is in it.
	unwanted []string
}

// clean removes from a folder all but the paths in keep, those of the file states that this one requires or watches,
// those that exclude matches, and the folders that hold any of them. It returns what it removed.
func clean(ctx context.Context, call *module.Call, folder string, keep map[string]bool, exclude []string) (removed []string, err error) {
	c := &cleaner{top: filepath.Clean(folder), kept: map[string]bool{}}
	if managed.RealPath(folder) == "/" {
		return nil, errors.New(`Refusing to clean "/"`)
	}
	c.excluded, err = newPatterns(exclude)
	if err != nil {
		return nil, err
	}
	for path := range keep {
		c.kept[filepath.Clean(path)] = false
	}
	for _, required := range call.State.RequiredFiles {
		if path := call.ExpandHome(required.Name); filepath.IsAbs(path) {
			c.keepRequired(path)
		}
	}
	if _, err := c.visit(c.top); err != nil {
		return nil, err
	}
	for _, path := range outermost(c.unwanted) {
		if err := cmp.Or(context.Cause(ctx), removePath(ctx, call, path)); err != nil {
			return c.unwanted[:slices.Index(c.unwanted, path)], err
		}
	}
	return c.unwanted, nil
}

// keepRequired keeps a path, however it spells the way to the folder, and the links that lead to it.
func (c *cleaner) keepRequired(path string) {
	for _, spelling := range []string{filepath.Clean(path), ownPath(path), managed.RealPath(path)} {
		if below, isBelow := strings.CutPrefix(spelling+"/", managed.RealPath(c.top)+"/"); isBelow {
			spelling = filepath.Join(c.top, below)
		}
		c.kept[spelling] = true
		for above := filepath.Dir(spelling); isWithin(above, c.top) && !c.kept[above]; above = filepath.Dir(above) {
			c.kept[above] = false
		}
	}
}

// visit reports whether anything in the folder stays. It follows no link.
func (c *cleaner) visit(folder string) (anyStays bool, err error) {
	if c.kept[folder] {
		return true, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return false, managed.Failure("list", folder, err)
	}
	for _, entry := range entries {
		path := file.Join(folder, entry.Name())
		stays, err := c.excluded.match(strings.TrimPrefix(path, c.top+"/"))
		if err != nil {
			return false, err
		}
		position := len(c.unwanted)
		if entry.IsDir() {
			holdsSome, err := c.visit(path)
			if err != nil {
				return false, err
			}
			stays = stays || holdsSome
		}
		if _, isKept := c.kept[path]; stays || isKept {
			anyStays = true
		} else {
			c.unwanted = slices.Insert(c.unwanted, position, path)
		}
	}
	return anyStays, nil
}

// outermost drops the paths that follow a folder which holds them.
func outermost(paths []string) (outer []string) {
	for _, path := range paths {
		if len(outer) == 0 || !isWithin(path, outer[len(outer)-1]) {
			outer = append(outer, path)
		}
	}
	return outer
}
