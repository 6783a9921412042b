package file

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/protocol/wire"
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
	if err := withFile(args.Src, func(content io.Reader) error { return managed.Pour(sums, content) }); err != nil {
		return nil, fmt.Errorf("Source %s not readable: %w", args.Src, managed.Failure("read", args.Src, err))
	}
	entry := Entry{wire.File{Size: status.Size, SHA1: sums.SHA1(), Mode: status.Mode}, args.Src}
	in := newHostInstaller(call, args, []Entry{entry})
	dest, isInFolder := in.destOf(filepath.Base(args.Src))
	it := in.newItem(0, dest, args.Src)
	it.mayMakeFolder = isInFolder
	r := &copyResult{Dest: dest, Src: args.Src, MD5: sums.MD5(), Checksum: it.SHA1}
	if args.Checksum != "" && args.Checksum != it.SHA1 {
		err = errUnexpectedChecksum
	} else {
		err = in.install(ctx, []*item{it})
	}
	if err != nil {
		r.explain(err, args.Checksum)
		return r, err
	}
	if it.kept {
		r.Msg, r.MD5, r.Checksum = "file already exists", nil, nil
	}
	r.Changed, r.Dest, r.Backup = it.changed, it.shownDest(), it.written.BackupPath
	r.Info = fileargs.Describe(r.Dest)
	return r, nil
}

func withFile(path string, use func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return managed.Failure("read", path, err)
	}
	defer file.Close()
	return use(file)
}

func newHostInstaller(call *module.Call, args *CopyArgs, entries []Entry) *installer {
	from := source{receive: func(indexes []int, each func(int, io.Reader) error) error {
		for _, i := range indexes {
			if err := withFile(entries[i].Path, func(content io.Reader) error { return each(i, content) }); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, entry := range entries {
		from.files = append(from.files, entry.File)
	}
	in := newInstaller(call, &args.InstallArgs, from)
	in.diff = false
	return in
}

// copyFolderOnHost differs from a copy from the controller, as in Ansible: what
// is written takes its source's mode, and mode itself is for the top folder.
func copyFolderOnHost(ctx context.Context, call *module.Call, args *CopyArgs, top *managed.Status) (*copyResult, error) {
	root := join(args.Dest, TreePrefix(args.Src))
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
	topMode := args.DirectoryMode
	if topMode == nil && args.Mode != "preserve" {
		topMode = args.Mode
	}
	args.Mode = nil
	in := newHostInstaller(call, args, append([]Entry{{File: wire.File{Kind: wire.Folder, Mode: top.Mode}}}, entries...))
	if r.Changed, err = in.mirror(ctx, root, args.Src); err != nil {
		return r, err
	}
	corrected, err := in.settings.WithMode(topMode).Apply(ctx, r.Dest, true)
	r.Changed, r.Info = r.Changed || len(corrected) > 0, fileargs.Describe(r.Dest)
	return r, err
}

func surveyWithChecksums(folder string, follow bool) ([]Entry, error) {
	entries, err := Survey(folder, "", follow)
	for i := 0; i < len(entries) && err == nil; i++ {
		if entries[i].Kind == wire.Regular {
			entries[i].SHA1, err = managed.Checksum(entries[i].Path, sha1.New())
		}
	}
	return entries, err
}

func (in *installer) mirror(ctx context.Context, root, src string) (bool, error) {
	made, changed, err := in.mirrorFolders(ctx, root)
	if err != nil {
		return changed, err
	}
	items := in.treeItems(root, src)
	for _, it := range items {
		it.newMode = int64(it.Mode)
	}
	if err := in.install(ctx, items); err != nil {
		return changed, err
	}
	linked, err := in.ensureLinks(ctx, root)
	for _, folder := range slices.Backward(made) {
		if err == nil {
			_, err = in.settings.WithMode(int64(folder.Mode)).Apply(ctx, join(root, folder.Name), true)
		}
	}
	return changed || linked || anyChanged(items), err
}

// mirrorFolders gives each folder its owner, and creates those that are missing.
// These stay writable until they have been filled.
func (in *installer) mirrorFolders(ctx context.Context, root string) (made []wire.File, changed bool, err error) {
	for _, file := range in.files {
		if file.Kind != wire.Folder {
			continue
		}
		path, settings := join(root, file.Name), in.settings
		if !in.call.Check && !managed.Peek(path, true).IsFolder() {
			if _, err := managed.MakeFolders(path); err != nil {
				return made, changed, err
			}
			made, changed, settings = append(made, file), true, settings.WithMode(int64(file.Mode|0o700))
		}
		corrected, err := settings.Apply(ctx, path, true)
		if changed = changed || len(corrected) > 0; err != nil {
			return made, changed, err
		}
	}
	return made, changed, nil
}
