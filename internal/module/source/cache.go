package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/resource/file/managed"
)

const (
	// maxName limits a cached file's name, leaving room for etagEnding within what file systems allow.
	maxName    = 200
	etagEnding = ".etag"
	// defaultCache is Salt's, which only root can write.
	defaultCache = "/var/cache/salt/minion"
)

// CacheFolder returns a folder of the host's cache, which is under the setting cachedir.
func CacheFolder(call *module.Call, name string) string {
	folder := defaultCache
	if call.Agent != nil {
		folder = cmp.Or(call.Agent.Config().Text("cachedir"), folder)
	}
	if folder == defaultCache && os.Geteuid() != 0 {
		folder = call.ExpandHome("~/.cache/drover")
	}
	return filepath.Join(folder, name)
}

// CachePath returns where a salt:// or http(s):// address is cached, if it is.
func CachePath(call *module.Call, address, env string) string {
	if strings.HasPrefix(address, "salt://") {
		name, env := Served(call, address, env)
		return filepath.Join(CacheFolder(call, "files"), path.Clean("/"+cmp.Or(env, "base")), path.Clean("/"+name))
	}
	bare, _, _ := strings.Cut(download.WithoutLogin(address), "?")
	name := path.Base(path.Clean("/" + bare))
	key := sha256.Sum256([]byte(address))
	return filepath.Join(CacheFolder(call, "downloads"), fmt.Sprintf("%x", key[:16]), name[max(0, len(name)-maxName):])
}

// Forget removes the cached copy of an address.
func Forget(call *module.Call, address, env string) error {
	cached := CachePath(call, address, env)
	if !managed.Peek(cached, false).IsRegular() {
		return nil
	}
	if strings.HasPrefix(address, "salt://") {
		return managed.Remove(cached)
	}
	return managed.Remove(filepath.Dir(cached))
}

// store puts content in the cache, unless it fails verification. Only this user can reach it there.
func (f *File) store(ctx context.Context, cached string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(cached), 0o700); err != nil {
		return fmt.Errorf("cannot use the cache; set cachedir to a folder that this user can write: %w", err)
	}
	verify := func(_ context.Context, draft string) error { return f.verify(draft) }
	return managed.Attributes{Mode: int64(0o600)}.For(f.call.Host()).Write(ctx, &managed.File{Path: cached, Content: content, Validate: verify})
}

func (f *File) cacheServed(ctx context.Context) (string, error) {
	content, err := f.openServed(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	cached := CachePath(f.call, f.Address, f.request.Env)
	return cached, f.store(ctx, cached, content)
}

// isCached reports whether the cached copy of a URL can be used without asking its server.
func (f *File) isCached() bool {
	cached := CachePath(f.call, f.Address, "")
	if f.Digest.Sum != "" {
		return f.Digest.Matches(cached)
	}
	return !f.request.UseETag && !f.request.Refresh && managed.Peek(cached, true).IsRegular()
}

func (f *File) get(ctx context.Context, header download.Header) (*download.Response, error) {
	// An archive that is sent with a Content-Encoding of gzip has the digest of the compressed bytes.
	return download.Do(ctx, download.Request{URL: f.Address, Env: f.call.Env, Header: header, Insecure: f.request.Insecure, KeepEncoding: true})
}

// reachable reports whether the URL can be fetched. It uses GET, because many servers and signed URLs refuse HEAD.
func (f *File) reachable(ctx context.Context) bool {
	if f.isCached() {
		return true
	}
	response, err := f.get(ctx, nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.Status == http.StatusOK
}

func (f *File) cacheRemote(ctx context.Context) (string, error) {
	cached := CachePath(f.call, f.Address, "")
	if f.isCached() {
		return cached, nil
	}
	var header download.Header
	if f.request.UseETag && f.Digest.Sum == "" && managed.Peek(cached, true).IsRegular() {
		if etag, _ := os.ReadFile(cached + etagEnding); len(etag) > 0 {
			header.Set("If-None-Match", string(etag))
		}
	}
	response, err := f.get(ctx, header)
	if err == nil {
		defer response.Body.Close()
		if response.Status == http.StatusNotModified && header != nil {
			return cached, nil
		}
		if response.Status != http.StatusOK {
			err = errors.New(response.Failure())
		}
	}
	if err != nil {
		return "", fmt.Errorf("Failed to cache %s: %w", f.String(), err)
	}
	if err := f.store(ctx, cached, response.Body); err != nil {
		return "", err
	}
	return cached, os.WriteFile(cached+etagEnding, []byte(response.Header.Get("ETag")), 0o600)
}
