package file

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

// copyOnHost is copy with remote_src.
func copyOnHost(ctx context.Context, call *module.Call, args *CopyArgs) (*copyResult, error) {
	status, err := managed.Stat(args.Src, true)
	if managed.IsMissing(err) {
		return nil, fmt.Errorf("Source %s not found", args.Src)
	} else if err != nil {
		return nil, fmt.Errorf("Source %s not readable: %w", args.Src, err)
	}
	if status.IsFolder() {
		return copyFolderOnHost(ctx, call, args, status)
	}
	if !status.IsRegular() { // reading a pipe or a device might never end
		return nil, fmt.Errorf("Cannot copy invalid source '%s': not a file", args.Src)
	}
	sums := NewDigests()
	if err := file.Read(args.Src, func(content io.Reader) error { return managed.Pour(sums, content) }); err != nil {
		return nil, fmt.Errorf("Source %s not readable: %w", args.Src, managed.Failure("read", args.Src, err))
	}
	dest, isInFolder := args.destOf(filepath.Base(args.Src))
	r := &copyResult{Dest: dest, Src: args.Src, MD5: sums.MD5(), Checksum: sums.SHA1()}
	entry := file.Entry{Kind: file.Regular, Size: status.Size, SHA1: sums.SHA1(), Mode: status.Mode, Path: args.Src}
	copier := file.NewCopier(call.Host(), file.LocalSource(entry), args.goal(call))
	if args.Checksum != "" && args.Checksum != entry.SHA1 {
		err = file.ErrUnexpectedChecksum
	} else {
		err = copier.File(ctx, dest, isInFolder)
	}
	if err != nil {
		r.explain(err, args.Checksum)
		return r, err
	}
	copied := copier.Files[0]
	if copied.Kept {
		r.Msg = "file already exists"
		r.MD5 = nil
		r.Checksum = nil
	}
	r.Changed = len(copier.Changes) > 0
	r.Dest = shownDest(copied)
	r.Backup = copied.BackupPath()
	r.Info = fileargs.Describe(r.Dest)
	return r, nil
}

// copyFolderOnHost differs from a copy from the controller, as in Ansible: what
// is written takes its source's mode, and mode itself is for the top folder.
func copyFolderOnHost(ctx context.Context, call *module.Call, args *CopyArgs, top *managed.Status) (*copyResult, error) {
	root := file.Join(args.Dest, TreePrefix(args.Src))
	r := &copyResult{Dest: root, Src: args.Src, MD5: (*string)(nil), Checksum: (*string)(nil)}
	if dest := managed.Peek(args.Dest, true); dest == nil {
		r.Dest = args.Dest
	} else if !dest.IsFolder() {
		return nil, fmt.Errorf("cannot copy the folder %s to %s: Not a directory", args.Src, args.Dest)
	}
	entries, err := surveyWithChecksums(args.Src, args.LocalFollow != nil && *args.LocalFollow)
	if err != nil {
		return nil, err
	}
	goal := args.goal(call)
	if goal.FolderMode == nil && !goal.KeepModes {
		goal.FolderMode = args.Mode
	}
	goal.Attributes.Mode, goal.KeepModes = nil, false
	entries = slices.Insert(entries, 0, file.Entry{Kind: file.Folder, Mode: top.Mode})
	copier := file.NewCopier(call.Host(), file.LocalSource(entries...), goal)
	if err := copier.Mirror(ctx, root, r.Dest); err != nil {
		return r, err
	}
	r.Changed = len(copier.Changes) > 0
	r.Info = fileargs.Describe(r.Dest)
	return r, nil
}

func surveyWithChecksums(folder string, follow bool) ([]file.Entry, error) {
	entries, err := file.Survey(folder, "", follow)
	for i := 0; i < len(entries) && err == nil; i++ {
		if entries[i].Kind == file.Regular {
			entries[i].SHA1, err = managed.Checksum(entries[i].Path, sha1.New())
		}
	}
	return entries, err
}
