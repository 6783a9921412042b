package helper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/protocol/wire"
)

// keptVersions leaves room for one other version, so that two controllers in
// the middle of an upgrade do not evict each other's helper on every run.
const keptVersions = 2

// Install runs in a helper that has just been uploaded to path, in the current
// folder. It checks that it arrived whole, takes its name, and prunes the cache.
func Install(path, name string) error {
	if actual, err := cacheName(path); err != nil {
		return err
	} else if actual != strings.TrimSuffix(name, fullSuffix) {
		return errors.New("it was damaged on the way")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(path, name); err != nil {
		return err
	}
	prune(name)
	removeBrokenUploads(".")
	return nil
}

// prune removes old helpers from the current folder. It ignores errors, since a leftover only costs space.
func prune(current string) {
	entries, _ := os.ReadDir(".")
	var others []os.FileInfo
	for _, entry := range entries {
		switch info, err := entry.Info(); {
		case err != nil || entry.Name() == current:
		case strings.HasSuffix(entry.Name(), fullSuffix) != strings.HasSuffix(current, fullSuffix):
		case strings.HasPrefix(entry.Name(), cachePrefix):
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range others {
		if i >= keptVersions-1 || time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.Remove(info.Name())
		}
	}
}

// removeBrokenUploads removes what a controller began to upload to the cache, and never finished.
func removeBrokenUploads(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "new-") {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > uploadTimeout {
			_ = os.Remove(filepath.Join(cache, entry.Name()))
		}
	}
}

// Greet runs in a helper that has just been started. It goes back to the folder
// that the shell began in, and tells the controller that frames may follow.
func Greet(controller io.Writer, marker, origin string) error {
	if cache, ok := CacheDir(); ok {
		removeBrokenUploads(cache)
	}
	// Another user may not be let into the login user's home.
	for _, dir := range []string{origin, os.Getenv("HOME"), os.TempDir(), "/"} {
		if os.Chdir(dir) == nil {
			if err := errors.Join(os.Setenv("PWD", dir), os.Unsetenv("OLDPWD")); err != nil {
				return err
			}
			break
		}
	}
	_, err := fmt.Fprintln(controller, marker, "ready", wire.Protocol)
	return err
}

// CacheDir returns the folder of the running helper, if it runs from a cache.
func CacheDir() (string, bool) {
	path, err := os.Executable()
	path = strings.TrimPrefix(path, "/memfd:") // a copy in memory is named after its file
	return filepath.Dir(path), err == nil && strings.HasPrefix(filepath.Base(path), cachePrefix)
}
