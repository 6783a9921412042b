package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

func fetchFunctions() []*module.Module {
	return module.NeedingRoots(
		module.Function("cp.get_file path dest saltenv makedirs", "Copy a file of file_roots to the host, and return its path there.", getFile),
		module.Function("cp.get_file_str path saltenv", "Return the content of a source.", getText),
		module.Function("cp.get_url path dest saltenv makedirs source_hash",
			"Download a source, and return its path or, if dest is None, its content.", getURL),
		module.Function("cp.get_template path dest template saltenv makedirs", "Render a source into a file, and return its path.", getTemplate),
		module.Function("cp.get_dir path dest saltenv", "Copy a folder of file_roots into one on the host, and list the files.", getFolder),
		module.Function("cp.cache_dir path saltenv include_empty include_pat exclude_pat", "Put a folder of file_roots in the host's cache.", cacheFolder),
	)
}

type sourceArgs struct {
	Source  string `arg:"path,required" doc:"The source: a salt:// or http(s):// address, or a path on the host."`
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
}

// missingAs handles a missing source as Salt does: a template or state gets the value missing, and the
// operator gets the error.
func missingAs(call *module.Call, missing any, err error) (any, error) {
	if call.Invoked && errors.Is(err, fs.ErrNotExist) {
		return missing, nil
	}
	return nil, err
}

func getText(ctx context.Context, call *module.Call, args *sourceArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{})
	if err != nil {
		return missingAs(call, false, err)
	}
	return from.Text(ctx)
}

type destArgs struct {
	Dest     string `arg:"dest,path" doc:"The absolute path to write, or a folder to write into."`
	MakeDirs bool   `arg:"makedirs" doc:"Create the folders that are missing."`
}

// put writes content that came from an address, unless the file has it already.
func (a destArgs) put(ctx context.Context, call *module.Call, address string, content file.Source, goal file.CopyGoal) (*module.Return, error) {
	if err := absolute(a.Dest); err != nil {
		return nil, err
	}
	dest := a.Dest
	if strings.HasSuffix(dest, "/") || isFolder(dest) {
		address, _, _ = strings.Cut(address, "?")
		dest = filepath.Join(dest, path.Base(path.Clean("/"+address)))
	}
	if folder := filepath.Dir(dest); !a.MakeDirs && !isFolder(folder) {
		return nil, fmt.Errorf("the folder %s does not exist: give makedirs=True to create it", folder)
	}
	goal.Follow = true
	copier := file.NewCopier(call.Host(), content, goal)
	if err := copier.File(ctx, dest, a.MakeDirs); err != nil {
		return nil, err
	}
	return module.Changed(len(copier.Changes) > 0, dest), nil
}

func (a destArgs) fetch(ctx context.Context, call *module.Call, from *source.File) (any, error) {
	content, err := streamed(ctx, from)
	if err != nil {
		return nil, err
	}
	returned, err := a.put(ctx, call, from.Address, content, file.CopyGoal{})
	return onlyIf(err, returned), err
}

type getFileArgs struct {
	sourceArgs
	destArgs
	Gzip int `arg:"gzip" doc:"Has no effect on what is written."`
}

func getFile(ctx context.Context, call *module.Call, args *getFileArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{})
	if err != nil {
		return missingAs(call, "", err)
	}
	return args.fetch(ctx, call, from)
}

type getURLArgs struct {
	sourceArgs
	destArgs
	verifyArgs
}

func getURL(ctx context.Context, call *module.Call, args *getURLArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{Hash: args.Hash, Insecure: !args.VerifySSL, Discard: true})
	switch {
	case err != nil:
		return missingAs(call, false, err)
	case args.Dest != "":
		defer from.Close()
		return args.fetch(ctx, call, from)
	case call.GivenNone("dest"):
		defer from.Close()
		return from.Text(ctx)
	}
	return from.Path(ctx)
}

type getTemplateArgs struct {
	sourceArgs
	destArgs
	Engine    string      `arg:"template" default:"jinja" doc:"The engine: jinja."`
	Variables *value.Dict `arg:"*" doc:"Any other argument is a variable for the template."`
}

func getTemplate(ctx context.Context, call *module.Call, args *getTemplateArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{})
	if err != nil {
		return missingAs(call, "", err)
	}
	text, err := from.Render(ctx, args.Engine, args.Variables.Plus(args.Variables.Dict("context")))
	if err != nil {
		return nil, err
	}
	if args.Dest == "" {
		args.Dest = source.CachePath(call, "rendered:"+from.Address, "")
		args.MakeDirs = true
	}
	// What is rendered may hold the pillar's secrets, so it is private, as in Salt.
	private := file.CopyGoal{Attributes: managed.Attributes{Mode: int64(0o600)}}
	returned, err := args.put(ctx, call, from.Address, file.MemorySource([]byte(text), 0), private)
	return onlyIf(err, returned), err
}

// eachFile calls do for each file below a folder of file_roots. The name that it passes starts with
// that folder's name.
func (a *sourceArgs) eachFile(ctx context.Context, call *module.Call, include, exclude []string, do func(*source.File, string) error) error {
	dir, env := source.Served(call, a.Source, a.Saltenv)
	entries, _, err := servedTree(ctx, call, env, dir, true)
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].Name = path.Join(dir, entries[i].Name)
	}
	entries, err = selectEntries(entries, include, exclude, nil)
	for _, entry := range entries {
		if entry.Kind != wire.Regular {
			continue
		}
		from, err := source.Find(ctx, call, source.Request{Source: "salt://" + entry.Name, Env: env})
		if err == nil {
			err = do(from, strings.TrimPrefix(entry.Name, path.Dir(path.Clean(dir))+"/"))
		}
		if err != nil {
			return err
		}
	}
	return err
}

type getFolderArgs struct {
	sourceArgs
	Dest string `arg:"dest,required,path" doc:"The folder to put it in."`
	Gzip int    `arg:"gzip" doc:"Has no effect on what is written."`
}

func getFolder(ctx context.Context, call *module.Call, args *getFolderArgs) (any, error) {
	paths, anyChanged := value.NewList(), false
	err := args.eachFile(ctx, call, nil, nil, func(from *source.File, name string) error {
		returned, err := destArgs{filepath.Join(args.Dest, name), true}.fetch(ctx, call, from)
		if written, isWritten := returned.(*module.Return); isWritten {
			paths.Append(written.Value)
			anyChanged = anyChanged || written.Changed
		}
		return err
	})
	return module.Changed(anyChanged, onlyIf(err, paths)), err
}

type cacheFolderArgs struct {
	sourceArgs
	IncludeEmpty bool     `arg:"include_empty" doc:"Has no effect: only files are cached."`
	Include      []string `arg:"include_pat" doc:"What to cache: a glob, or E@ and a regular expression."`
	Exclude      []string `arg:"exclude_pat" doc:"What to leave out."`
}

func cacheFolder(ctx context.Context, call *module.Call, args *cacheFolderArgs) (any, error) {
	paths := value.NewList()
	err := args.eachFile(ctx, call, args.Include, args.Exclude, func(from *source.File, _ string) error {
		cached, err := from.Path(ctx)
		paths.Append(cached)
		return err
	})
	return onlyIf(err, paths), err
}
