package file

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/protocol/wire"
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

// Shape says what the files that a call offers stand for.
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

type copyResult struct {
	module.Result
	Diff     any    `json:"diff,omitempty"`
	Path     string `json:"path,omitempty"`
	Dest     string `json:"dest,omitempty"`
	Src      string `json:"src,omitempty"`
	MD5      any    `json:"md5sum,omitempty"`
	Checksum any    `json:"checksum,omitempty"`
	Expected string `json:"expected_checksum,omitempty"`
	Backup   string `json:"backup_file,omitempty"`
	*validation
	*fileargs.Info
}

// validation is what a validator that refused had to say.
type validation struct {
	ExitStatus int    `json:"exit_status"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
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
	return newInstaller(call, &args.InstallArgs, inMemory(content)).receiveOne(ctx, Text, args.Dest)
}

func runReceive(ctx context.Context, call *module.Call, args *receiveArgs) (*copyResult, error) {
	for _, file := range call.Files {
		if !filepath.IsLocal(file.Name) {
			return nil, fmt.Errorf("the offered file %q would be outside dest", file.Name)
		}
	}
	in := newInstaller(call, &args.InstallArgs, source{files: call.Files, receive: call.Receive})
	if args.Shape == Tree {
		return in.receiveTree(ctx, args.Src)
	}
	if len(call.Files) != 1 {
		return nil, fmt.Errorf("%s takes one offered file, not %d", ReceiveFunction, len(call.Files))
	}
	if args.Shape == Text {
		args.Src = args.Dest
	}
	return in.receiveOne(ctx, args.Shape, args.Src)
}

func (in *installer) receiveOne(ctx context.Context, shape Shape, src string) (*copyResult, error) {
	dest, isInFolder := in.destOf(in.files[0].Name)
	if isInFolder && shape == Text {
		return nil, errors.New("can not use content with a dir as dest")
	}
	it := in.newItem(0, dest, src)
	it.mayMakeFolder = isInFolder
	err := in.install(ctx, []*item{it})
	return in.report(it, err), err
}

// destOf returns where a single file goes, and whether Dest is its folder.
func (in *installer) destOf(name string) (dest string, isInFolder bool) {
	if strings.HasSuffix(in.Dest, "/") || managed.Peek(in.Dest, true).IsFolder() {
		return join(in.Dest, name), true
	}
	return in.Dest, false
}

// report gives the result of copying one file from the controller.
func (in *installer) report(it *item, err error) *copyResult {
	r := &copyResult{Dest: it.shownDest(), Checksum: it.SHA1}
	r.Changed = it.changed && err == nil
	switch {
	case it.kept:
		return &copyResult{Dest: it.dest, Src: it.src}
	case it.stale:
		r.Diff = []*contentDiff{}
		if it.diff != nil {
			r.Diff = []*contentDiff{it.diff}
		}
		if in.call.Check && err == nil {
			return &copyResult{Result: r.Result, Diff: r.Diff}
		}
	case err == nil:
		r.Path, r.Diff = r.Dest, it.changes
	}
	if err != nil {
		r.explain(err, in.Checksum)
		return r
	}
	if it.stale {
		r.Src, r.MD5, r.Backup = it.src, it.md5, it.written.BackupPath
	}
	r.Info = fileargs.Describe(r.Dest)
	return r
}

func (r *copyResult) explain(err error, expected string) {
	if invalid, ok := errors.AsType[*fileargs.InvalidError](err); ok {
		r.validation = &validation{invalid.ExitCode, invalid.Stdout, invalid.Stderr}
	}
	if errors.Is(err, errUnexpectedChecksum) {
		r.Expected = expected
	}
}

func inMemory(content []byte) source {
	sum := sha1.Sum(content)
	return source{
		files: []wire.File{{Size: int64(len(content)), SHA1: hex.EncodeToString(sum[:]), Mode: ContentMode}},
		receive: func(indexes []int, each func(int, io.Reader) error) error {
			if len(indexes) == 0 {
				return nil
			}
			return each(0, bytes.NewReader(content))
		},
	}
}
