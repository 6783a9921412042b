package app

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/statefile"
)

// StateDir is where Drover keeps what belongs to this user.
func StateDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), passwd.ExpandHome("~/.local/state")), "drover")
}

// StandardStream is the file name that means standard input or output.
const StandardStream = "-"

const (
	PrivateMode fs.FileMode = 0o600
	// SameMode keeps the mode of the file that is replaced.
	SameMode fs.FileMode = 0
)

// Read returns the content of a file, or of standard input.
func (a *App) Read(file string) ([]byte, error) {
	in := a.Stdio.In
	if file != StandardStream {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		in = opened
	} else if IsTerminal(in) {
		a.Console.Note("Reading from standard input; Ctrl-D ends it.")
	}
	return loader.ReadAll(in, file)
}

// Save replaces a file, or writes to standard output. A mode of 0 keeps that of the old file.
func (a *App) Save(file string, content []byte, mode fs.FileMode) error {
	if file == StandardStream {
		_, err := a.Stdio.Out.Write(content)
		return err
	}
	if err := a.replace(file, content, mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}

// replace puts content in place in one step. It follows a link, and keeps the owner.
func (a *App) replace(file string, content []byte, mode fs.FileMode) error {
	old, statErr := os.Stat(file)
	if statErr == nil && !old.Mode().IsRegular() {
		return os.WriteFile(file, content, PrivateMode) // a pipe or device, such as /dev/stdout
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	temp, err := draft.Create(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer a.AtExit(func() { _ = os.Remove(temp.Name()) })()
	defer temp.Close()
	if statErr == nil {
		mode = cmp.Or(mode, old.Mode().Perm())
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = temp.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
	}
	_, err = temp.Write(content)
	if err = cmp.Or(err, temp.Chmod(cmp.Or(mode, PrivateMode))); err != nil {
		return err
	}
	return statefile.Commit(temp, file)
}
