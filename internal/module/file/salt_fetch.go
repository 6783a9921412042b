package file

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func fetchFunctions() []*module.Module {
	return module.NeedingRoots(
		module.Function("cp.get_file path dest saltenv makedirs", "Copy a file of file_roots to the host, and return its path there.", getFile),
		module.Function("cp.get_file_str path saltenv", "Return the content of a file of file_roots.", getText),
	)
}

type sourceArgs struct {
	Source  string `arg:"path,required" doc:"The file, as salt://PATH."`
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
}

func getText(ctx context.Context, call *module.Call, args *sourceArgs) (any, error) {
	source, err := call.OpenSource(ctx, args.Source, args.Saltenv)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	content, err := io.ReadAll(io.LimitReader(source, maxContent+1))
	if len(content) > maxContent {
		return nil, fmt.Errorf("%s is larger than %d MiB: use cp.get_file", args.Source, maxContent>>20)
	}
	return string(content), err
}

type getFileArgs struct {
	sourceArgs
	Dest     string `arg:"dest,required,path" doc:"The absolute path to write, or a folder to write into."`
	MakeDirs bool   `arg:"makedirs" doc:"Create the folders that are missing."`
	Gzip     int    `arg:"gzip" doc:"Has no effect on what is written."`
}

func getFile(ctx context.Context, call *module.Call, args *getFileArgs) (any, error) {
	if err := absolute(args.Dest); err != nil {
		return nil, err
	}
	dest := args.Dest
	if strings.HasSuffix(dest, "/") || managed.Peek(dest, true).IsFolder() {
		address, _, _ := strings.Cut(args.Source, "?saltenv=")
		dest = filepath.Join(dest, path.Base(path.Clean("/"+address)))
	}
	folder := filepath.Dir(dest)
	if !args.MakeDirs && !managed.Peek(folder, true).IsFolder() {
		return nil, fmt.Errorf("the folder %s does not exist: give makedirs=True to create it", folder)
	}
	source, err := call.OpenSource(ctx, args.Source, args.Saltenv)
	if err != nil {
		return nil, err
	}
	defer source.Close()

	digest := sha256.New()
	content, batch := io.TeeReader(source, digest), managed.NewBatch(1)
	defer batch.Discard()
	if call.Check {
		err = managed.Pour(io.Discard, content)
	} else if _, err = managed.MakeFolders(folder); err == nil {
		err = batch.Stage(ctx, managed.Attributes{}.For(call.Host()), &managed.File{Path: dest, Follow: true, Content: content})
	}
	if err != nil {
		return nil, err
	}
	if old, err := digestOf(dest, "sha256"); err == nil && old == hex.EncodeToString(digest.Sum(nil)) {
		return unchanged(dest)
	}
	return call.Change(dest, func() error { return batch.Commit(ctx) })
}
