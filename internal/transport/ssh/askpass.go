package ssh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/transport"
)

// askpassScript relays one of ssh's questions through two named pipes, so that
// a password is never in a file, a command line or an environment.
const askpassScript = `#!/bin/sh
printf '%s\0' "$1" >"${0%/*}/question"
IFS= read -r reply <"${0%/*}/reply" && [ -n "$reply" ] && printf '%s\n' "${reply#+}"
`

// askpass answers the questions of one ssh process.
type askpass struct {
	dir             string
	question, reply *os.File
	asking          atomic.Bool // set while the operator has a question to answer
}

func startAskpass(ctx context.Context, password string, prompter transport.Prompter) (*askpass, error) {
	dir, err := draft.Folder("", "askpass")
	if err != nil {
		return nil, err
	}
	a := &askpass{dir: dir}
	var questionErr, replyErr error
	a.question, questionErr = a.pipe("question")
	a.reply, replyErr = a.pipe("reply")
	// Under ForkLock, or a child forked meanwhile would hold the script open and make it "busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(dir, "askpass"), []byte(askpassScript), 0o700)
	syscall.ForkLock.RUnlock()
	if err := errors.Join(questionErr, replyErr, err); err != nil {
		a.stop()
		return nil, err
	}
	go a.serve(ctx, password, prompter)
	return a, nil
}

func (a *askpass) pipe(name string) (*os.File, error) {
	path := filepath.Join(a.dir, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR, 0) // both ways, so that opening never blocks
}

// environment sets DISPLAY too, because ssh before 8.4 ignores SSH_ASKPASS without it.
func (a *askpass) environment() []string {
	return []string{"SSH_ASKPASS=" + filepath.Join(a.dir, "askpass"), "SSH_ASKPASS_REQUIRE=force", "DISPLAY=" + cmp.Or(os.Getenv("DISPLAY"), "none")}
}

func (a *askpass) serve(ctx context.Context, password string, prompter transport.Prompter) {
	for questions := bufio.NewReader(a.question); ; {
		question, err := questions.ReadString(0)
		if err != nil {
			return
		}
		question = strings.TrimSuffix(question, "\x00")
		reply := ""
		// Other questions can contain the word "password", in the name of a host or a key file.
		isConfirmation := strings.Contains(question, "(yes/no")
		isPassphrase := strings.HasPrefix(question, "Enter passphrase")
		if password != "" && strings.Contains(strings.ToLower(question), "password") && !isConfirmation && !isPassphrase {
			reply = "+" + password
		} else if prompter != nil {
			a.asking.Store(true)
			if typed, err := prompter.Ask(ctx, question, !isConfirmation); err == nil {
				reply = "+" + typed
			}
			a.asking.Store(false)
		}
		if _, err := a.reply.WriteString(reply + "\n"); err != nil {
			return
		}
	}
}

func (a *askpass) stop() {
	a.question.Close()
	a.reply.Close()
	_ = os.RemoveAll(a.dir) // it holds no secret
}
