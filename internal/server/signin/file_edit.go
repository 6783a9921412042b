package signin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/sys/statefile"
)

// SetPassword adds a user to a password file, or changes the password. It makes the file if need be.
func SetPassword(path, name, password string) error {
	switch {
	case !IsName(name) || strings.Contains(name, ":") || name[0] == '#':
		return fmt.Errorf("%.80q cannot be a user's name", name)
	case password == "" || len(password) > bcryptLength:
		return fmt.Errorf("a password takes 1 to %d bytes", bcryptLength)
	}
	// Hashing is slow. Done first, it leaves no time in which a user who is removed meanwhile would be written back.
	hash, err := bcrypt.GenerateFromPassword([]byte(password), hashCost)
	if err != nil {
		return err
	}
	entries, err := readEntries(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return replace(path, textWithout(entries, name)+name+":"+string(hash)+"\n")
}

// RemoveUser takes a user out of a password file.
func RemoveUser(path, name string) error {
	entries, err := readEntries(path)
	if err != nil {
		return err
	}
	if name == "" || !slices.ContainsFunc(entries, func(e entry) bool { return e.name == name }) {
		return fmt.Errorf("%s has no user %.80q, so nothing was changed", path, name)
	}
	return replace(path, textWithout(entries, name))
}

func textWithout(entries []entry, name string) string {
	var text strings.Builder
	for _, e := range entries {
		if e.name != name {
			text.WriteString(e.text + "\n")
		}
	}
	return text.String()
}

// replace keeps the file's owner, or gives a new one its folder's: root edits it, and the server's user must read it.
func replace(path, content string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil { // or the server would go on reading what the link points to
		path = target
	}
	mode := os.FileMode(0o600)
	like, err := os.Stat(path)
	if err == nil {
		mode = like.Mode().Perm()
	} else if like, err = os.Stat(filepath.Dir(path)); err != nil {
		return err
	}
	return statefile.Fill(path, mode, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		if owner := like.Sys().(*syscall.Stat_t); err == nil && os.Geteuid() == 0 {
			err = w.(*os.File).Chown(int(owner.Uid), int(owner.Gid))
		}
		return err
	})
}
