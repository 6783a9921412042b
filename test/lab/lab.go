//go:build lab

// Package lab gives a test disposable Debian hosts with a real OpenSSH server,
// and the programs to point at them. lab.sh describes the hosts and their users.
// Whatever is missing fails the test: nothing is skipped.
package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const (
	// root is not under TMPDIR, which may be a file system that cannot hold an overlay.
	root                = "/var/tmp/lab"
	firstPort, lastPort = 2400, 2499

	// OpsPassword is the password of the user ops, for SSH and for sudo.
	OpsPassword = "ops-secret"
)

// Options says which hosts to start.
type Options struct {
	Hosts    int // 1 if 0
	Systemd  bool
	NoPython bool
	// Packages are Debian's, for hosts that need more than the image has.
	Packages []string
}

// Lab is a set of running hosts.
type Lab struct {
	// Hosts are host1, host2 and so on. All listen on Port.
	Hosts []string
	Port  int
	// Inventory lists the hosts in the group lab, and SSHConfig for ssh -F. Both
	// log in as deploy with Key, and check host keys against KnownHosts.
	Inventory, SSHConfig, Key, KnownHosts string

	dir, script string
}

// Up starts hosts, and stops them when the test and its subtests have ended.
// Any number of labs may run at once, in one process or in many.
func Up(t testing.TB, options Options) *Lab {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("the lab needs root, to give each host its own file system")
	}
	port := claimPort(t)
	dir := filepath.Join(root, fmt.Sprint("port-", port))
	l := &Lab{
		Port: port, dir: dir, script: filepath.Join(Repository(t), "test", "lab", "lab.sh"),
		Inventory: filepath.Join(dir, "inventory.ini"), SSHConfig: filepath.Join(dir, "ssh_config"),
		Key: filepath.Join(dir, "id"), KnownHosts: filepath.Join(dir, "known_hosts"),
	}
	for i := range max(options.Hosts, 1) {
		l.Hosts = append(l.Hosts, fmt.Sprint("host", i+1))
	}
	args := []string{"up", strconv.Itoa(len(l.Hosts))}
	if options.Systemd {
		args = append(args, "--systemd")
	}
	if options.NoPython {
		args = append(args, "--no-python")
	}
	args = append(args, "--with="+strings.Join(options.Packages, ","))
	t.Cleanup(func() { MustRun(t, l.control("down")) })
	MustRun(t, l.control(args...))
	return l
}

// claimPort holds a port until the test ends. The kernel frees that of a test
// that was killed, and the next to claim it stops the hosts left behind.
func claimPort(t testing.TB) int {
	t.Helper()
	if err := os.MkdirAll(root, 0o755); err != nil {
		t.Fatal(err)
	}
	for port := firstPort; port <= lastPort; port++ {
		lock, err := os.Create(filepath.Join(root, fmt.Sprintf("port-%d.lock", port)))
		if err != nil {
			t.Fatal(err)
		}
		if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			t.Cleanup(func() { lock.Close() })
			return port
		}
		lock.Close()
	}
	t.Fatalf("every port from %d to %d belongs to another lab", firstPort, lastPort)
	return 0
}

func (l *Lab) control(args ...string) *exec.Cmd {
	cmd := exec.Command(l.script, args...)
	cmd.Env = append(os.Environ(), "LAB_DIR="+l.dir, "LAB_PORT="+strconv.Itoa(l.Port))
	return cmd
}

// Revive returns a command that waits until a host has shut down, and boots it again.
func (l *Lab) Revive(host string) *exec.Cmd { return l.control("revive", host) }

// Address returns a host's IP address.
func (l *Lab) Address(host string) string { return "127.77.0." + strings.TrimPrefix(host, "host") }

// Root returns the path by which this machine sees a host's file system.
func (l *Lab) Root(t testing.TB, host string) string {
	t.Helper()
	return filepath.Join("/proc", MustRun(t, l.control("pid", host)), "root")
}

// Command returns a command that runs as root inside a host, without SSH.
func (l *Lab) Command(host string, argv ...string) *exec.Cmd {
	return l.control(append([]string{"exec", host}, argv...)...)
}

// Sh runs a script with sh -e as root inside a host, and returns its output
// without the final newline. The test fails if the script does.
func (l *Lab) Sh(t testing.TB, host, script string) string {
	t.Helper()
	return MustRun(t, l.Command(host, "sh", "-ec", script))
}
