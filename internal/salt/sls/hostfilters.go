package sls

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// hostFilters read the machine, so a pillar file, which runs on the server, does not get them.
func hostFilters() map[string]jinja.Filter {
	onText := func(run func(text string) (any, error)) jinja.Filter {
		return jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) { return run(value.Str(input)) })
	}
	return map[string]jinja.Filter{
		"which": onText(func(name string) (any, error) {
			path, _ := process.Inherit(nil).LookPath(name, "/sbin", "/usr/sbin", "/usr/local/sbin") // one that is missing is None
			return orNone(path), nil
		}),
		"get_uid": onText(func(name string) (any, error) {
			if user := passwd.UserByName(name); user != nil {
				return int64(user.UID), nil
			}
			return nil, nil
		}),
		"is_empty": onText(func(path string) (any, error) {
			info, err := os.Stat(path)
			return err == nil && info.Size() == 0, nil
		}),
		"is_text_file": onText(func(path string) (any, error) { return holds(path, true) }),
		"is_bin_file":  onText(func(path string) (any, error) { return holds(path, false) }),
		"list_files":   onText(listFiles),
		"file_hashsum": jinja.NewFilter("form='sha256', chunk_size=65536", hashFile),
	}
}

// holds reports whether a file begins with text, or with something else. A missing one does neither.
func holds(path string, text bool) (bool, error) {
	const sample = 2048
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	start, err := io.ReadAll(io.LimitReader(file, sample))
	// The sample may end within a character.
	isText := !bytes.Contains(start, []byte{0}) && len(bytes.ToValidUTF8(start, nil)) > len(start)-utf8.UTFMax
	return isText == text, errors.Join(err, file.Close())
}

func listFiles(dir string) (any, error) {
	paths := value.NewList()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths.Append(path)
		return err
	})
	return paths, err
}

func hashFile(c *jinja.Call, input any) (any, error) {
	sum, err := managed.NewDigest(c.Text(0))
	if err != nil {
		return nil, err
	}
	file, err := os.Open(value.Str(input))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}
