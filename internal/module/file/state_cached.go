package file

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
)

type addressArgs struct {
	Name string `arg:"name,required" doc:"A salt:// or http(s):// address, or a path on the host."`
}

type cachedArgs struct {
	addressArgs
	Hash       string `arg:"source_hash" doc:"The digest that it must have, or the address of a list of digests."`
	HashName   string `arg:"source_hash_name" doc:"The entry to use in that list."`
	SkipVerify bool   `arg:"skip_verify" doc:"Download it on every run, without a digest."`
	UseETag    bool   `arg:"use_etag" doc:"Download again only if the server's ETag has changed."`
}

func cachedState(ctx context.Context, call *module.Call, args *cachedArgs) (*module.StateResult, error) {
	from, err := source.Find(ctx, call, source.Request{
		Source: args.Name, Hash: args.Hash, HashName: args.HashName,
		VerifyServed: true, SkipVerify: args.SkipVerify, UseETag: args.UseETag, Refresh: true,
	})
	if err != nil {
		return nil, err
	}
	if !from.IsServed() && !from.IsRemote() {
		path, err := from.Path(ctx)
		return module.Unchanged("File %s is present on the minion", path), err
	}
	path := source.CachePath(call, args.Name, "")
	if from.Digest.Matches(path) {
		if from.IsServed() && !call.Check { // the file in file_roots may have changed since
			_, err = from.Path(ctx)
		}
		return module.Unchanged("File is already cached to %s with hash %s", path, from.Digest.Sum), err
	}
	var old any
	if sum, err := digestOf(path, "sha256"); err == nil {
		old = sum
	}
	sum, err := fetchedSum(ctx, call, from)
	if err != nil {
		return nil, err
	}
	if old == sum {
		return module.Unchanged("File is cached to %s", path), nil
	}
	changes := value.DictOf("hash", value.DictOf("old", old, "new", sum))
	return changed(call, changes, "File is cached to %s", "File will be cached to %s", path), nil
}

// fetchedSum caches a file, and returns its SHA-256. A dry run downloads nothing, and returns the digest that it expects.
func fetchedSum(ctx context.Context, call *module.Call, from *source.File) (string, error) {
	if call.Check && (from.IsRemote() || from.Digest.Sum != "") {
		return from.Digest.Sum, nil
	}
	if !call.Check {
		if _, err := from.Path(ctx); err != nil {
			return "", err
		}
	}
	return sumOf(ctx, from)
}

func notCachedState(_ context.Context, call *module.Call, args *addressArgs) (*module.StateResult, error) {
	if absolute(strings.TrimPrefix(args.Name, "file://")) == nil {
		return module.Unchanged("%s is a local file, no action taken", args.Name), nil
	}
	path := source.CachePath(call, args.Name, "")
	if !managed.Peek(path, false).IsRegular() {
		return module.Unchanged("%s is not cached", &source.File{Address: args.Name}), nil
	}
	if !call.Check {
		if err := source.Forget(call, args.Name, ""); err != nil {
			return nil, fmt.Errorf("Failed to delete %s: %w", path, err)
		}
	}
	return changed(call, value.DictOf("deleted", true), "%s was deleted", "%s would be deleted", path), nil
}
