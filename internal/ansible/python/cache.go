package python

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/drover/internal/sys/statefile"
)

const cacheLifetime = 30 * 24 * time.Hour

// Stamp returns text that changes when any of some files or folders does.
func Stamp(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(&stamp, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// cacheFile returns the path for key. It returns "" unless the cache folder is private, since an entry
// names a program to run.
func cacheFile(key []string) string {
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "drover", "bridge")
	if err != nil || statefile.OwnFolder(dir) != nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	return filepath.Join(dir, hex.EncodeToString(sum[:16])+".json")
}

// Recall fills v with what an earlier run remembered under key, if anything.
func Recall(key []string, v any) bool {
	data, err := os.ReadFile(cacheFile(key))
	return err == nil && json.Unmarshal(data, v) == nil
}

// Remember caches v for later runs. Errors are ignored, since a missing entry only costs time.
func Remember(key []string, v any) {
	path := cacheFile(key)
	data, err := json.Marshal(v)
	if path == "" || err != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	_ = statefile.Cache(path, bytes.NewReader(data))
}
