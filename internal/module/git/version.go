package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// target is the branch or tag that version names. If both are empty, version is a commit.
type target struct{ branch, tag string }

// advertise asks the remote which refs match a name, and caches the answer.
func (c *checkout) advertise(ctx context.Context, name string) (map[string]string, error) {
	if c.advertised != nil {
		return c.advertised, nil
	}
	refs, err := c.runner().Advertised(ctx, "HEAD", "refs/heads/"+name, "refs/tags/"+name, "refs/tags/"+name+"^{}")
	c.advertised = refs
	return refs, err
}

// resolve reads HEAD as the branch that is checked out, or else the remote's default one.
func (c *checkout) resolve(ctx context.Context) (target, error) {
	if c.Version == "HEAD" {
		if c.dir == "" {
			return target{}, nil
		}
		ref, err := c.git(ctx, "symbolic-ref", "HEAD")
		if err != nil {
			if ref, err = c.git(ctx, "symbolic-ref", "refs/remotes/"+c.Remote+"/HEAD"); err != nil {
				return target{}, fmt.Errorf("%s is on no branch, and does not know the remote's default one: set version", c.Dest)
			}
		}
		return target{branch: strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/"+c.Remote+"/")}, nil
	}
	refs, err := c.advertise(ctx, c.Version)
	switch {
	case refs["refs/heads/"+c.Version] != "":
		return target{branch: c.Version}, nil
	case refs["refs/tags/"+c.Version] != "":
		return target{tag: c.Version}, nil
	}
	return target{}, err
}

// remoteCommit returns the commit that a real run would check out.
func (c *checkout) remoteCommit(ctx context.Context) (string, error) {
	t, err := c.resolve(ctx)
	if err != nil {
		return "", err
	}
	refs, err := c.advertise(ctx, cmp.Or(t.branch, c.Version))
	switch {
	case t.branch != "":
		return refs["refs/heads/"+t.branch], err
	case t.tag != "":
		return cmp.Or(refs["refs/tags/"+t.tag+"^{}"], refs["refs/tags/"+t.tag]), err
	case c.Version == "HEAD":
		return refs["HEAD"], err
	case c.result.Before != nil && strings.HasPrefix(*c.result.Before, c.Version):
		return *c.result.Before, err
	}
	return c.Version, err
}

func (c *checkout) clone(ctx context.Context) error {
	t, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	named := t != target{}
	shallow := c.Depth > 0 && (named || c.Version == "HEAD" || c.Refspec != "")
	if c.Depth > 0 && !shallow {
		c.call.Warn("Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.")
	}
	argv := resource.Argv{"clone"}
	argv.Flag(c.Bare, "--bare")
	argv.Flag(!c.Bare, "--origin", c.Remote)
	argv.Flag(shallow, "--depth", strconv.Itoa(c.Depth))
	argv.Flag(c.SingleBranch, "--single-branch")
	argv.Flag(named && (shallow || c.SingleBranch), "--branch", c.Version)
	argv.Option("--reference=", c.Reference)
	argv.Option("--separate-git-dir=", c.SeparateGitDir)
	if _, err := c.git(ctx, append(argv, "--", c.Repo, c.Dest)...); err != nil {
		return err
	}
	c.dir = c.Dest
	if c.Bare && c.Remote != "origin" {
		_, err = c.git(ctx, "remote", "add", c.Remote, c.Repo)
	}
	if err == nil && c.Refspec != "" {
		argv = resource.Argv{"fetch"}
		argv.Flag(shallow, "--depth", strconv.Itoa(c.Depth))
		_, err = c.git(ctx, append(argv, c.Remote, c.Refspec)...)
	}
	return err
}

func (c *checkout) fetch(ctx context.Context) error {
	t, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	tracking := "refs/remotes/" + c.Remote + "/"
	if c.Bare {
		tracking = "refs/heads/"
	} else if t.branch != "" && !c.has(ctx, tracking+t.branch) {
		// A shallow or single-branch clone follows one branch only.
		if followed, _ := c.git(ctx, "config", "--get-all", "remote."+c.Remote+".fetch"); !strings.Contains(followed, "*") {
			if _, err := c.git(ctx, "remote", "set-branches", "--add", c.Remote, t.branch); err != nil {
				return err
			}
		}
	}
	var refspecs resource.Argv
	refspecs.Option("", c.Refspec)
	refspecs.Flag(t.branch != "" && (c.Depth > 0 || c.Refspec != ""), "+refs/heads/"+t.branch+":"+tracking+t.branch)
	refspecs.Flag(t.tag != "" && c.Depth > 0, "+refs/tags/"+t.tag+":refs/tags/"+t.tag)
	shallow := c.Depth > 0 && len(refspecs) > 0
	refspecs.Flag(c.Bare && !shallow, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	argv := resource.Argv{"fetch"}
	argv.Flag(shallow, "--depth", strconv.Itoa(c.Depth))
	argv.Flag(!shallow, "--tags")
	argv.Flag(c.Force, "--force")
	_, err = c.git(ctx, slices.Concat(argv, []string{c.Remote}, refspecs)...)
	return err
}

// checkOutVersion brings the working tree and its submodules to version, which has been fetched.
func (c *checkout) checkOutVersion(ctx context.Context) error {
	t, err := c.resolve(ctx)
	if err != nil {
		return err
	}
	revision := c.Version
	if t.branch != "" && !c.Bare {
		revision = "refs/remotes/" + c.Remote + "/" + t.branch
	}
	if err := c.verify(ctx, t, revision); err != nil {
		return err
	}
	if !c.Bare {
		argv := resource.Argv{"checkout", "--force"}
		argv.Flag(t.branch != "", "--track", "-B", t.branch)
		if _, err := c.git(ctx, append(argv, revision, "--")...); err != nil {
			return fmt.Errorf("Failed to checkout %s: %w", c.Version, err)
		}
		if err := c.updateSubmodules(ctx); err != nil {
			return err
		}
	}
	c.result.After, err = c.git(ctx, "rev-parse", "HEAD")
	return err
}

// verify checks the signature. It runs before the checkout, so that an update never puts unsigned files in place.
func (c *checkout) verify(ctx context.Context, t target, revision string) error {
	if !c.VerifyCommit {
		return nil
	}
	verb := "verify-commit"
	if kind, _ := c.git(ctx, "cat-file", "-t", revision); t.tag != "" && kind == "tag" {
		verb = "verify-tag"
	}
	output, err := c.run(ctx, verb, "--raw", revision)
	if err != nil || output.ExitCode != 0 {
		return cmp.Or(err, fmt.Errorf("Failed to verify GPG signature of commit/tag %q: %s", c.Version, output.Stderr))
	}
	signer := ""
	for line := range strings.Lines(output.Stderr) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "[GNUPG:]" && fields[1] == "VALIDSIG" {
			signer = fields[len(fields)-1] // the primary key, though a subkey may have signed
		}
	}
	if len(c.GPGAllowlist) > 0 && (signer == "" || !slices.Contains(c.GPGAllowlist, signer)) {
		return fmt.Errorf("The gpg_allowlist does not include the public key %q for this commit", signer)
	}
	return nil
}

func (c *checkout) updateSubmodules(ctx context.Context) error {
	if !c.Recursive || managed.Peek(filepath.Join(c.Dest, ".gitmodules"), true) == nil {
		return nil
	}
	before, err := c.run(ctx, "submodule", "status", "--recursive")
	settled := !slices.ContainsFunc(managed.Lines(before.Stdout), func(line string) bool { return !strings.HasPrefix(line, " ") })
	if err != nil || settled && !c.TrackSubmodules && !c.result.Changed {
		return err
	}
	argv := resource.Argv{"submodule", "update", "--init", "--recursive"}
	argv.Flag(c.TrackSubmodules, "--remote")
	argv.Flag(c.Force, "--force")
	for _, command := range [][]string{{"submodule", "sync", "--recursive"}, argv} {
		if _, err := c.git(ctx, command...); err != nil {
			return fmt.Errorf("Failed to init/update submodules: %w", err)
		}
	}
	after, err := c.run(ctx, "submodule", "status", "--recursive")
	if after.Stdout != before.Stdout {
		c.result.SubmodulesChanged, c.result.Changed = true, true
	}
	return err
}
