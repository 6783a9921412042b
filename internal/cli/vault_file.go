package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/statefile"
)

// standardStream, as a file's name, means standard input or output.
const standardStream = "-"

const (
	privateMode fs.FileMode = 0o600
	// sameMode keeps the mode of the file that is replaced.
	sameMode fs.FileMode = 0
)

// convert rewrites files. It changes none until all have been converted, so a
// wrong password for one does not leave a set half done.
func (v *vaultTool) convert(ctx context.Context, files []string, mode fs.FileMode, what string, convert converter) error {
	if len(files) == 0 {
		files = []string{standardStream}
	}
	if v.output != "" && len(files) > 1 {
		return v.badOptions("At most one input file may be used with the --output option")
	}
	contents := make([][]byte, len(files))
	for i, file := range files {
		var err error
		if contents[i], err = v.converted(file, convert); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for i, file := range files {
		if err := v.save(cmp.Or(v.output, file), contents[i], mode); err != nil {
			return err
		}
	}
	if v.console.IsTerminal() {
		v.console.Note(what + " successful")
	}
	return nil
}

func (v *vaultTool) converted(file string, convert converter) ([]byte, error) {
	content, err := v.read(file)
	if err != nil {
		return nil, err
	}
	if content, err = convert(content); err != nil && file != standardStream {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return content, err
}

func (a *app) read(file string) ([]byte, error) {
	in := a.stdio.In
	if file != standardStream {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		in = opened
	} else if isTerminal(in) {
		a.console.Note("Reading from standard input; Ctrl-D ends it.")
	}
	return loader.ReadAll(in, file)
}

func (a *app) save(file string, content []byte, mode fs.FileMode) error {
	if file == standardStream {
		_, err := a.stdio.Out.Write(content)
		return err
	}
	if err := a.replace(file, content, mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}

// replace puts content in place in one step. It follows a link, and keeps the owner.
func (a *app) replace(file string, content []byte, mode fs.FileMode) error {
	old, statErr := os.Stat(file)
	if statErr == nil && !old.Mode().IsRegular() {
		return os.WriteFile(file, content, privateMode) // a pipe or device, such as /dev/stdout
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	temp, err := draft.Create(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer a.atExit(func() { _ = os.Remove(temp.Name()) })()
	defer temp.Close()
	if statErr == nil {
		mode = cmp.Or(mode, old.Mode().Perm())
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = temp.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
		}
	}
	_, err = temp.Write(content)
	if err = cmp.Or(err, temp.Chmod(cmp.Or(mode, privateMode))); err != nil {
		return err
	}
	return statefile.Commit(temp, file)
}
