package executor

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/statefile"
)

const (
	keptTrees    = 64
	treeLifetime = 30 * 24 * time.Hour
	treePrefix   = "tree-"
)

// pythonTree is a call's files as a folder in the user's cache, named after
// their content. Trees share the files that they have in common, and the
// bytecode of those, as hard links.
type pythonTree struct {
	cache, dir string
	temporary  bool     // whether the cache lasts only for this call
	lock       *os.File // shared while in use, which keeps it from being pruned
}

// openPythonTree returns the call's tree, having asked only for what the cache lacks.
func openPythonTree(call *module.Call) (*pythonTree, error) {
	name, err := treeName(call.Files)
	if err != nil {
		return nil, err
	}
	t := &pythonTree{cache: pythonCache()}
	t.temporary = t.cache == ""
	if t.temporary {
		t.cache, err = draft.Folder("", "python")
		if err != nil {
			return nil, fmt.Errorf("no folder on the host can hold a Python module: %w", err)
		}
	}
	t.dir = filepath.Join(t.cache, name)
	err = t.claim()
	if err == nil {
		err = t.fill(call)
	}
	if err != nil {
		t.close()
		return nil, fmt.Errorf("cannot put the module in %s: %w", t.cache, err)
	}
	return t, nil
}

func (t *pythonTree) close() {
	if t.lock != nil {
		t.lock.Close()
	}
	if t.temporary {
		_ = os.RemoveAll(t.cache) // the work is done; a leftover must not fail it
	}
}

func treeName(files []wire.File) (string, error) {
	sum, size := sha256.New(), int64(0)
	for _, file := range files {
		if !filepath.IsLocal(file.Name) || file.Kind != wire.Regular || file.Size < 0 {
			return "", fmt.Errorf("%q cannot be part of a Python module", file.Name)
		}
		size += min(file.Size, wire.MaxPythonBytes+1)
		fmt.Fprintf(sum, "%q %q\n", file.Name, file.SHA1)
	}
	if len(files) > wire.MaxPythonFiles || size > wire.MaxPythonBytes {
		return "", fmt.Errorf("the module and its imports pass the limit of %d files or %d MiB", wire.MaxPythonFiles, wire.MaxPythonBytes>>20)
	}
	return treePrefix + hex.EncodeToString(sum.Sum(nil)[:16]), nil
}

// pythonCache returns a folder that this user alone can write, or "".
func pythonCache() string {
	var bases []string
	if dir, ok := helper.CacheDir(); ok {
		bases = append(bases, dir)
	}
	if dir, err := os.UserCacheDir(); err == nil {
		bases = append(bases, filepath.Join(dir, "drover"))
	}
	for _, base := range append(bases, fmt.Sprint("/var/tmp/drover-", os.Geteuid())) {
		if dir := filepath.Join(base, "python"); statefile.OwnFolder(dir) == nil {
			return dir
		}
	}
	return ""
}

// claim creates the tree's folder and locks it. It retries if another process pruned the folder meanwhile.
func (t *pythonTree) claim() error {
	for {
		if err := os.MkdirAll(t.dir, 0o700); err != nil {
			return err
		}
		lock, err := os.Open(t.dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		_ = statefile.Lock(lock, statefile.Shared) // on a file system without locks, nothing is pruned either
		locked, err := lock.Stat()
		if current, _ := os.Stat(t.dir); err != nil || os.SameFile(locked, current) {
			t.lock = lock
			return errors.Join(err, os.Chtimes(t.dir, time.Time{}, time.Now()))
		}
		lock.Close()
	}
}

// fill fetches the files that the tree lacks. It checks every checksum, since a crash or a cleaner of
// temporary folders may have damaged one.
func (t *pythonTree) fill(call *module.Call) error {
	var others []string
	var lacking []int
	for i, file := range call.Files {
		path := filepath.Join(t.dir, file.Name)
		if holds(path, file) {
			continue
		}
		if others == nil {
			others = t.prune()
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if !slices.ContainsFunc(others, func(other string) bool { return borrow(filepath.Join(other, file.Name), path, file) }) {
			lacking = append(lacking, i)
		}
	}
	return call.Receive(lacking, func(i int, content io.Reader) error {
		return statefile.Cache(filepath.Join(t.dir, call.Files[i].Name), content)
	})
}

func holds(path string, file wire.File) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() != file.Size {
		return false
	}
	content, err := os.ReadFile(path)
	sum := sha1.Sum(content)
	return err == nil && hex.EncodeToString(sum[:]) == file.SHA1
}

// borrow links path to another tree's copy, and to the bytecode of that.
func borrow(other, path string, file wire.File) bool {
	if !holds(other, file) || os.Link(other, path) != nil {
		return false
	}
	from, to := filepath.Join(filepath.Dir(other), "__pycache__"), filepath.Join(filepath.Dir(path), "__pycache__")
	compiled, _ := os.ReadDir(from) // without it Python compiles the file again
	for _, entry := range compiled {
		if strings.HasPrefix(entry.Name(), strings.TrimSuffix(filepath.Base(path), "py")) && os.MkdirAll(to, 0o700) == nil {
			_ = os.Link(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	return true
}

// prune removes the least recently used trees, and returns the others. It ignores errors, since a
// leftover only costs space.
func (t *pythonTree) prune() []string {
	entries, _ := os.ReadDir(t.cache)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != filepath.Base(t.dir) {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	kept := []string{}
	for _, info := range folders {
		path := filepath.Join(t.cache, info.Name())
		isTree := strings.HasPrefix(info.Name(), treePrefix)
		switch {
		case time.Since(info.ModTime()) > treeLifetime, isTree && len(kept) >= keptTrees-1:
			removeIfIdle(path)
		case isTree:
			kept = append(kept, path)
		}
	}
	return kept
}

func removeIfIdle(dir string) {
	lock, err := os.Open(dir)
	if err != nil {
		return
	}
	defer lock.Close()
	if statefile.TryLock(lock, statefile.Exclusive) == nil {
		_ = os.RemoveAll(dir)
	}
}

// pythonContents returns the content of each of a call's files, by way of the cache.
func pythonContents(call *module.Call) ([][]byte, error) {
	tree, err := openPythonTree(call)
	if err != nil {
		return nil, err
	}
	defer tree.close()
	contents := make([][]byte, len(call.Files))
	for i, file := range call.Files {
		contents[i], err = os.ReadFile(filepath.Join(tree.dir, file.Name))
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}
