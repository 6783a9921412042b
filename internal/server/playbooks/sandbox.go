package playbooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/passwd"
)

// confining, as drover's first argument, has it shut itself into a sandbox before it goes on.
const confining = "__confine"

// sandbox is where one play is evaluated. Under a server that is root, that is as a
// user who cannot read the server's folder. Under any other, it is in namespaces
// in which that folder is covered.
type sandbox struct {
	// Dir is its working folder and its home. Root is the folder of file_roots.
	Dir, Root string
	Hidden    []string
	// UID is 0 unless it is to become that user.
	UID, GID int
}

func newSandbox(user, root string, hidden []string) (c *sandbox, err error) {
	c = &sandbox{Root: root, Hidden: hidden}
	if os.Geteuid() == 0 {
		account := passwd.UserByName(user)
		if account == nil || account.UID == 0 {
			return nil, fmt.Errorf("play_user must be a user of this machine other than root, and is %s", user)
		}
		c.UID, c.GID = account.UID, account.GID
	}
	// The outer folder stays the server's, which removes only its own after a crash.
	outer, err := draft.Folder("", "play")
	if err != nil {
		return nil, err
	}
	c.Dir = filepath.Join(outer, "home")
	return c, errors.Join(os.Chmod(outer, 0o711), os.Mkdir(c.Dir, 0o700), os.Mkdir(filepath.Join(c.Dir, "files"), 0o755))
}

func (c *sandbox) remove() { _ = os.RemoveAll(filepath.Dir(c.Dir)) } // a leftover must not fail the play

func (c *sandbox) own(name string) error {
	if c.UID == 0 {
		return nil
	}
	return os.Lchown(filepath.Join(c.Dir, name), c.UID, c.GID)
}

func (c *sandbox) write(name, content string) error {
	return errors.Join(os.WriteFile(filepath.Join(c.Dir, name), []byte(content), 0o600), c.own(name))
}

// command has none of the server's environment, which may hold its secrets.
func (c *sandbox) command(ctx context.Context, args []string, playbook string) (*exec.Cmd, error) {
	self, err := selfPath()
	if err = errors.Join(err, c.own(".")); err != nil { // last, so that root writes nothing in another's folder
		return nil, err
	}
	described, _ := json.Marshal(c) // text and numbers always encode
	child := exec.CommandContext(ctx, self, append(append([]string{confining, string(described)}, args...), playbook)...)
	child.Dir = c.Dir
	child.Env = []string{"HOME=" + c.Dir, "DROVER_DIR=" + c.Dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	child.SysProcAttr, err = c.attributes()
	return child, err
}

// RunIfConfining becomes `drover play` inside a sandbox, if the program was started for that.
func RunIfConfining() {
	if len(os.Args) < 4 || os.Args[1] != confining {
		return
	}
	fmt.Fprintln(os.Stderr, "cannot keep the playbook from the server's keys:", enter(os.Args[2], os.Args[3:]))
	os.Exit(1)
}

// enter returns only if it fails.
func enter(described string, args []string) error {
	runtime.LockOSThread() // namespaces and capabilities are a thread's
	var c sandbox
	self, err := selfPath()
	if err = errors.Join(err, json.Unmarshal([]byte(described), &c)); err != nil {
		return err
	}
	root, err := c.isolate()
	if err == nil && c.UID != 0 {
		err = errors.Join(syscall.Setgroups(nil), syscall.Setgid(c.GID), syscall.Setuid(c.UID))
	}
	if err != nil {
		return err
	}
	args[len(args)-1] = filepath.Join(root, args[len(args)-1])
	return syscall.Exec(self, append([]string{"drover"}, args...), os.Environ())
}
