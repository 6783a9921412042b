package filecache

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/roots"
)

// These limit prefetching: the size of each extra file, and their total size.
const (
	maxNeighbour  = 128 << 10
	maxNeighbours = 2 << 20
)

// Source answers requests for file_roots.
type Source interface {
	Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error)
}

// View implements module.Roots for one run. Each environment stays as it was when it was first
// used: a file that has changed since, and that the cache does not have, is an error.
type View struct {
	source Source
	// direct reads what an index leaves out.
	direct module.Roots
	store  store
	env    string
	head   link.IndexHead

	mu      sync.Mutex
	indexes map[string]*index
	// unstored has, by hash, the small files for which the disk had no room.
	unstored map[string][]byte
}

// Open fetches the index of env, which is then the view's own. dir is the agent's folder.
func Open(ctx context.Context, source Source, direct module.Roots, dir, env string) (*View, error) {
	v := &View{
		source: source, direct: direct, store: store{filepath.Join(dir, Folder), maxBytes}, env: cmp.Or(env, roots.Base),
		indexes: map[string]*index{}, unstored: map[string][]byte{},
	}
	x, err := v.index(ctx, v.env)
	if err != nil {
		return nil, err
	}
	v.head = x.IndexHead
	return v, nil
}

// Settings returns the server's settings that apply to state runs.
func (v *View) Settings() *value.Dict { return v.head.Settings }

// Environments implements module.Roots.
func (v *View) Environments(context.Context) ([]string, error) { return v.head.Environments, nil }

func (v *View) index(ctx context.Context, env string) (*index, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if x := v.indexes[env]; x != nil {
		return x, nil
	}
	x, err := v.fetchIndex(ctx, env)
	if err != nil {
		// Not wrapped, so that callers do not mistake it for a missing file.
		return nil, fmt.Errorf("cannot list the environment %s of file_roots: %v", env, err) //nolint:errorlint
	}
	v.indexes[env] = x
	return x, nil
}

// List implements module.Roots.
func (v *View) List(ctx context.Context, env, dir string) ([]wire.File, error) {
	env = cmp.Or(env, v.env)
	dir = path.Clean(dir)
	x, err := v.index(ctx, env)
	if err != nil {
		return nil, err
	}
	entries := x.below(dir)
	if !x.covers(dir) || slices.ContainsFunc(entries, func(e link.Indexed) bool { return e.Unlisted && e.Kind == wire.Folder }) {
		return v.direct.List(ctx, env, dir)
	}
	files := make([]wire.File, len(entries))
	for i, entry := range entries {
		files[i] = entry.File
	}
	return files, nil
}

// Open implements module.Roots.
func (v *View) Open(ctx context.Context, env, name string) (io.ReadCloser, error) {
	env = cmp.Or(env, v.env)
	name = path.Clean(name)
	x, err := v.index(ctx, env)
	if err != nil {
		return nil, err
	}
	var content io.ReadCloser
	switch entry := x.find(name); {
	case !x.covers(name):
		return v.direct.Open(ctx, env, name)
	case entry == nil || !entry.HasContent():
		return nil, fmt.Errorf("%q in the environment %s: %w", name, env, fs.ErrNotExist)
	case entry.SHA256 == "":
		content, err = v.openLarge(ctx, env, entry)
	default:
		content, err = v.openSmall(ctx, env, x, entry)
	}
	if errors.Is(err, errMismatch) || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has changed in file_roots since this run began: run it again", name)
	}
	return content, err
}

// cached returns nil for content that the host does not have.
func (v *View) cached(hash string) io.ReadCloser {
	if file := v.store.open(hash); file != nil {
		return file
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if content, found := v.unstored[hash]; found {
		return io.NopCloser(bytes.NewReader(content))
	}
	return nil
}

func (v *View) openSmall(ctx context.Context, env string, x *index, entry *link.Indexed) (io.ReadCloser, error) {
	if content := v.cached(entry.SHA256); content != nil {
		return content, nil
	}
	v.store.prune()
	if err := v.fetchBundle(ctx, env, v.withNeighbours(x, entry)); err != nil {
		return nil, err
	}
	if content := v.cached(entry.SHA256); content != nil {
		return content, nil
	}
	return nil, errMismatch
}

// withNeighbours returns the needed file and the small files of the same top folder, which is usually
// one formula. The rest of the tree may be meant for other hosts, so it is not copied to this one.
func (v *View) withNeighbours(x *index, needed *link.Indexed) []link.Indexed {
	folder, _, isInFolder := strings.Cut(needed.Name, "/")
	if !isInFolder {
		folder = "."
	}
	bundle, room := []link.Indexed{*needed}, int64(maxNeighbours)
	for _, entry := range x.below(folder) {
		isNeighbour := isInFolder || !strings.Contains(entry.Name, "/") && path.Ext(entry.Name) == ".sls"
		fits := entry.Size <= min(room, maxNeighbour) && len(bundle) < link.MaxBundle
		if isNeighbour && fits && entry.SHA256 != "" && entry.SHA256 != needed.SHA256 && !v.store.has(entry.SHA256) {
			bundle = append(bundle, entry)
			room -= entry.Size
		}
	}
	return bundle
}

// fetchBundle fetches several files in one request, and stores those whose hash still matches the index.
func (v *View) fetchBundle(ctx context.Context, env string, entries []link.Indexed) error {
	ask := &link.BundleAsk{Env: env}
	for _, entry := range entries {
		ask.Paths = append(ask.Paths, entry.Name)
	}
	answer, err := v.source.Ask(ctx, &link.Ask{Bundle: ask})
	if err != nil {
		return err
	}
	defer answer.Close()
	for _, entry := range entries {
		var size uint32
		if err := binary.Read(answer, binary.BigEndian, &size); err != nil {
			return err
		}
		content, err := io.ReadAll(io.LimitReader(answer, int64(min(size, link.MaxIndexed))))
		if err != nil {
			return err
		}
		if hashOf(content) == entry.SHA256 && v.store.put(entry.SHA256, content) != nil {
			v.mu.Lock()
			v.unstored[entry.SHA256] = content
			v.mu.Unlock()
		}
	}
	return nil
}

// openLarge asks for the hash first, since the index has none.
func (v *View) openLarge(ctx context.Context, env string, entry *link.Indexed) (io.ReadCloser, error) {
	ask := &link.FileAsk{Env: env, Path: entry.Name}
	now, err := v.fetchDigest(ctx, ask)
	if err != nil {
		return nil, err
	}
	if now.Size != entry.Size || now.Modified != entry.Modified {
		return nil, errMismatch
	}
	if content := v.cached(now.SHA256); content != nil {
		return content, nil
	}
	answer, err := v.source.Ask(ctx, &link.Ask{File: ask})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	defer v.store.prune()
	return v.store.receive(now.SHA256, now.Size, answer)
}

func (v *View) fetchDigest(ctx context.Context, ask *link.FileAsk) (now link.Indexed, err error) {
	answer, err := v.source.Ask(ctx, &link.Ask{Digest: ask})
	if err != nil {
		return now, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&now)
	return now, err
}
