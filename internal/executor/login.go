package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// These shape what a login, sudo or su hands down: variables, umask and limits, and whether it is let in at all.
var (
	loginFiles = strings.Fields(`/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/login.conf
		/etc/security/limits.conf /etc/security/pam_env.conf /etc/sudoers /etc/sudo.conf /etc/doas.conf
		/usr/local/etc/sudoers /usr/local/etc/doas.conf
		/etc/profile /etc/bashrc /etc/bash.bashrc /etc/zshenv /etc/zsh/zshenv /etc/csh.cshrc /etc/fish/config.fish
		~/.bashrc ~/.bash_profile ~/.bash_login ~/.profile ~/.zshenv ~/.zprofile ~/.cshrc ~/.tcshrc ~/.kshrc
		~/.config/fish/config.fish ~/.pam_environment ~/.ssh/environment ~/.ssh/rc`)
	loginFolders = strings.Fields(`/etc/sudoers.d /usr/local/etc/sudoers.d /etc/security/limits.d /etc/pam.d /etc/profile.d
		/etc/fish/conf.d ~/.bashrc.d ~/.config/fish/conf.d`)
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

	mu      sync.Mutex
	state   string
	stale   bool
	lookAt  time.Time
	lookFor uint64 // the count of changes at that look
}

func watchLogin(next wire.Handler) *login {
	l := &login{next: next, folder: os.Getenv("PWD"), lookAt: time.Now()}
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
	if !l.stale && (changes != l.lookFor || time.Since(l.lookAt) > loginTrust) {
		l.lookAt, l.lookFor = time.Now(), changes
		l.stale = l.look() != l.state
	}
	return l.stale
}

// look returns a text that changes when a login would.
func (l *login) look() string {
	var state strings.Builder
	note := func(path string) {
		var status unix.Stat_t
		if unix.Stat(path, &status) == nil {
			fmt.Fprintln(&state, path, status.Ino, status.Size, status.Ctim.Nano())
		}
	}
	home := strings.NewReplacer("~", os.Getenv("HOME"))
	for _, path := range loginFiles {
		note(home.Replace(path))
	}
	for _, path := range loginFolders {
		folder := home.Replace(path)
		note(folder) // all there is to see of a folder that this user may not read
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			note(filepath.Join(folder, entry.Name()))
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
