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

// confining is the first argument that makes drover enter a sandbox before it runs its command.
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

func newSandbox(user, root string, hidden []string) (box *sandbox, err error) {
	box = &sandbox{Root: root, Hidden: hidden}
	if os.Geteuid() == 0 {
		account := passwd.UserByName(user)
		if account == nil || account.UID == 0 {
			return nil, fmt.Errorf("play_user must be a user of this machine other than root, and is %s", user)
		}
		box.UID, box.GID = account.UID, account.GID
	}
	// The outer folder stays the server's, which removes only its own after a crash.
	outer, err := draft.Folder("", "play")
	if err != nil {
		return nil, err
	}
	box.Dir = filepath.Join(outer, "home")
	return box, errors.Join(os.Chmod(outer, 0o711), os.Mkdir(box.Dir, 0o700), os.Mkdir(filepath.Join(box.Dir, "files"), 0o755))
}

func (box *sandbox) remove() { _ = os.RemoveAll(filepath.Dir(box.Dir)) } // a leftover must not fail the play

func (box *sandbox) own(name string) error {
	if box.UID == 0 {
		return nil
	}
	return os.Lchown(filepath.Join(box.Dir, name), box.UID, box.GID)
}

func (box *sandbox) write(name, content string) error {
	return errors.Join(os.WriteFile(filepath.Join(box.Dir, name), []byte(content), 0o600), box.own(name))
}

// command has none of the server's environment, which may hold its secrets.
func (box *sandbox) command(ctx context.Context, args []string, playbook string) (*exec.Cmd, error) {
	self, err := selfPath()
	if err = errors.Join(err, box.own(".")); err != nil { // last, so that root writes nothing in another's folder
		return nil, err
	}
	described, _ := json.Marshal(box) // text and numbers always encode
	child := exec.CommandContext(ctx, self, append(append([]string{confining, string(described)}, args...), playbook)...)
	child.Dir = box.Dir
	child.Env = []string{"HOME=" + box.Dir, "DROVER_DIR=" + box.Dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	child.SysProcAttr, err = box.attributes()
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
	var box sandbox
	self, err := selfPath()
	if err = errors.Join(err, json.Unmarshal([]byte(described), &box)); err != nil {
		return err
	}
	root, err := box.isolate()
	if err == nil && box.UID != 0 {
		err = errors.Join(syscall.Setgroups(nil), syscall.Setgid(box.GID), syscall.Setuid(box.UID))
	}
	if err != nil {
		return err
	}
	args[len(args)-1] = filepath.Join(root, args[len(args)-1])
	return syscall.Exec(self, append([]string{"drover"}, args...), os.Environ())
}
