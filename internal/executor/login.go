package executor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/passwd"
)

// recheckInterval is how often the login files are checked when no call is known to have changed anything.
const recheckInterval = time.Second

// login refuses calls once a new login would differ from the one that started this helper.
// Ansible logs in for each task, so a task sees what the one before it changed.
type login struct {
	next wire.Handler
	// changes counts the changes made through this helper. The controller's count is not enough, since
	// it stamps all calls of a series before any has run.
	changes wire.Changes
	// These are as the helper found them when it started.
	files   []loginFile
	folder  loginFile // where calls run. It may be removed and made again
	account string

	mu               sync.Mutex
	stale, hasServed bool
	checkedAt        time.Time
	checkedChanges   uint64 // the count of changes at that check
}

func watchLogin(next wire.Handler) *login {
	return &login{
		next: next, files: loginFiles(os.Getenv("HOME")), folder: statLoginFile(os.Getenv("PWD")), account: ownAccount(), checkedAt: time.Now(),
	}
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
	// The first call always runs. Otherwise a file that every login rewrites would block all calls.
	if !l.hasServed {
		l.hasServed = true
		return false
	}
	if !l.stale && (changes != l.checkedChanges || time.Since(l.checkedAt) > recheckInterval) {
		l.checkedAt = time.Now()
		l.checkedChanges = changes
		l.stale = l.differs()
	}
	return l.stale
}

// differs reports whether a new login would differ from this helper's.
func (l *login) differs() bool {
	hasChanged := func(file loginFile) bool { return statLoginFile(file.path) != file }
	return slices.ContainsFunc(l.files, hasChanged) || statLoginFile(l.folder.path).inode != l.folder.inode || ownAccount() != l.account
}

// ownAccount describes this user's entry and groups in the local files. Other accounts change too often to count.
func ownAccount() string {
	user := passwd.LocalUserByID(os.Geteuid())
	if user == nil { // the account is in LDAP or the like
		user = &passwd.User{Name: os.Getenv("USER")}
	}
	return fmt.Sprint(*user, passwd.LocalGroupIDs(user.Name))
}
