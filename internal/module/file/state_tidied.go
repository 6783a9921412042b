package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type tidiedArgs struct {
	nameArgs
	Age         float64  `arg:"age" doc:"Remove what is at least so many days old."`
	Size        int64    `arg:"size" doc:"Remove files of at least so many bytes."`
	Operator    string   `arg:"age_size_logical_operator" default:"OR" doc:"AND removes only what is both old and large."`
	Only        string   `arg:"age_size_only" doc:"Go by age alone, or by size alone."`
	Time        string   `arg:"time_comparison" default:"atime" doc:"What gives the age: atime, mtime or ctime."`
	Matches     []string `arg:"matches" doc:"Regular expressions, of which one must match the start of the name."`
	Exclude     []string `arg:"exclude" doc:"Regular expressions for names to keep."`
	FullPath    bool     `arg:"full_path_match" doc:"Match the whole path, rather than the name."`
	RemoveDirs  bool     `arg:"rmdirs" doc:"Remove folders too, with all that is in them."`
	RemoveLinks bool     `arg:"rmlinks" default:"true" doc:"Remove links too."`
	FollowLinks bool     `arg:"followlinks" doc:"Enter the folders that links lead to."`
}

// tidying is one run of file.tidied.
type tidying struct {
	*tidiedArgs
	matches, exclude []*pyre.Regexp
	entered          map[managed.ID]bool
	// unwanted has each folder after what is in it.
	unwanted []string
}

func tidiedState(ctx context.Context, call *module.Call, args *tidiedArgs) (*module.StateResult, error) {
	if !isFolder(args.Name) {
		return nil, fmt.Errorf("%s does not exist or is not a directory.", args.Name)
	}
	t, err := newTidying(args, call.State.Args.Get("matches") != nil)
	if err != nil {
		return nil, err
	}
	if _, err := t.visit(args.Name); err != nil {
		return nil, err
	}
	if len(t.unwanted) == 0 {
		return module.Unchanged("Nothing to remove from directory %s", args.Name), nil
	}
	for i, path := range t.unwanted {
		if err := cmp.Or(context.Cause(ctx), removePath(ctx, call, path)); err != nil {
			return &module.StateResult{Changes: value.DictOf("removed", value.Strings(t.unwanted[:i]))}, err
		}
	}
	done := fmt.Sprintf("Removed %d files or directories from directory %s", len(t.unwanted), args.Name)
	return call.Changes(value.DictOf("removed", value.Strings(t.unwanted)), done, args.Name+" is set for tidy"), nil
}

func newTidying(args *tidiedArgs, hasMatches bool) (t *tidying, err error) {
	args.Operator, args.Only, args.Time = strings.ToUpper(args.Operator), strings.ToLower(args.Only), strings.ToLower(args.Time)
	switch {
	case args.Operator != "OR" && args.Operator != "AND":
		return nil, errors.New("age_size_logical_operator must be OR or AND")
	case !slices.Contains([]string{"", "age", "size"}, args.Only):
		return nil, errors.New("age_size_only must be age or size")
	case !slices.Contains([]string{"atime", "mtime", "ctime"}, args.Time):
		return nil, errors.New("time_comparison must be atime, mtime or ctime")
	case !hasMatches: // an empty list matches nothing
		args.Matches = []string{""}
	}
	t = &tidying{tidiedArgs: args, entered: map[managed.ID]bool{}}
	t.matches, err = compileAll("matches", args.Matches)
	if err != nil {
		return nil, err
	}
	t.exclude, err = compileAll("exclude", args.Exclude)
	return t, err
}

func compileAll(argument string, patterns []string) (compiled []*pyre.Regexp, err error) {
	for _, pattern := range patterns {
		one, err := compile(argument, pattern, 0)
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, one)
	}
	return compiled, nil
}

func (t *tidying) anyMatches(patterns []*pyre.Regexp, path string) (bool, error) {
	if !t.FullPath {
		path = filepath.Base(path)
	}
	for _, pattern := range patterns {
		if found, err := pattern.Match(path); found != nil || err != nil {
			return found != nil, err
		}
	}
	return false, nil
}

// visit reports whether the folder holds something that is excluded.
func (t *tidying) visit(folder string) (holdsExcluded bool, err error) {
	status := managed.Peek(folder, true)
	if !status.IsFolder() || t.entered[status.ID()] {
		return false, nil
	}
	t.entered[status.ID()] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return false, managed.Failure("list", folder, err)
	}
	for _, entry := range entries {
		path, below := file.Join(folder, entry.Name()), false
		if entry.IsDir() || t.FollowLinks {
			below, err = t.visit(path)
		}
		excluded, excludeErr := t.anyMatches(t.exclude, path)
		matched, matchErr := t.anyMatches(t.matches, path)
		if err := errors.Join(err, excludeErr, matchErr); err != nil {
			return false, err
		}
		// It is looked at after it has been listed, as in Salt, so a folder's atime may be of just now.
		if excluded || below {
			holdsExcluded = true
		} else if matched && t.isDue(managed.Peek(path, false)) {
			t.unwanted = append(t.unwanted, path)
		}
	}
	return holdsExcluded, nil
}

func (t *tidying) isDue(status *managed.Status) bool {
	if status == nil || status.IsFolder() && !t.RemoveDirs || status.IsLink() && !t.RemoveLinks {
		return false
	}
	since := map[string]time.Time{"atime": status.Accessed, "mtime": status.Modified, "ctime": status.Changed}[t.Time]
	isOld := math.Floor(max(time.Since(since), 0).Hours()/24) >= t.Age
	isLarge := t.Size <= 0 || status.IsRegular() && status.Size >= t.Size
	switch {
	case t.Only == "age":
		return isOld
	case t.Only == "size":
		return isLarge
	case t.Operator == "AND" || t.Age <= 0 || t.Size <= 0: // a limit that is not given removes nothing by itself
		return isOld && isLarge
	}
	return isOld || isLarge
}
