package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

type archiveArgs struct {
	Path              []string `arg:"path,required,path" doc:"The files and folders to pack; they may be patterns."`
	Dest              string   `arg:"dest,path" doc:"The archive. For a single file, it defaults to that with the format's extension."`
	Format            string   `arg:"format" choices:"bz2,gz,tar,xz,zip" default:"gz" doc:"The compression. bz2 and xz need the host's bzip2 and xz."`
	ExcludePath       []string `arg:"exclude_path,path" doc:"Paths or patterns to take out of path."`
	ExclusionPatterns []string `arg:"exclusion_patterns,path" doc:"Patterns of entries to leave out of the archive."`
	ForceArchive      bool     `arg:"force_archive" doc:"Make an archive even of a single file, rather than only compressing it."`
	Remove            bool     `arg:"remove" doc:"Remove what has been packed."`
	fileargs.Attributes
}

type archiveResult struct {
	module.Result
	*fileargs.Info
	Archived      []string `json:"archived"`
	Dest          string   `json:"dest"`
	DestState     string   `json:"dest_state"`
	Root          string   `json:"arcroot"`
	Missing       []string `json:"missing"`
	Expanded      []string `json:"expanded_paths"`
	ExpandedLeave []string `json:"expanded_exclude_paths"`
}

func runArchive(ctx context.Context, call *module.Call, args *archiveArgs) (*archiveResult, error) {
	result := &archiveResult{Expanded: expand(args.Path), ExpandedLeave: expand(args.ExcludePath), DestState: "archive"}
	paths := slices.DeleteFunc(slices.Clone(result.Expanded), func(path string) bool { return slices.Contains(result.ExpandedLeave, path) })
	slices.Sort(paths)
	if len(paths) == 0 {
		return nil, errors.New("Error, no source paths were found")
	}
	paths = slices.Compact(paths)
	p := &packer{archiveArgs: args, call: call, root: commonFolder(paths)}
	p.isSingleFile = !args.ForceArchive && len(paths) == 1 && !slices.ContainsFunc(args.Path, isPattern) && !managed.Peek(paths[0], true).IsFolder()
	if p.isSingleFile {
		result.DestState = "compress"
		if args.Dest == "" {
			args.Dest = paths[0] + "." + args.Format
		}
	} else if args.Dest == "" {
		return nil, errors.New(`Error, must specify "dest" when archiving multiple files or trees`)
	}
	result.Dest, result.Root = args.Dest, p.root
	for _, path := range paths {
		if args.Remove && strings.HasPrefix(args.Dest, strings.TrimSuffix(path, "/")+"/") {
			return nil, errors.New("Error, created archive can not be contained in source paths when remove=true")
		}
		if managed.Peek(path, false) == nil {
			result.Missing = append(result.Missing, path)
		} else if err := p.gather(path); err != nil {
			return nil, err
		}
	}
	if len(result.Missing) == len(paths) { // as after an earlier run with remove
		if managed.Peek(args.Dest, true) == nil {
			result.DestState = "absent"
			return result, nil
		}
	} else if err := p.pack(ctx, result, paths); err != nil {
		return nil, err
	}
	corrected, err := args.For(call).Apply(ctx, args.Dest, false)
	result.Changed = result.Changed || len(corrected) > 0
	result.Info = fileargs.Describe(args.Dest)
	return result, err
}

func (p *packer) pack(ctx context.Context, result *archiveResult, paths []string) (err error) {
	result.Archived = p.members
	if len(result.Missing) > 0 {
		result.DestState = "incomplete"
	}
	result.Changed, err = p.save(ctx)
	if err != nil || !p.Remove {
		return err
	}
	result.Changed = true
	if p.call.Check {
		return nil
	}
	// What was left out of the archive stays, with the folders that hold it.
	for _, path := range slices.Backward(slices.Concat(paths, p.members)) {
		if managed.Peek(path, false).IsFolder() {
			if left, err := os.ReadDir(path); err != nil || len(left) > 0 {
				continue
			}
		} else if _, packed := p.packed[path]; !packed {
			continue
		}
		if err := managed.Remove(path); err != nil && !managed.IsMissing(err) {
			return fmt.Errorf("Error deleting some source files: %w", err)
		}
	}
	return nil
}

// gather adds a file, or all that is below a folder.
func (p *packer) gather(top string) error {
	if p.packed == nil {
		p.packed = map[string]struct{}{}
	}
	start := top
	if managed.Peek(top, true).IsFolder() {
		start = strings.TrimSuffix(top, "/") + "/" // which follows a link
	}
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return managed.Failure("read", path, err)
		}
		_, again := p.packed[path]
		if again || path == start && entry.IsDir() || path == filepath.Clean(p.Dest) || entry.Type()&fs.ModeSocket != 0 {
			return nil
		}
		excluded := func(pattern string) bool { return pyre.Fnmatch(pattern, path) || pyre.Fnmatch(pattern, p.nameOf(path)) }
		if !slices.ContainsFunc(p.ExclusionPatterns, excluded) {
			p.members = append(p.members, path)
			p.packed[path] = struct{}{}
		}
		return nil
	})
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?") }

// expand replaces patterns by what they match. As in a shell, a wildcard skips hidden files.
func expand(paths []string) (expanded []string) {
	for _, path := range paths {
		if !isPattern(path) {
			expanded = append(expanded, path)
			continue
		}
		matches, _ := filepath.Glob(path) // a malformed pattern matches nothing
		expanded = append(expanded, slices.DeleteFunc(matches, func(match string) bool {
			return strings.Count(match, "/.") > strings.Count(path, "/.")
		})...)
	}
	return expanded
}

// commonFolder returns the deepest folder that holds all the paths, with a final slash.
func commonFolder(paths []string) string {
	folder, _ := filepath.Split(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, folder) {
			folder, _ = filepath.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	return folder
}
