package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/transport"
)

const (
	// maxSocketPath is macOS's limit, less the suffix that ssh adds while it binds.
	maxSocketPath = 104 - 18
	masterPoll    = 5 * time.Millisecond
)

// superviseScript runs its arguments until stdin ends, so that a master does not outlive a drover that is killed.
// The shell stays to hold stdout, which ssh closes early, until ssh has ended.
const superviseScript = `exec 3<&0; { read -r _ <&3; kill 0; } >/dev/null 2>&1 & "$@" </dev/null >/dev/null 3<&-; exit`

// master is the ssh process whose connection a host's sessions share. It is our child,
// since under ControlPersist ssh discards what a bastion says, and nothing tells when it ends.
type master struct {
	socket string
	shell  helper.Shell
	ended  chan struct{}
}

// privateSocket returns a path for a socket in a new folder.
func privateSocket() (string, error) {
	for _, base := range []string{os.TempDir(), "/tmp"} { // macOS's TMPDIR is too long
		dir, err := draft.Folder(base, "ssh")
		if err != nil {
			return "", fmt.Errorf("cannot make a folder for ssh's control socket: %w", err)
		}
		if socket := filepath.Join(dir, "s"); len(socket) <= maxSocketPath {
			return socket, nil
		}
		_ = os.Remove(dir) // it is empty
	}
	return "", errors.New("no folder has a path short enough for ssh's control socket")
}

// startMaster returns once ssh has logged in.
func (c *systemClient) startMaster(ctx context.Context) (*master, error) {
	leave, err := c.gate.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	socket, err := privateSocket()
	if err != nil {
		return nil, err
	}
	// The first value of an option wins, and the operator's may include Ansible's usual ControlPersist.
	cmd := exec.Command("/bin/sh", slices.Concat(
		[]string{"-c", superviseScript, "ssh", c.program, "-o", "ControlMaster=yes", "-o", "ControlPersist=no"},
		c.arguments("true", "-o", "LogLevel=INFO", "-S", socket, "-N"))...)
	shell, asker, err := c.launch(ctx, cmd)
	if err != nil {
		return nil, errors.Join(err, os.Remove(filepath.Dir(socket)))
	}
	m := &master{socket: socket, shell: shell, ended: make(chan struct{})}
	go func() {
		defer close(m.ended)
		_, _ = io.Copy(io.Discard, shell.Stdout) // it ends with ssh
	}()
	err = m.awaitLogin(ctx, c.loginLimit, asker)
	if err == nil {
		return m, nil
	}
	m.close()
	if errors.Is(err, io.EOF) {
		return nil, c.loginFault(shell.Complaint())
	}
	return nil, &transport.Fault{Cause: transport.Unexplained, Err: err, Host: c.endpoint.Address, Port: c.endpoint.Port, User: c.endpoint.User}
}

// awaitLogin waits for the socket, which ssh makes after authentication. It returns io.EOF if ssh ends first.
func (m *master) awaitLogin(ctx context.Context, limit time.Duration, asker *askpass) error {
	deadline := time.Now().Add(limit)
	for interval := masterPoll; ; interval = min(interval+time.Millisecond, 10*masterPoll) {
		if _, err := os.Lstat(m.socket); err == nil {
			return nil
		}
		if asker != nil && asker.asking.Load() {
			deadline = time.Now().Add(limit)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the login timed out after %v", limit)
		}
		select {
		case <-m.ended:
			return io.EOF
		case <-ctx.Done():
			return wire.NotStarted(ctx)
		case <-time.After(interval):
		}
	}
}

func (m *master) alive() bool {
	select {
	case <-m.ended:
		return false
	default:
		return true
	}
}

func (m *master) close() {
	m.shell.Close()
	_ = os.RemoveAll(filepath.Dir(m.socket)) // a later run sweeps what stays
}
