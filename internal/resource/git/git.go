// Package git runs Git, and brings a clone to a revision without losing local work unless it is told to.
package git

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// Runner says how Git is started.
type Runner struct {
	// Program is Git, with whatever comes before its command.
	Program []string
	Env     process.Environment
	Dir     string
	// User is nil for this process's own.
	User *syscall.Credential
	// Address is the remote repository's. Errors do not show its password.
	Address string
}

// Run runs a command. An exit code other than 0 is not an error.
func (r *Runner) Run(ctx context.Context, args ...string) (process.Output, error) {
	return process.Run(ctx, process.Command{Argv: slices.Concat(r.Program, args), Dir: r.Dir, Env: r.Env, User: r.User})
}

// webLogin finds a login with any characters in it. url.Parse refuses many that git takes.
var webLogin = regexp.MustCompile(`^https?://([^/]+@)`)

// Masked returns text with the address's user and password replaced by stars.
func Masked(text, address string) string {
	if found := webLogin.FindStringSubmatch(address); found != nil {
		return strings.ReplaceAll(text, found[1], "********@")
	}
	return text
}

// Output returns what a command printed, or an error if it failed.
func (r *Runner) Output(ctx context.Context, args ...string) (string, error) {
	output, err := r.Run(ctx, args...)
	err = cmp.Or(err, resource.Failure(append([]string{"git"}, args...), output))
	if err == nil {
		return strings.TrimSpace(output.Stdout), nil
	}
	if masked := Masked(err.Error(), r.Address); masked != err.Error() {
		err = errors.New(masked)
	}
	return "", err
}

// Ask is like Output, but returns "" if the command fails.
func (r *Runner) Ask(ctx context.Context, args ...string) string {
	output, _ := r.Output(ctx, args...)
	return output
}

// Has reports whether the repository has a ref.
func (r *Runner) Has(ctx context.Context, ref string) bool {
	_, err := r.Output(ctx, "show-ref", "--verify", "--quiet", ref)
	return err == nil
}

// Advertised returns the remote's refs that match some patterns, with what each points to.
func (r *Runner) Advertised(ctx context.Context, patterns ...string) (map[string]string, error) {
	listed, err := r.Output(ctx, append([]string{"ls-remote", "--", r.Address}, patterns...)...)
	if err != nil {
		return nil, err
	}
	return parseRefs(listed), nil
}

func parseRefs(listed string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs[fields[1]] = fields[0]
		}
	}
	return refs
}

// Commit returns the commit that a name means here, or "".
func (r *Runner) Commit(ctx context.Context, name string) string {
	return r.Ask(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
}

// Branch names the branch that is checked out, or returns "".
func (r *Runner) Branch(ctx context.Context) string {
	return strings.TrimPrefix(r.Ask(ctx, "symbolic-ref", "--quiet", "HEAD"), "refs/heads/")
}
