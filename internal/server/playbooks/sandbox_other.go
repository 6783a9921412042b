//go:build !linux

package playbooks

import (
	"errors"
	"os"
	"syscall"
)

func selfPath() (string, error) { return os.Executable() }

func (box *sandbox) attributes() (*syscall.SysProcAttr, error) {
	if box.UID == 0 {
		return nil, errors.New("on this system, only a server that is root can keep a playbook from its keys")
	}
	return &syscall.SysProcAttr{Setsid: true}, nil
}

func (box *sandbox) isolate() (root string, err error) { return box.Root, nil }
