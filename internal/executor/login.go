package executor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// loginTrust is how long a look at the files holds, if no call is known to have changed anything.
const loginTrust = time.Second

// login refuses calls once a new login would differ from the one that started this helper.
// Ansible logs in for each task, so a task sees what the one before it changed.
type login struct {
	next wire.Handler
	// changes counts this helper's own calls, since those of a series are stamped before any has run.
	changes wire.Changes
	// folder is where calls run. It may be removed and made again.
	folder string
	paths  []string

	mu               sync.Mutex
	state            string
	stale, hasServed bool
	lookAt           time.Time
	lookFor          uint64 // the count of changes at that look
}

func watchLogin(next wire.Handler) *login {
	l := &login{next: next, folder: os.Getenv("PWD"), paths: loginPaths(os.Getenv("HOME")), lookAt: time.Now()}
	l.state = l.look()
	return l
}

func (l *login) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	call = l.changes.Stamp(call)
	if l.isStale(call.Changes) {
		return nil, wire.Errorf(wire.StaleLogin, "not started: a new login would differ from this helper's")
	}
	result, err := l.next.Call(ctx, call, streams)
	l.changes.Note(result, err)
	return result, err
}

func (l *login) isStale(changes uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The first call always runs. Or else a file that every login rewrites would keep any from running.
	if !l.hasServed {
		l.hasServed = true
		return false
	}
	if !l.stale && (changes != l.lookFor || time.Since(l.lookAt) > loginTrust) {
		l.lookAt, l.lookFor = time.Now(), changes
		l.stale = l.look() != l.state
	}
	return l.stale
}

// look returns a text that changes when a login would.
func (l *login) look() string {
	var state strings.Builder
	for _, path := range l.paths {
		var status unix.Stat_t
		err := unix.Stat(path, &status)
		if kind := status.Mode & unix.S_IFMT; err == nil && (kind == unix.S_IFREG || kind == unix.S_IFDIR) { // a profile may source /dev/stdin
			fmt.Fprintln(&state, path, status.Ino, status.Size, status.Ctim.Nano())
		}
	}
	var status unix.Stat_t
	_ = unix.Stat(l.folder, &status) // 0 differs too
	fmt.Fprintln(&state, status.Ino, ownAccount())
	return state.String()
}

// ownAccount returns this user's entry and groups in the local files. Other accounts change too often to count.
func ownAccount() (account []string) {
	uid, name := strconv.Itoa(os.Geteuid()), ""
	users, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if fields := strings.SplitN(line, ":", 4); len(fields) == 4 && fields[2] == uid {
			name, account = fields[0], []string{line}
			break
		}
	}
	if name == "" {
		name = os.Getenv("USER") // the account is a directory's
	}
	groups, _ := os.ReadFile("/etc/group")
	for line := range strings.Lines(string(groups)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == 4 && name != "" && slices.Contains(strings.Split(fields[3], ","), name) {
			account = append(account, fields[2])
		}
	}
	return account
}
