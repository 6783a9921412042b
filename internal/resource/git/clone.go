package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// The properties of a clone. Their subject is its folder, and their values are strings unless noted.
const (
	// EmptiedProperty and DiscardedProperty are true: for a folder that was cleared, and for local work that was given up.
	EmptiedProperty   resource.Property = "emptied"
	DiscardedProperty resource.Property = "discarded"
	// ClonedProperty and AddressProperty are the remote's address, without its login.
	ClonedProperty   resource.Property = "cloned"
	AddressProperty  resource.Property = "address"
	CommitProperty   resource.Property = "commit"
	BranchProperty   resource.Property = "branch"
	UpstreamProperty resource.Property = "upstream"
	// TagProperty is New for a tag that is fetched, and Old for one that is deleted.
	TagProperty resource.Property = "tag"
)

// ErrOccupied is the error for a folder that holds something other than a repository.
var ErrOccupied = errors.New("the folder is not empty, and is not a Git repository")

// Clone is a folder that holds a repository, or will. Its methods change nothing in a dry run.
type Clone struct {
	Runner
	Host   resource.Host
	Path   string
	Remote string
	// Changes grows with each method.
	Changes resource.Changes
}

// Exists reports whether the folder is a repository. If so, commands run there from now on.
func (c *Clone) Exists() bool {
	has := func(name string) bool { return managed.Peek(filepath.Join(c.Path, name), true) != nil }
	exists := has(".git") || has("HEAD") && has("objects") && has("refs")
	if exists {
		c.Dir = c.Path
	}
	return exists
}

func (c *Clone) note(property resource.Property, old, now any) {
	c.Changes = append(c.Changes, resource.Change{Subject: c.Path, Property: property, Old: old, New: now})
}

// do runs a command that changes something.
func (c *Clone) do(ctx context.Context, args ...string) error {
	if c.Host.Check {
		return nil
	}
	_, err := c.Output(ctx, args...)
	return err
}

// change is do, and notes the change once it is made.
func (c *Clone) change(ctx context.Context, property resource.Property, old, now any, args ...string) error {
	err := c.do(ctx, args...)
	if err == nil {
		c.note(property, old, now)
	}
	return err
}

// MakeRoom returns ErrOccupied unless the folder is missing or empty, or force lets it be emptied.
func (c *Clone) MakeRoom(force bool) error {
	entries, err := os.ReadDir(c.Path)
	switch {
	case errors.Is(err, os.ErrNotExist) || err == nil && len(entries) == 0:
		return nil
	case err != nil:
		return err
	case !force:
		return ErrOccupied
	case managed.RealPath(c.Path) == "/":
		return errors.New("will not empty the root folder")
	}
	return c.Changes.Apply(c.Host, resource.Change{Subject: c.Path, Property: EmptiedProperty, New: true}, func() (err error) {
		for _, entry := range entries {
			err = errors.Join(err, managed.Remove(filepath.Join(c.Path, entry.Name())))
		}
		return err
	})
}

// Cloning says how a repository is first fetched.
type Cloning struct {
	Bare, Mirror bool
	// Ref is a branch or tag to check out.
	Ref   string
	Depth int
}

// Create clones the repository.
func (c *Clone) Create(ctx context.Context, how Cloning) error {
	argv := resource.Argv{"clone"}
	argv.Flag(how.Bare, "--bare")
	argv.Flag(how.Mirror, "--mirror")
	argv.Flag(c.Remote != "origin", "--origin", c.Remote)
	argv.Flag(how.Depth > 0, "--depth", strconv.Itoa(how.Depth))
	argv.Option("--branch=", how.Ref)
	err := c.change(ctx, ClonedProperty, nil, withoutLogin(c.Address), append(argv, "--", c.Address, c.Path)...)
	c.Exists()
	return err
}

func withoutLogin(address string) string {
	return strings.Replace(Masked(address, address), "********@", "", 1)
}

// SetAddress points the remote at Address. A stored address that differs only by having a login is left alone.
func (c *Clone) SetAddress(ctx context.Context) error {
	output, err := c.Run(ctx, "config", "--local", "--get", "remote."+c.Remote+".url")
	old := strings.TrimSpace(output.Stdout)
	switch {
	case err != nil || output.ExitCode > 1: // as for another user's repository, which Git refuses to read
		return errors.Join(err, resource.Failure([]string{"git", "config"}, output))
	case old == c.Address || withoutLogin(old) == c.Address:
		return nil
	case old == "":
		return c.change(ctx, AddressProperty, nil, withoutLogin(c.Address), "remote", "add", "--", c.Remote, c.Address)
	}
	return c.change(ctx, AddressProperty, withoutLogin(old), withoutLogin(c.Address), "remote", "set-url", "--", c.Remote, c.Address)
}

// UpdateSubmodules checks out what the commit names.
func (c *Clone) UpdateSubmodules(ctx context.Context) error {
	return c.do(ctx, "submodule", "update", "--init", "--recursive")
}

// Switch checks out a branch that is here, or that the remote had when it was last fetched.
func (c *Clone) Switch(ctx context.Context, branch string) error {
	old := c.Branch(ctx)
	if old == branch {
		return nil
	}
	return c.change(ctx, BranchProperty, old, branch, "checkout", branch, "--")
}

// Detaching holds the options of Detach.
type Detaching struct{ Fetch, Reset, Force bool }

// Detach checks out a branch, tag or commit, on no branch.
func (c *Clone) Detach(ctx context.Context, revision string, how Detaching) error {
	old := c.Commit(ctx, "HEAD")
	if how.Fetch && (!isHex(revision) || c.Commit(ctx, revision) == "") {
		if err := c.do(ctx, "fetch", "--force", "--tags", c.Remote); err != nil {
			return err
		}
	}
	commit := cmp.Or(c.Commit(ctx, "refs/remotes/"+c.Remote+"/"+revision), c.Commit(ctx, revision))
	if c.Host.Check && how.Fetch {
		refs, err := c.Advertised(ctx)
		if err != nil {
			return err
		}
		commit = cmp.Or(Resolve(refs, revision).Commit, commit)
	}
	if commit == "" {
		return fmt.Errorf("Revision '%s' does not exist in clone", revision)
	}
	if how.Reset {
		if err := c.do(ctx, "reset", "--hard", "HEAD", "--"); err != nil {
			return err
		}
	}
	if commit == old && c.Branch(ctx) == "" {
		return nil
	}
	argv := resource.Argv{"checkout", "--detach"}
	argv.Flag(how.Force, "--force")
	return c.change(ctx, CommitProperty, old, commit, append(argv, commit, "--")...)
}
