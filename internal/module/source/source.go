// Package source finds, fetches and verifies what the `source` argument of Salt's states and functions names:
// salt://, a path or file:// on the host, http:// or https://, or the first that exists in a list of those.
package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

const (
	// maxHeld is the size up to which a file of file_roots is kept in memory, to spare fetching it again.
	maxHeld = 256 << 10
	// maxText bounds a source that is read whole, as a template is.
	maxText = 128 << 20
)

// ErrNoneFound is the error of a list in which no source exists.
var ErrNoneFound = errors.New("none of the specified sources were found")

// Request says what to fetch.
type Request struct {
	// Source is an address, or a list of addresses and {address: hash} pairs.
	Source any
	// Hash is a digest, TYPE=DIGEST, or the address of a list of digests.
	Hash string
	// VerifyServed applies Hash to salt:// too. Most of Salt's states ignore it there.
	VerifyServed bool
	// HashName is the entry to use in such a list. Next best are the entries for Dest, and for the source.
	HashName, Dest string
	// Env is the environment of file_roots, if not the state's own.
	Env string
	// A URL needs a Hash, or else one of these. SkipVerify alone reuses an earlier download, unless Refresh is set.
	SkipVerify, UseETag, Refresh bool
	// Insecure accepts any certificate.
	Insecure bool
	// Discard makes Close remove the cached copy.
	Discard bool
}

// Args are the arguments that go with `source`, for a state to embed.
type Args struct {
	Source     any    `arg:"source" doc:"A salt:// or http(s):// address, a path on the host, or a list of which the first that exists is used."`
	Hash       string `arg:"source_hash" doc:"The digest that the source must have, or the address of a list of digests."`
	HashName   string `arg:"source_hash_name" doc:"The entry to use in that list."`
	SkipVerify bool   `arg:"skip_verify" doc:"Accept a download without a digest."`
	UseETag    bool   `arg:"use_etag" doc:"Download again only if the server's ETag has changed."`
	VerifySSL  bool   `arg:"verify_ssl" default:"true" doc:"Check the server's certificate."`
	KeepSource bool   `arg:"keep_source" default:"true" doc:"Keep a download in the host's cache."`
}

// Request returns what the arguments ask for, on behalf of the path dest.
func (a *Args) Request(dest string) Request {
	return Request{
		Source: a.Source, Hash: a.Hash, HashName: a.HashName, Dest: dest,
		SkipVerify: a.SkipVerify, UseETag: a.UseETag, Insecure: !a.VerifySSL, Discard: !a.KeepSource,
	}
}

// File is a source that has been chosen. Whichever way its content is read, it has been verified.
type File struct {
	// Address is as the operator wrote it, and may hold a password.
	Address string
	// Digest is the checksum that the content must have. It is zero if none was given.
	Digest Digest

	call    *module.Call
	request Request
	held    []byte // the whole content of a small file of file_roots; otherwise nil
	path    string // empty until there is a verified local file
}

// Find chooses a source and looks up its digest, but downloads nothing yet. Close the result when done.
func Find(ctx context.Context, call *module.Call, request Request) (*File, error) {
	candidates, isList := value.Items(request.Source)
	if !isList {
		f := &File{Address: value.Str(request.Source), call: call, request: request}
		return f, f.prepare(ctx)
	}
	for _, candidate := range candidates {
		f := &File{Address: value.Str(candidate), call: call, request: request}
		if pair, isPair := candidate.(*value.Dict); isPair && pair.Len() == 1 {
			f.Address = value.Str(pair.Keys()[0])
			f.request.Hash = pair.Text(f.Address)
		}
		err := f.prepare(ctx)
		if errors.As(err, new(missingError)) || f.IsRemote() && !f.reachable(ctx) {
			continue
		}
		return f, err
	}
	return nil, ErrNoneFound
}

// missingError means that the source itself does not exist. A missing list of digests is a different error.
type missingError string

func (e missingError) Error() string { return string(e) }
func (e missingError) Unwrap() error { return fs.ErrNotExist }

// String is the address without a password.
func (f *File) String() string {
	if strings.Contains(f.Address, "://") && strings.Contains(f.Address, "@") && !f.IsServed() {
		return download.WithoutLogin(f.Address)
	}
	return f.Address
}

// IsServed reports whether the file is in file_roots.
func (f *File) IsServed() bool { return strings.HasPrefix(f.Address, "salt://") }

// IsRemote reports whether the file is on a web server.
func (f *File) IsRemote() bool {
	return strings.HasPrefix(f.Address, "http://") || strings.HasPrefix(f.Address, "https://")
}

// Served splits a salt:// address into its path and its environment, which is env unless it names another.
func Served(call *module.Call, address, env string) (path, inEnv string) {
	path, named, _ := strings.Cut(strings.TrimPrefix(address, "salt://"), "?saltenv=")
	if call.State != nil {
		env = cmp.Or(env, call.State.Env)
	}
	return strings.TrimLeft(path, "/"), cmp.Or(named, env)
}

func (f *File) localPath() string {
	if path, isURL := strings.CutPrefix(f.Address, "file://"); isURL {
		return download.Unescape(path)
	}
	return f.call.ExpandHome(f.Address)
}

func (f *File) prepare(ctx context.Context) (err error) {
	switch {
	case f.IsServed():
		if err := f.hold(ctx); err != nil || !f.request.VerifyServed {
			return err
		}
	case f.IsRemote():
		if f.request.Hash == "" && !f.request.SkipVerify && !f.request.UseETag {
			const hint = "please set source_hash or set skip_verify to True"
			return fmt.Errorf("Unable to verify upstream hash of source file %s, %s", f.String(), hint)
		}
	case strings.Contains(f.localPath(), "://"):
		return fmt.Errorf("cannot fetch %s: Drover has salt://, http://, https:// and file://", f)
	case !strings.HasPrefix(f.localPath(), "/"):
		return missingError(fmt.Sprintf("Source %s is neither an absolute path nor a salt://, http(s):// or file:// address", f))
	case managed.Peek(f.localPath(), true) == nil:
		return missingError(fmt.Sprintf("Local file source %s does not exist", f.localPath()))
	}
	if f.request.Hash != "" && !f.request.SkipVerify {
		f.Digest, err = f.expectedDigest(ctx)
	}
	return err
}

func (f *File) openServed(ctx context.Context) (io.ReadCloser, error) {
	if f.held != nil {
		return io.NopCloser(bytes.NewReader(f.held)), nil
	}
	path, env := Served(f.call, f.Address, f.request.Env)
	content, err := f.call.OpenSource(ctx, "salt://"+path, env)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(fmt.Sprintf("Source file %s not found in saltenv '%s'", f.Address, cmp.Or(env, "base")))
	}
	return content, err
}

func (f *File) hold(ctx context.Context) error {
	content, err := f.openServed(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, maxHeld+1))
	if len(start) <= maxHeld {
		f.held = start
	}
	return err
}
