// Package git holds the module that checks out a repository with the host's git.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return append(saltFunctions(), module.Define(module.Spec{
		Name: "git", Summary: "Check out a version of a Git repository.",
		Batchable: true,
	}, runGit))
}

type gitArgs struct {
	Repo             string   `arg:"repo,required" alias:"name" doc:"The repository's address."`
	Dest             string   `arg:"dest,path" doc:"The folder of the checkout. Required unless clone is false."`
	Version          string   `arg:"version" default:"HEAD" doc:"A branch, tag or commit."`
	Remote           string   `arg:"remote" default:"origin" doc:"The remote's name."`
	Refspec          string   `arg:"refspec" doc:"A further refspec to fetch, for a commit that no branch or tag reaches."`
	Reference        string   `arg:"reference" doc:"A local repository to borrow objects from."`
	Depth            int      `arg:"depth" doc:"Fetch only this many commits."`
	SingleBranch     bool     `arg:"single_branch" doc:"Clone only the history of version."`
	Bare             bool     `arg:"bare" doc:"Keep no working tree."`
	Clone            bool     `arg:"clone" default:"true" doc:"Clone the repository if it is missing."`
	Update           bool     `arg:"update" default:"true" doc:"Fetch new commits into a checkout that exists."`
	Force            bool     `arg:"force" doc:"Discard changes to tracked files."`
	Recursive        bool     `arg:"recursive" default:"true" doc:"Check out submodules too."`
	TrackSubmodules  bool     `arg:"track_submodules" doc:"Move submodules to the tips of their branches."`
	SeparateGitDir   string   `arg:"separate_git_dir,path" doc:"Keep the repository here, apart from the working tree."`
	AcceptHostKey    bool     `arg:"accept_hostkey" doc:"Accept any SSH host key."`
	AcceptNewHostKey bool     `arg:"accept_newhostkey" doc:"Accept the SSH host key of a host that is not yet known."`
	KeyFile          string   `arg:"key_file,path" doc:"The private SSH key, on the host."`
	SSHOpts          string   `arg:"ssh_opts" doc:"More options for ssh."`
	Executable       string   `arg:"executable,path" default:"git" doc:"The git program."`
	Umask            any      `arg:"umask" doc:"The umask under which git runs."`
	VerifyCommit     bool     `arg:"verify_commit" doc:"Require a valid signature on version."`
	GPGAllowlist     []string `arg:"gpg_allowlist" alias:"gpg_whitelist" doc:"The fingerprints that may have signed it."`
	Archive          string   `arg:"archive,path" doc:"Also write the tree to this zip, tar, tar.gz or tgz file."`
	ArchivePrefix    string   `arg:"archive_prefix" doc:"What comes before each name in that file."`
}

type gitResult struct {
	module.Result
	Before            *string `json:"before"`
	After             string  `json:"after,omitempty"`
	RemoteURLChanged  *bool   `json:"remote_url_changed,omitempty"`
	SubmodulesChanged bool    `json:"submodules_changed,omitempty"`
	GitDirBefore      string  `json:"git_dir_before,omitempty"`
	GitDirNow         string  `json:"git_dir_now,omitempty"`
	Diff              any     `json:"diff,omitempty"`
}

func (a *gitArgs) check() (err error) {
	switch {
	case a.Dest == "" && a.Clone:
		return errors.New("the destination directory must be specified unless clone=no")
	case a.SeparateGitDir != "" && a.Bare:
		return errors.New("parameters are mutually exclusive: separate_git_dir|bare")
	case a.AcceptHostKey && a.AcceptNewHostKey:
		return errors.New("parameters are mutually exclusive: accept_hostkey|accept_newhostkey")
	case a.ArchivePrefix != "" && a.Archive == "":
		return errors.New("missing parameter(s) required by 'archive_prefix': archive")
	}
	if strings.HasPrefix(a.Repo, "/") { // depth works only over a protocol
		a.Repo = "file://" + a.Repo
	}
	for _, path := range []*string{&a.Dest, &a.SeparateGitDir} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return errors.Join(err, resource.CheckNames(a.Repo, a.Version, a.Remote, cmp.Or(a.Refspec, "none")))
}

func runGit(ctx context.Context, call *module.Call, args *gitArgs) (*gitResult, error) {
	if args.Version == "" {
		args.Version = "HEAD"
	}
	if err := args.check(); err != nil {
		return nil, err
	}
	c, err := newCheckout(call, args)
	if err != nil {
		return nil, err
	}
	marker := ".git"
	if args.Bare {
		marker = "config"
	}
	if args.Dest != "" && managed.Peek(filepath.Join(args.Dest, marker), true) != nil {
		err = c.refresh(ctx)
	} else {
		err = c.create(ctx)
	}
	if err == nil && args.Archive != "" && c.dir != "" {
		err = c.writeArchive(ctx)
	}
	return &c.result, err
}

func (c *checkout) create(ctx context.Context) (err error) {
	if c.call.Check || !c.Clone {
		c.result.After, err = c.remoteCommit(ctx)
	} else if err = c.clone(ctx); err == nil {
		err = c.checkOutVersion(ctx)
	}
	c.result.Changed = err == nil
	if c.result.Changed && c.call.Diff {
		c.result.Diff = map[string]string{"prepared": ">> Newly checked out " + c.result.After}
	}
	return err
}

func (c *checkout) refresh(ctx context.Context) error {
	c.dir = c.Dest
	if err := c.relocate(ctx); err != nil {
		return err
	}
	before, err := c.git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	c.result.Before = &before
	if !c.Update {
		c.result.After = before
		return nil
	}
	if err := c.discardChanges(ctx); err != nil {
		return err
	}
	if err := c.setAddress(ctx); err != nil {
		return err
	}
	if c.call.Check {
		c.result.After, err = c.remoteCommit(ctx)
	} else if err = c.fetch(ctx); err == nil {
		err = c.checkOutVersion(ctx)
	}
	if err != nil || before == c.result.After {
		return err
	}
	c.result.Changed = true
	if c.call.Diff {
		c.result.Diff = map[string]string{"prepared": c.difference(ctx, before, c.result.After)}
	}
	return nil
}

// difference returns the diff between two commits. A dry run has not fetched the new one, so it may
// only name them.
func (c *checkout) difference(ctx context.Context, before, after string) string {
	output, err := c.run(ctx, "diff", "--no-ext-diff", before, after, "--")
	if err != nil || output.ExitCode != 0 || output.Stdout == "" {
		return fmt.Sprintf(">> From %s to %s", before, after)
	}
	return output.Stdout
}

func (c *checkout) relocate(ctx context.Context) error {
	if c.SeparateGitDir == "" {
		return nil
	}
	now, err := c.git(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil || now == managed.RealPath(c.SeparateGitDir) {
		return err
	}
	c.result.Changed, c.result.GitDirBefore, c.result.GitDirNow = true, now, c.SeparateGitDir
	if !c.call.Check {
		_, err = c.git(ctx, "init", "--separate-git-dir="+c.SeparateGitDir)
	}
	return err
}

func (c *checkout) discardChanges(ctx context.Context) error {
	if c.Bare {
		return nil
	}
	modified, err := c.git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
	if err != nil || modified == "" {
		return err
	}
	msg := "Local modifications exist in the destination: " + c.Dest
	if !c.Force {
		return errors.New(msg + " (force=no).")
	}
	c.result.Changed, c.result.Msg = true, msg
	if !c.call.Check {
		_, err = c.git(ctx, "reset", "--hard", "HEAD", "--")
	}
	return err
}

func (c *checkout) setAddress(ctx context.Context) error {
	verb := "set-url"
	address, err := c.git(ctx, "config", "--get", "remote."+c.Remote+".url")
	if err != nil {
		verb = "add"
	}
	moved := strings.TrimRight(address, "/") != strings.TrimRight(c.Repo, "/")
	c.result.RemoteURLChanged = &moved
	c.result.Changed = c.result.Changed || moved
	if !moved || c.call.Check {
		return nil
	}
	_, err = c.git(ctx, "remote", verb, c.Remote, c.Repo)
	return err
}
