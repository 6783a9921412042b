package process

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Environment is a list of NAME=value, in which a later entry wins. Calls carry
// their own, since one process runs many of them at once.
type Environment []string

// Inherit returns this process's environment with extra laid over it.
func Inherit(extra map[string]string) Environment {
	env := os.Environ()
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}

// With returns e plus some NAME=value entries.
func (e Environment) With(entries ...string) Environment { return slices.Concat(e, entries) }

// Lookup returns a variable's value, and whether it is set.
func (e Environment) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		if key, text, _ := strings.Cut(entry, "="); key == name {
			return text, true
		}
	}
	return "", false
}

// TempDir returns the folder for temporary files. As in Python, that is the first writable
// one that TMPDIR, TEMP or TMP names. After those come the fallbacks, and /tmp.
func (e Environment) TempDir(fallbacks ...string) string {
	var named []string
	for _, name := range []string{"TMPDIR", "TEMP", "TMP"} {
		if folder, _ := e.Lookup(name); folder != "" {
			named = append(named, folder)
		}
	}
	for _, folder := range append(named, fallbacks...) {
		if unix.Access(folder+"/.", unix.W_OK) == nil {
			return folder
		}
	}
	return "/tmp"
}

// LookPath finds an executable in e's PATH, and then in alsoIn. A name with a
// slash is returned as it is.
func (e Environment) LookPath(name string, alsoIn ...string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	path, ok := e.Lookup("PATH")
	if !ok {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	for _, dir := range append(filepath.SplitList(path), alsoIn...) {
		candidate := filepath.Join(dir, name)
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return filepath.Abs(candidate)
		}
	}
	return "", &fs.PathError{Op: "exec", Path: name, Err: syscall.ENOENT}
}
