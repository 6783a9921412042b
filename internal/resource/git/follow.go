package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
)

// The reasons for which Follow will not move a branch without being forced.
var (
	ErrDiverged = errors.New("this is not a fast-forward merge")
	ErrModified = errors.New("there are uncommitted changes")
)

// Revision is what a name means on the remote. Commit is empty if it means nothing, and may be short if it is the name itself.
type Revision struct{ Commit, Branch, Tag string }

func isHex(name string) bool {
	return len(name) >= 4 && len(name) <= 64 && strings.Trim(strings.ToLower(name), "0123456789abcdef") == ""
}

// Resolve looks a name up among a remote's refs.
func Resolve(refs map[string]string, name string) Revision {
	switch tag := "refs/tags/" + name; {
	case name == "HEAD":
		return Revision{Commit: refs[name]}
	case refs["refs/heads/"+name] != "":
		return Revision{Commit: refs["refs/heads/"+name], Branch: name}
	case refs[tag] != "":
		return Revision{Commit: cmp.Or(refs[tag+"^{}"], refs[tag]), Tag: name}
	case isHex(name):
		return Revision{Commit: strings.ToLower(name)}
	}
	return Revision{}
}

// Fetching says what is taken from the remote.
type Fetching struct {
	// Refs are what the remote advertises.
	Refs map[string]string
	// Branches and Tags are patterns. Without Tags, only those that come with the commits are fetched.
	Branches, Tags string
	// Prune deletes the tags that the remote lacks.
	Prune bool
	// Force accepts a branch whose history was rewritten.
	Force bool
}

// Fetch gets a revision and tags, unless they are here.
func (c *Clone) Fetch(ctx context.Context, wanted Revision, how Fetching) error {
	local := parseRefs(c.Ask(ctx, "show-ref"))
	tracking := "refs/remotes/" + c.Remote + "/"
	isStale := wanted.Branch != "" && local[tracking+wanted.Branch] != wanted.Commit
	var fresh []string
	for _, ref := range slices.Sorted(maps.Keys(how.Refs)) {
		tag, isTag := strings.CutPrefix(ref, "refs/tags/")
		if isTag && how.Tags != "" && !strings.HasSuffix(tag, "^{}") && local[ref] != how.Refs[ref] && matches(how.Tags, tag) {
			fresh = append(fresh, tag)
		}
	}
	if isStale || len(fresh) > 0 || wanted.Commit != "" && c.Commit(ctx, wanted.Commit) == "" {
		argv := resource.Argv{"fetch"}
		argv.Flag(how.Force, "--force")
		argv = append(argv, "--", c.Remote)
		argv.Flag(how.Branches != "", "refs/heads/"+how.Branches+":"+tracking+how.Branches)
		argv.Flag(how.Tags != "", "+refs/tags/"+how.Tags+":refs/tags/"+how.Tags)
		if err := c.do(ctx, argv...); err != nil {
			return err
		}
	}
	for _, tag := range fresh {
		c.note(TagProperty, nil, tag)
	}
	for _, ref := range slices.Sorted(maps.Keys(local)) {
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag && how.Prune && how.Refs[ref] == "" {
			if err := c.change(ctx, TagProperty, tag, nil, "update-ref", "-d", ref); err != nil {
				return err
			}
		}
	}
	return nil
}

// matches reads a pattern as a refspec does: it has one star at most.
func matches(pattern, name string) bool {
	prefix, suffix, hasStar := strings.Cut(pattern, "*")
	return name == pattern || hasStar && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
}

// FetchBare brings the branches and tags of a repository without a working tree up to date.
func (c *Clone) FetchBare(ctx context.Context, refs map[string]string, force bool) error {
	local := parseRefs(c.Ask(ctx, "show-ref"))
	old := c.Commit(ctx, "HEAD")
	isStale := false
	for ref, object := range refs {
		isKept := strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/")
		isStale = isStale || isKept && !strings.HasSuffix(ref, "^{}") && local[ref] != object
	}
	if !isStale {
		return nil
	}
	argv := resource.Argv{"fetch"}
	argv.Flag(force, "--force")
	argv = append(argv, "--", c.Remote)
	// A mirror has its own refspec, and any other bare clone has none.
	argv.Flag(c.Ask(ctx, "config", "remote."+c.Remote+".fetch") == "", "refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	return c.change(ctx, CommitProperty, old, refs["HEAD"], argv...)
}

// Following says how a branch is brought to a revision.
type Following struct {
	// Branch is the local one. If empty, it is whichever is checked out.
	Branch string
	// Track makes the revision's branch the upstream, and leaves none for a tag or a commit.
	Track bool
	// ForceCheckout gives up edits that keep Branch from being checked out.
	ForceCheckout bool
	// Reset discards edits and commits that keep the branch from moving. Clean discards edits even if
	// it need not move.
	Reset, Clean bool
}

// IsModified reports whether a tracked file has been edited.
func (c *Clone) IsModified(ctx context.Context) (bool, error) {
	edits, err := c.Output(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty")
	return edits != "", err
}

// Follow brings a branch to a revision that has been fetched.
func (c *Clone) Follow(ctx context.Context, wanted Revision, how Following) error {
	commit := c.Commit(ctx, wanted.Commit)
	if commit == "" && !c.Host.Check {
		return fmt.Errorf("Fetch did not successfully retrieve rev '%s' from the remote", wanted.Commit)
	}
	old := c.Commit(ctx, "HEAD")
	current := c.Branch(ctx)
	branch, start := cmp.Or(how.Branch, current), old
	if branch != current {
		start = c.Commit(ctx, "refs/heads/"+branch)
	}
	modified, err := c.IsModified(ctx)
	if err != nil {
		return err
	}
	modified = modified && (branch == current || !how.ForceCheckout)
	moves := start != "" && start != commit
	diverged := moves && commit != "" && c.Ask(ctx, "merge-base", start, commit) != start
	switch {
	case diverged && !how.Reset:
		return ErrDiverged
	case modified && moves && !how.Reset:
		return ErrModified
	}
	if branch != current {
		argv := resource.Argv{"checkout"}
		argv.Flag(how.ForceCheckout, "--force")
		argv.Flag(start == "", "-b", branch, commit)
		argv.Flag(start != "", branch)
		if err := c.change(ctx, BranchProperty, current, branch, append(argv, "--")...); err != nil {
			return err
		}
	}
	switch {
	case diverged || modified && (moves || how.Clean):
		err = c.change(ctx, DiscardedProperty, nil, true, "reset", "--hard", commit, "--")
	case moves || old == "":
		err = c.do(ctx, "merge", "--ff-only", commit)
	}
	if err != nil {
		return err
	}
	if old != commit || old == "" {
		c.note(CommitProperty, old, cmp.Or(commit, wanted.Commit))
	}
	if !how.Track || branch == "" {
		return nil
	}
	return c.track(ctx, branch, wanted.Branch)
}

func (c *Clone) track(ctx context.Context, branch, upstream string) error {
	remoteKey, mergeKey := "branch."+branch+".remote", "branch."+branch+".merge"
	old := strings.TrimPrefix(c.Ask(ctx, "config", mergeKey), "refs/heads/")
	switch {
	case old == upstream && (old == "" || c.Ask(ctx, "config", remoteKey) == c.Remote):
		return nil
	case upstream == "":
		return c.change(ctx, UpstreamProperty, old, nil, "branch", "--unset-upstream", "--", branch)
	}
	if err := c.do(ctx, "config", remoteKey, c.Remote); err != nil {
		return err
	}
	return c.change(ctx, UpstreamProperty, old, upstream, "config", mergeKey, "refs/heads/"+upstream)
}
