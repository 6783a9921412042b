package filter

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
)

// pathTests look at the controller's files, not at a host's.
func pathTests() map[string]jinja.Test {
	is := func(holds func(string) bool) jinja.Test {
		return onPath("", func(_ *jinja.Call, path string) (bool, error) { return holds(path), nil })
	}
	anything := func(fs.FileMode) bool { return true }
	return map[string]jinja.Test{
		"abs":         is(filepath.IsAbs),
		"exists":      is(hasMode(os.Stat, anything)),
		"link_exists": is(hasMode(os.Lstat, anything)),
		"directory":   is(hasMode(os.Stat, fs.FileMode.IsDir)),
		"file":        is(isRegular),
		"link":        is(hasMode(os.Lstat, func(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 })),
		"mount":       is(isMount),
		"same_file":   onPath("other", sameFile),
	}
}

func onPath(parameters string, run func(c *jinja.Call, path string) (bool, error)) jinja.Test {
	return jinja.NewTest(parameters, func(c *jinja.Call, input any) (bool, error) {
		path, err := pure.AsText(input, "the path")
		if err != nil {
			return false, err
		}
		jinja.Looking(c.Context())
		return run(c, path)
	})
}

func hasMode(stat func(string) (fs.FileInfo, error), wanted func(fs.FileMode) bool) func(string) bool {
	return func(path string) bool {
		info, err := stat(path)
		return err == nil && wanted(info.Mode())
	}
}

func isRegular(path string) bool { return hasMode(os.Stat, fs.FileMode.IsRegular)(path) }

func isMount(path string) bool {
	self, err := os.Lstat(path)
	if err != nil || !self.IsDir() {
		return false
	}
	parent, err := os.Lstat(path + "/..")
	return err == nil && (os.SameFile(self, parent) || self.Sys().(*syscall.Stat_t).Dev != parent.Sys().(*syscall.Stat_t).Dev)
}

func sameFile(c *jinja.Call, path string) (bool, error) {
	first, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	second, err := os.Stat(c.Text(0))
	return err == nil && os.SameFile(first, second), err
}
