package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// loginTimeout limits a login, in case the user's profile hangs.
const loginTimeout = time.Minute

// loginEnvironment returns what a login gives the user: PAM's variables, and those
// of the profile, where tools such as rbenv put themselves on PATH.
func (l *launch) loginEnvironment(ctx context.Context, call *module.Call, user *passwd.User) (process.Environment, error) {
	env := process.Environment{"PATH=" + standardPath, "HOME=" + user.Home, "USER=" + user.Name, "LOGNAME=" + user.Name, "SHELL=" + user.Shell}
	if os.Geteuid() != 0 || runtime.GOOS != "linux" { // su would ask for a password, or lacks -s
		return env, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("the login takes longer than %s", loginTimeout))
	defer cancel()
	marker := rand.Text() // a profile may print anything
	output, err := process.Run(ctx, process.Command{
		Argv: []string{"su", "-s", l.shell(call), "-l", "-c", "echo " + marker + "; /usr/bin/env -0; echo " + marker, "--", user.Name},
		Env:  process.Environment{"PATH=" + standardPath},
	})
	parts := strings.Split(output.Stdout, marker+"\n")
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("cannot read the login environment of %s: %w", user.Name, context.Cause(ctx))
	case err != nil || len(parts) != 3: // as for an expired account, whose commands Salt runs too
		call.Warn("%s cannot log in, so the command has none of their profile: %s", user.Name, cmp.Or(strings.TrimSpace(output.Stderr), "su did not run"))
		return env, nil
	}
	return env.With(strings.FieldsFunc(parts[1], func(r rune) bool { return r == 0 })...), nil
}
