package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// maxFound bounds the files in one result.
const maxFound = 250_000

type findArgs struct {
	Paths       []string `arg:"paths,required,path" alias:"name,path" doc:"The folders to look in."`
	Recurse     bool     `arg:"recurse" doc:"Look in the folders below them too."`
	Depth       int      `arg:"depth" doc:"With recurse, how many levels to look at."`
	Follow      bool     `arg:"follow" doc:"With recurse, go through links to folders."`
	Limit       *int     `arg:"limit" doc:"Stop after this many matches."`
	GetChecksum bool     `arg:"get_checksum" doc:"Give a checksum of each file's content."`
	checksumArgs
	criteriaArgs
}

type foundFile struct {
	description
	Group string `json:"gr_name"`
	Owner string `json:"pw_name"`
}

type findResult struct {
	module.Result
	Files    []foundFile `json:"files"`
	Matched  int         `json:"matched"`
	Examined int         `json:"examined"`
	Skipped  *value.Dict `json:"skipped_paths"`
}

type finder struct {
	*findArgs
	call     *module.Call
	criteria *criteria
	result   findResult
	// users and groups cache names by id.
	users, groups map[int]string
}

func runFind(ctx context.Context, call *module.Call, args *findArgs) (*findResult, error) {
	if args.Limit != nil && *args.Limit <= 0 {
		return nil, fmt.Errorf("limit cannot be %d (use None for unlimited)", *args.Limit)
	}
	criteria, err := args.compile()
	if err != nil {
		return nil, err
	}
	f := &finder{findArgs: args, call: call, criteria: criteria, users: map[int]string{}, groups: map[int]string{}}
	f.result.Skipped = value.NewDict(0)
	for _, path := range args.Paths {
		if !managed.Peek(path, true).IsFolder() {
			f.skip(path, fmt.Errorf("'%s' is not a directory", path))
		} else if err := f.search(ctx, path, nil); err != nil {
			return nil, err
		}
	}
	switch {
	case f.result.Skipped.Len() > 0:
		f.result.Msg = "Not all paths examined, check warnings for details"
	case f.isFull():
		f.result.Msg = "Limit of matches reached"
	default:
		f.result.Msg = "All paths examined"
	}
	return &f.result, nil
}

func (f *finder) skip(path string, reason error) {
	f.result.Skipped.Set(path, reason.Error())
	f.call.Warn("Skipped '%s' path due to this access issue: %s\n", path, reason)
}

func (f *finder) isFull() bool { return f.Limit != nil && f.result.Matched >= *f.Limit }

// search looks in a folder that lies below the given ones.
func (f *finder) search(ctx context.Context, folder string, above []managed.ID) error {
	status := managed.Peek(folder, true)
	if f.isFull() || status == nil || slices.Contains(above, status.ID()) {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	files, folders, err := list(folder)
	if err != nil {
		f.skip(folder, managed.Failure("list", folder, err))
		return nil
	}
	f.result.Examined += len(files) + len(folders)
	if f.Depth > 0 && len(above) >= f.Depth {
		return nil
	}
	for _, entry := range slices.Concat(files, folders) {
		if err := f.consider(file.Join(folder, entry.Name()), entry.Name()); err != nil || f.isFull() {
			return err
		}
	}
	above = append(above, status.ID())
	for _, entry := range folders {
		if f.Recurse && (entry.IsDir() || f.Follow) {
			if err := f.search(ctx, file.Join(folder, entry.Name()), above); err != nil {
				return err
			}
		}
	}
	return nil
}

// list returns a folder's entries in the order that Ansible sees them, which is
// the file system's. Links to folders count as folders.
func list(folder string) (files, folders []fs.DirEntry, err error) {
	open, err := os.Open(folder)
	if err != nil {
		return nil, nil, err
	}
	defer open.Close()
	entries, err := open.ReadDir(0)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink && managed.Peek(file.Join(folder, entry.Name()), true).IsFolder() {
			folders = append(folders, entry)
		} else {
			files = append(files, entry)
		}
	}
	return files, folders, err
}

func (f *finder) consider(path, name string) error {
	if wanted, err := f.criteria.matchName(name); !wanted {
		return err
	}
	path = filepath.Clean(path)
	status, err := managed.Stat(path, false)
	if err != nil {
		f.skip(path, err)
		return nil
	}
	if !f.criteria.matchStatus(status) {
		return nil
	}
	if wanted, err := f.criteria.matchContent(path); err != nil {
		f.skip(path, err)
		return nil
	} else if !wanted {
		return nil
	}
	f.result.Matched++
	if f.result.Matched > maxFound {
		return fmt.Errorf("more than %d files match: narrow the search, or set limit", maxFound)
	}
	found := foundFile{describe(path, status), cachedName(f.groups, status.GID, groupName), cachedName(f.users, status.UID, userName)}
	if f.GetChecksum && status.IsRegular() {
		found.Checksum, err = managed.Checksum(path, f.newHash())
		if err != nil {
			f.skip(path, err)
		}
	}
	f.result.Files = append(f.result.Files, found)
	return nil
}

func cachedName(names map[int]string, id int, lookUp func(int) string) string {
	name, known := names[id]
	if !known {
		name = lookUp(id)
		names[id] = name
	}
	return name
}
