package file

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

func sourceFunctions() []*module.Module {
	return module.NeedingRoots(
		module.Function("cp.cache_file path saltenv source_hash verify_ssl use_etag",
			"Put a source in the host's cache, and return its path or false.", cacheFile),
		module.Function("cp.cache_files paths saltenv", "The same, for a list.", cacheFiles),
		module.Function("cp.is_cached path saltenv", "Return where a source is cached, or an empty string.", isCached),
		module.Function("cp.hash_file path saltenv", "Return the SHA-256 of a source, or an empty string.", hashFile),
		module.Function("cp.stat_file path saltenv octal", "Return the permissions of a source, or None.", statFile),
		module.Function("file.get_diff file1 file2 saltenv show_filenames show_changes template source_hash_file1 source_hash_file2",
			"Return the difference between two sources.", getDiff),
		module.Function("file.get_source_sum file_name source source_hash source_hash_name saltenv verify_ssl",
			"Return the digest that source_hash stands for.", getSourceSum),
		module.Function("file.source_list source source_hash saltenv", "Return the first source that exists, and its hash.", sourceList),
		module.Function("file.apply_template_on_contents contents template context defaults saltenv", "Render some text.", applyTemplate),
	)
}

type verifyArgs struct {
	Hash      string `arg:"source_hash" doc:"The digest that it must have, or the address of a list of digests."`
	VerifySSL bool   `arg:"verify_ssl" default:"true" doc:"Check the server's certificate."`
}

// find locates the source. As in Salt's cp functions, a digest is optional: without one, a URL is
// downloaded again each time.
func (a *sourceArgs) find(ctx context.Context, call *module.Call, request source.Request) (*source.File, error) {
	request.Source = a.Source
	request.Env = a.Saltenv
	request.SkipVerify = request.Hash == ""
	request.Refresh = true
	return source.Find(ctx, call, request)
}

// ifFound returns missing rather than an error if the source does not exist, as Salt's functions do.
func ifFound(v any, err error, missing any) (any, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return missing, nil
	}
	return onlyIf(err, v), err
}

type cacheArgs struct {
	sourceArgs
	verifyArgs
	UseETag bool `arg:"use_etag" doc:"Download again only if the server's ETag has changed."`
}

func (a *cacheArgs) path(ctx context.Context, call *module.Call) (string, error) {
	from, err := a.find(ctx, call, source.Request{Hash: a.Hash, UseETag: a.UseETag, Insecure: !a.VerifySSL})
	if err != nil {
		return "", err
	}
	return from.Path(ctx)
}

func cacheFile(ctx context.Context, call *module.Call, args *cacheArgs) (any, error) {
	path, err := args.path(ctx, call)
	return ifFound(path, err, false)
}

type cacheFilesArgs struct {
	Sources []string `arg:"paths,required" doc:"The sources."`
	Saltenv string   `arg:"saltenv" doc:"The environment of file_roots."`
}

func cacheFiles(ctx context.Context, call *module.Call, args *cacheFilesArgs) (any, error) {
	paths := value.NewList()
	for _, address := range args.Sources {
		path, err := cacheFile(ctx, call, &cacheArgs{sourceArgs: sourceArgs{address, args.Saltenv}, verifyArgs: verifyArgs{VerifySSL: true}})
		if err != nil {
			return nil, err
		}
		paths.Append(path)
	}
	return paths, nil
}

func isCached(_ context.Context, call *module.Call, args *sourceArgs) (any, error) {
	if path := source.CachePath(call, args.Source, args.Saltenv); managed.Peek(path, true).IsRegular() {
		return path, nil
	}
	return "", nil
}

func sumOf(ctx context.Context, from *source.File) (string, error) {
	content, err := from.Open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	digest := sha256.New()
	err = managed.Pour(digest, content)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func hashFile(ctx context.Context, call *module.Call, args *sourceArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{})
	if err != nil {
		return ifFound(nil, err, "")
	}
	sum, err := sumOf(ctx, from)
	return onlyIf(err, value.DictOf("hsum", sum, "hash_type", "sha256")), err
}

type statFileArgs struct {
	sourceArgs
	Octal bool `arg:"octal" default:"true" doc:"Return four octal digits, rather than the number that stat gives."`
}

func statFile(ctx context.Context, call *module.Call, args *statFileArgs) (any, error) {
	from, err := args.find(ctx, call, source.Request{})
	if err != nil {
		return ifFound(nil, err, nil)
	}
	mode, err := from.Mode(ctx)
	switch {
	case mode == nil:
		return nil, err
	case args.Octal:
		return fourDigits(*mode), nil
	}
	return *mode | syscall.S_IFREG, nil
}

type diffArgs struct {
	First      string `arg:"file1,required" doc:"The old source."`
	Second     string `arg:"file2,required" doc:"The new source."`
	FirstHash  string `arg:"source_hash_file1" doc:"The digest of the first."`
	SecondHash string `arg:"source_hash_file2" doc:"The digest of the second."`
	Saltenv    string `arg:"saltenv" doc:"The environment of file_roots."`
	ShowNames  bool   `arg:"show_filenames" default:"true" doc:"Name the files in the heading."`
	Template   bool   `arg:"template" doc:"Has no effect."`
	showArgs
}

func getDiff(ctx context.Context, call *module.Call, args *diffArgs) (any, error) {
	var paths, texts [2]string
	for i, side := range [][2]string{{args.First, args.FirstHash}, {args.Second, args.SecondHash}} {
		var err error
		paths[i], err = (&cacheArgs{sourceArgs: sourceArgs{side[0], args.Saltenv}, verifyArgs: verifyArgs{side[1], true}}).path(ctx, call)
		if err == nil {
			texts[i], err = contentOf(paths[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if !args.ShowChanges && texts[0] != texts[1] {
		return "<show_changes=False>", nil
	}
	diff := anyDiff(texts[0], texts[1])
	if hunks, isUnified := strings.CutPrefix(diff, "--- \n+++ \n"); isUnified && args.ShowNames {
		return fmt.Sprintf("--- %s\n+++ %s\n%s", paths[0], paths[1], hunks), nil
	}
	return diff, nil
}

type sourceSumArgs struct {
	Name     string `arg:"file_name" doc:"The file that the source is for."`
	Source   string `arg:"source" doc:"The source."`
	HashName string `arg:"source_hash_name" doc:"The entry to use in a list of digests."`
	Saltenv  string `arg:"saltenv" doc:"The environment of file_roots."`
	verifyArgs
}

func getSourceSum(ctx context.Context, call *module.Call, args *sourceSumArgs) (any, error) {
	digest, err := source.Expected(ctx, call, source.Request{
		Source: args.Source, Hash: args.Hash, HashName: args.HashName, Dest: args.Name, Env: args.Saltenv, Insecure: !args.VerifySSL,
	})
	return onlyIf(err, value.DictOf("hash_type", digest.Type, "hsum", digest.Sum)), err
}

type sourceListArgs struct {
	Source  any    `arg:"source,required" doc:"A source, or a list of sources and {source: hash} pairs."`
	Hash    string `arg:"source_hash" doc:"The hash of a source that has none of its own."`
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
}

func sourceList(ctx context.Context, call *module.Call, args *sourceListArgs) (any, error) {
	if _, isList := value.Items(args.Source); !isList {
		return value.Tuple{args.Source, args.Hash}, nil
	}
	from, err := source.Find(ctx, call, source.Request{Source: args.Source, Hash: args.Hash, Env: args.Saltenv, SkipVerify: true, Refresh: true})
	if err != nil {
		return nil, err
	}
	return value.Tuple{from.Address, from.Hash()}, nil
}

type applyTemplateArgs struct {
	Text    string `arg:"contents,required" doc:"The template."`
	Engine  string `arg:"template,required" doc:"The engine: jinja."`
	Saltenv string `arg:"saltenv" doc:"The environment that it imports from."`
	templateArgs
}

func applyTemplate(ctx context.Context, call *module.Call, args *applyTemplateArgs) (any, error) {
	variables, err := args.over(nil)
	if err != nil {
		return nil, err
	}
	return call.RenderText(ctx, args.Engine, module.Template{Text: args.Text, Env: args.Saltenv, Variables: variables})
}

// streamed returns a file.Source that reads from the source each time, rather than holding it in memory.
func streamed(ctx context.Context, from *source.File) (file.Source, error) {
	read := func(use func(io.Reader) error) error {
		content, err := from.Open(ctx)
		if err != nil {
			return err
		}
		defer content.Close()
		return use(content)
	}
	entry := file.Entry{Kind: file.Regular}
	err := read(func(content io.Reader) (err error) {
		digest := sha1.New()
		entry.Size, err = io.Copy(digest, content)
		entry.SHA1 = hex.EncodeToString(digest.Sum(nil))
		return err
	})
	return file.Source{Entries: []file.Entry{entry}, Receive: func(indexes []int, each func(int, io.Reader) error) error {
		if len(indexes) == 0 {
			return nil
		}
		return read(func(content io.Reader) error { return each(0, content) })
	}}, err
}

type templateArgs struct {
	Context  any `arg:"context" doc:"Variables for the template."`
	Defaults any `arg:"defaults" doc:"Variables for the template, where context has none of that name."`
}

// over returns the state's own variables, overridden by defaults and then by context.
func (a *templateArgs) over(own *value.Dict) (*value.Dict, error) {
	defaults, isDict := a.Defaults.(*value.Dict)
	if !isDict && value.Truthy(a.Defaults) {
		return nil, errors.New("Defaults must be formed as a dict")
	}
	context, isDict := a.Context.(*value.Dict)
	if !isDict && value.Truthy(a.Context) {
		return nil, errors.New("Context must be formed as a dict")
	}
	variables := own.Clone()
	variables.Update(defaults)
	variables.Update(context)
	// A template may change them, and the state may run again.
	return value.DeepCopy(variables).(*value.Dict), nil
}
