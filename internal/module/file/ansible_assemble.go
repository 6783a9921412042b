package file

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

// maxAssembled bounds the file that assemble builds in memory.
const maxAssembled = 512 << 20

// AssembleArgs are the arguments of assemble.
type AssembleArgs struct {
	Src          string `arg:"src,required,path" doc:"The folder of fragments, which are joined in the order of their names."`
	Dest         string `arg:"dest,required,path" doc:"The file to write."`
	RemoteSrc    bool   `arg:"remote_src" default:"true" doc:"Look for src on the host, not on the controller."`
	Regexp       string `arg:"regexp" doc:"Take only fragments whose names match this."`
	IgnoreHidden bool   `arg:"ignore_hidden" doc:"Leave out names that begin with a dot."`
	Delimiter    string `arg:"delimiter" doc:"A line to put between fragments."`
	Decrypt      bool   `arg:"decrypt" default:"true" doc:"Use the plain text of vaulted fragments on the controller."`
	Backup       bool   `arg:"backup" doc:"Keep a dated copy of what is replaced."`
	Validate     string `arg:"validate" doc:"A command that must accept the new content first; %s stands for its path."`
	fileargs.Attributes

	// Fragments from the controller are delivered as copy would, so these three of its options apply.
	Force         *bool `arg:"force" doc:"With remote_src=false: if false, only create a file that is missing."`
	Follow        *bool `arg:"follow" doc:"With remote_src=false: write to what a link at dest leads to."`
	DirectoryMode any   `arg:"directory_mode" doc:"With remote_src=false: the permissions of the folders that are created."`
}

// Join returns the fragments in folder as one text.
func (a *AssembleArgs) Join(folder string, read func(path string) ([]byte, error)) ([]byte, error) {
	paths, err := a.fragments(folder)
	if err != nil {
		return nil, err
	}
	var joined, fragment []byte
	for i, path := range paths {
		if i > 0 && !bytes.HasSuffix(fragment, []byte("\n")) {
			joined = append(joined, '\n')
		}
		if i > 0 && a.Delimiter != "" {
			joined = append(joined, unescape(a.Delimiter)+"\n"...)
		}
		if fragment, err = read(path); err != nil {
			return nil, managed.Failure("read", path, err)
		}
		joined = append(joined, fragment...)
	}
	return joined, nil
}

func (a *AssembleArgs) fragments(folder string) ([]string, error) {
	if status := managed.Peek(folder, true); status == nil {
		return nil, fmt.Errorf("Source (%s) does not exist", folder)
	} else if !status.IsFolder() {
		return nil, fmt.Errorf("Source (%s) is not a directory", folder)
	}
	wanted, err := pyre.Compile(a.Regexp, 0)
	if err != nil {
		return nil, fmt.Errorf("Invalid Regexp (%w) in %q", err, a.Regexp)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, managed.Failure("list", folder, err)
	}
	var paths []string
	var size int64
	for _, entry := range entries {
		path := file.Join(folder, entry.Name())
		match, err := wanted.Search(entry.Name())
		if err != nil {
			return nil, err
		}
		if status := managed.Peek(path, true); match != nil && status.IsRegular() && (!a.IgnoreHidden || entry.Name()[0] != '.') {
			paths = append(paths, path)
			size += status.Size
		}
	}
	if size > maxAssembled {
		return nil, fmt.Errorf("the fragments in %s come to more than %d MiB: join them with a command", folder, maxAssembled>>20)
	}
	return paths, nil
}

// unescape reads backslash escapes, and keeps those that it does not know.
func unescape(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, '"')
		if text[0] != '\\' || err != nil {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}

func runAssemble(ctx context.Context, call *module.Call, args *AssembleArgs) (*copyResult, error) {
	if !args.RemoteSrc {
		return nil, errors.New("assemble with remote_src=false needs a controller")
	}
	if args.Force != nil || args.Follow != nil || args.DirectoryMode != nil {
		return nil, errors.New("Unsupported parameters for (assemble) module: force, follow and directory_mode need remote_src=false")
	}
	content, err := args.Join(args.Src, os.ReadFile)
	if err != nil {
		return nil, err
	}
	if managed.Peek(args.Dest, true).IsFolder() {
		return nil, fmt.Errorf("dest (%s) is a directory: name the file to write", args.Dest)
	}
	install := InstallArgs{Force: true, Backup: args.Backup, Validate: args.Validate, Attributes: args.Attributes}
	copier := file.NewCopier(call.Host(), file.MemorySource(content, ContentMode), install.goal(call))
	if err := copier.File(ctx, args.Dest, false); err != nil {
		return nil, err
	}
	copied, sum := copier.Files[0], md5.Sum(content)
	return &copyResult{
		Result: module.Result{Changed: len(copier.Changes) > 0, Msg: "OK"}, Src: args.Src, Dest: args.Dest,
		Checksum: copied.SHA1, MD5: hex.EncodeToString(sum[:]), Backup: copied.BackupPath(), Info: fileargs.Describe(args.Dest),
	}, nil
}
