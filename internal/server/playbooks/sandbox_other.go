//go:build !linux

package playbooks

import (
	"errors"
	"os"
	"syscall"
)

func selfPath() (string, error) { return os.Executable() }

func (c *sandbox) attributes() (*syscall.SysProcAttr, error) {
	if c.UID == 0 {
		return nil, errors.New("on this system, only a server that is root can keep a playbook from its keys")
	}
	return &syscall.SysProcAttr{Setsid: true}, nil
}

func (c *sandbox) isolate() (root string, err error) { return c.Root, nil }
