package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

// InstallArgs are the arguments that copy and template share.
type InstallArgs struct {
	Dest          string `arg:"dest,path" doc:"Where it goes. A path that ends in a slash is a folder, and is created."`
	Force         bool   `arg:"force" default:"true" doc:"Replace a file whose content differs; if false, only create one that is missing."`
	Follow        bool   `arg:"follow" doc:"Write to what a link at dest leads to, rather than in the link's place."`
	Backup        bool   `arg:"backup" doc:"Keep a dated copy of what is replaced."`
	Validate      string `arg:"validate" doc:"A command that must accept the new content first; %s stands for its path."`
	DirectoryMode any    `arg:"directory_mode" doc:"The permissions of the folders that are created."`
	Checksum      string `arg:"checksum" doc:"The SHA-1 that the content must have."`
	fileargs.Attributes
}

// CopyArgs are the arguments of copy.
type CopyArgs struct {
	Src         string `arg:"src,path" doc:"The file or folder to copy. A final slash takes a folder's content without the folder. mode=preserve keeps each file's mode."`
	Content     any    `arg:"content" doc:"The text to write, in place of src. A dict or list is written as JSON."`
	RemoteSrc   bool   `arg:"remote_src" doc:"Look for src on the host, not on the controller."`
	LocalFollow *bool  `arg:"local_follow" doc:"Copy what the links in a folder lead to, not the links. The default is true, but false with remote_src."`
	Decrypt     bool   `arg:"decrypt" default:"true" doc:"Send the plain text of files that are vaulted."`
	InstallArgs
}

// Check returns an error if the arguments do not go together.
func (a *CopyArgs) Check() error {
	switch {
	case a.Src == "" && a.Content == nil:
		return errors.New("src (or content) is required")
	case a.Dest == "":
		return errors.New("dest is required")
	case a.Src != "" && a.Content != nil:
		return errors.New("src and content are mutually exclusive")
	}
	return nil
}

// ContentBytes returns what the content argument puts in the file.
func (a *CopyArgs) ContentBytes() ([]byte, error) {
	switch content := a.Content.(type) {
	case *value.Dict, *value.List:
		return value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", ASCII: true}.Append(nil, content)
	case value.Bytes:
		return []byte(content), nil
	}
	return []byte(value.Str(a.Content)), nil
}

// Shape says whether the files that a call offers are one file, inline content or a folder.
type Shape string

// The shapes, and the argument of ReceiveFunction that holds one.
const (
	ShapeArgument = "_shape"

	OneFile Shape = "file"
	// Text is content without a name of its own.
	Text Shape = "text"
	// Tree is a folder, listed by Survey.
	Tree Shape = "tree"
)

// ContentMode is the mode that content has, for mode=preserve.
const ContentMode = 0o600

type receiveArgs struct {
	Src   string `arg:"src" doc:"Where the files are on the controller."`
	Shape Shape  `arg:"_shape,required" choices:"file,text,tree" doc:"What the offered files stand for."`
	InstallArgs
}

func runCopy(ctx context.Context, call *module.Call, args *CopyArgs) (*copyResult, error) {
	if err := args.Check(); err != nil {
		return nil, err
	}
	if args.Content == nil && !args.RemoteSrc {
		return nil, errors.New("copy from src needs a controller: set remote_src if the file is on this host")
	}
	if args.Content == nil {
		return copyOnHost(ctx, call, args)
	}
	content, err := args.ContentBytes()
	if err != nil {
		return nil, err
	}
	return args.receiveOne(ctx, call, file.MemorySource(content, ContentMode), Text, args.Dest)
}

func runReceive(ctx context.Context, call *module.Call, args *receiveArgs) (*copyResult, error) {
	source := file.Source{Entries: make([]file.Entry, len(call.Files)), Receive: call.Receive}
	for i, offered := range call.Files {
		if !filepath.IsLocal(offered.Name) {
			return nil, fmt.Errorf("the offered file %q would be outside dest", offered.Name)
		}
		source.Entries[i] = entryOf(offered)
	}
	if args.Shape == Tree {
		return args.receiveTree(ctx, call, source, args.Src)
	}
	if len(call.Files) != 1 {
		return nil, fmt.Errorf("%s takes one offered file, not %d", ReceiveFunction, len(call.Files))
	}
	if args.Shape == Text {
		args.Src = args.Dest
	}
	return args.receiveOne(ctx, call, source, args.Shape, args.Src)
}

func (a *InstallArgs) goal(call *module.Call) file.CopyGoal {
	return file.CopyGoal{
		Attributes: managed.Attributes(a.Attributes), KeepModes: a.Mode == "preserve", FolderMode: a.DirectoryMode,
		KeepExisting: !a.Force, Follow: a.Follow, Backup: a.Backup, Validate: fileargs.Validator(call, a.Validate), SHA1: a.Checksum,
	}
}

// destOf returns where a single file goes, and whether Dest is its folder.
func (a *InstallArgs) destOf(name string) (dest string, isInFolder bool) {
	if strings.HasSuffix(a.Dest, "/") || managed.Peek(a.Dest, true).IsFolder() {
		return file.Join(a.Dest, name), true
	}
	return a.Dest, false
}

func (a *InstallArgs) receiveOne(ctx context.Context, call *module.Call, source file.Source, shape Shape, src string) (*copyResult, error) {
	dest, isInFolder := a.destOf(source.Entries[0].Name)
	if isInFolder && shape == Text {
		return nil, errors.New("can not use content with a dir as dest")
	}
	single := a.newSingleCopy(call, source)
	err := single.copier.File(ctx, dest, isInFolder)
	return single.report(src, err), err
}

// receiveTree installs a folder from the controller.
func (a *InstallArgs) receiveTree(ctx context.Context, call *module.Call, source file.Source, src string) (*copyResult, error) {
	root := file.Join(a.Dest, "")
	if status := managed.Peek(strings.TrimRight(root, "/"), true); status != nil && !status.IsFolder() {
		return nil, fmt.Errorf("cannot copy the folder %s to %s: Not a directory", src, a.Dest)
	}
	if countFiles(source.Entries) == 1 { // Ansible then answers as for that file alone
		single := a.newSingleCopy(call, source)
		err := single.copier.Tree(ctx, root)
		above := strings.TrimSuffix(src, TreePrefix(src))
		return single.report(file.Join(above, single.copier.Files[0].Name), err), err
	}
	copier := file.NewCopier(call.Host(), source, a.goal(call))
	r := &copyResult{Dest: root, Src: src}
	if err := copier.Tree(ctx, root); err != nil {
		r.explain(err, a.Checksum)
		return r, err
	}
	r.Changed = len(copier.Changes) > 0
	return r, nil
}

func countFiles(entries []file.Entry) (count int) {
	for _, entry := range entries {
		if entry.Kind == file.Regular {
			count++
		}
	}
	return count
}
