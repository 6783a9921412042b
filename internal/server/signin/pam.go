package signin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/server/signin/pamexit"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
	"example.com/drover/internal/sys/statefile"
)

const pamHelper = "drover-pam"

// pam checks passwords through a helper, since a static program cannot load PAM's modules.
type pam struct {
	Service string `arg:"auth.pam.service" default:"login"`
	Helper  string `arg:"auth.pam.helper"`
	log     *slog.Logger
}

func newPAM(settings Settings) (Backend, error) {
	p := &pam{log: settings.Log}
	err := settings.decode("pam", p)
	if err != nil {
		return nil, err
	}
	if !IsName(p.Service) || strings.Contains(p.Service, "/") {
		return nil, fmt.Errorf("auth.pam.service must be the name of a file in /etc/pam.d, and is %q", p.Service)
	}
	if p.Helper == "" {
		p.Helper, err = findPAMHelper()
	} else {
		p.Helper, err = exec.LookPath(conf.Beside(settings.File, p.Helper))
		if err != nil {
			err = fmt.Errorf("auth.pam.helper must be the path of %s: %w", pamHelper, err)
		}
	}
	if err != nil {
		return nil, err
	}
	// PAM will not tell: its usual rules turn an unreadable file into a wrong password.
	if shadow, err := os.Open("/etc/shadow"); err == nil {
		shadow.Close()
	} else if errors.Is(err, os.ErrPermission) {
		p.log.Warn("PAM will refuse local users, since the server cannot read /etc/shadow: add its user to the group shadow")
	}
	return p, statefile.CheckOwn(p.Helper)
}

func findPAMHelper() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), pamHelper)); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath(pamHelper); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("the program %s is neither beside this one nor on PATH: install it, or set auth.pam.helper to its path", pamHelper)
}

func (p *pam) Verify(ctx context.Context, name, password string) (*Entry, error) {
	entry := localEntry(name) // first, so that a password which is changed meanwhile does not vouch for its successor
	if err := p.ask(ctx, name, name+"\x00"+password, p.Service); err != nil {
		return nil, err
	}
	if entry == nil {
		return nil, p.denySpelling(name)
	}
	return &Entry{Groups: entry.Groups, Stamp: entry.Stamp}, nil
}

// Lookup never says that an account is gone for good: getent says the same of one whose directory is away.
func (p *pam) Lookup(ctx context.Context, name string) (*Entry, error) {
	entry := localEntry(name)
	if entry == nil {
		return &Entry{Locked: true}, nil
	}
	err := p.ask(ctx, name, name, p.Service, pamexit.AccountOnly)
	if errors.Is(err, ErrDenied) {
		return &Entry{Locked: true}, nil
	}
	return entry, err
}

// localEntry is nil for a name that getent does not know.
func localEntry(name string) *Entry {
	user := passwd.UserByName(name)
	if user == nil {
		return nil
	}
	hash := passwd.HashOf(name)
	return &Entry{Groups: passwd.GroupsOf(name), Stamp: trust.Digest(fmt.Sprint(user.UID, ":", hash)), Locked: strings.HasPrefix(hash, "!$")}
}

func (p *pam) ask(ctx context.Context, name, input string, args ...string) error {
	answer, err := process.Run(ctx, process.Command{
		Argv:  append([]string{p.Helper}, args...),
		Env:   process.Environment{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, // the server's own may hold secrets
		Stdin: strings.NewReader(input),
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s gave no answer: %w", p.Helper, err)
	case answer.ExitCode == pamexit.Denied:
		return ErrDenied
	case answer.ExitCode != pamexit.Granted:
		reason, _, _ := strings.Cut(answer.Stderr, "\n")
		return fmt.Errorf("%s ended with code %d: %.300s", p.Helper, answer.ExitCode, reason)
	case answer.Stdout == "":
		return fmt.Errorf("%s named no account, as %s would: check auth.pam.helper", p.Helper, pamHelper)
	case !strings.HasSuffix("\n"+answer.Stdout, "\n"+name+"\n"):
		return p.denySpelling(name)
	}
	return nil
}

// denySpelling refuses a name that is spelled differently. A module may take Ann for ann,
// while permissions written for Ann are somebody else's.
func (p *pam) denySpelling(name string) error {
	p.log.Warn("a user of PAM is refused", "user", name, "reason", "the name must be typed exactly as `getent passwd` shows it")
	return ErrDenied
}
