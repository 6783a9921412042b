package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/git"
)

type latestArgs struct {
	remoteArgs
	Rev           string `arg:"rev" default:"HEAD" doc:"The remote branch, tag or commit."`
	Branch        string `arg:"branch" doc:"The local branch; by default, whichever is checked out."`
	UpdateHead    bool   `arg:"update_head" default:"true" doc:"Move the local branch, and do not only fetch."`
	ForceCheckout bool   `arg:"force_checkout" doc:"Give up edits that keep branch from being checked out."`
	ForceClone    bool   `arg:"force_clone" doc:"Empty a folder that is no repository."`
	ForceFetch    bool   `arg:"force_fetch" doc:"Accept a remote branch whose history was rewritten."`
	ForceReset    any    `arg:"force_reset" doc:"Give up local edits and commits. With remote-changes, only when the branch must move."`
	Submodules    bool   `arg:"submodules" doc:"Check out submodules too."`
	Bare          bool   `arg:"bare" doc:"Keep no working tree."`
	Mirror        bool   `arg:"mirror" doc:"Keep no working tree, and all the remote's refs."`
	FetchTags     bool   `arg:"fetch_tags" default:"true" doc:"Fetch every tag."`
	SyncTags      bool   `arg:"sync_tags" default:"true" doc:"Delete the tags that the remote lacks."`
	Depth         int    `arg:"depth" doc:"Clone only this many commits."`
	RefspecBranch string `arg:"refspec_branch" default:"*" doc:"The branches to fetch."`
	RefspecTag    string `arg:"refspec_tag" default:"*" doc:"The tags to fetch."`
}

func latest(ctx context.Context, call *module.Call, a *latestArgs) (*module.StateResult, error) {
	a.Bare = a.Bare || a.Mirror
	a.Rev = cmp.Or(a.Rev, "HEAD")
	switch _, isBool := a.ForceReset.(bool); {
	case a.Bare && a.Rev != "HEAD":
		return nil, errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	case !isBool && a.ForceReset != nil && a.ForceReset != "remote-changes":
		return nil, errors.New("'force_reset' must be one of True, False, or 'remote-changes'")
	}
	clone, done, err := a.open(ctx, call, a.Rev, a.Branch)
	if err != nil {
		return nil, err
	}
	defer done()
	refs, err := clone.Advertised(ctx)
	if err != nil {
		return nil, fmt.Errorf("Failed to check remote refs: %w", err)
	}
	wanted := git.Resolve(refs, a.Rev)
	if wanted.Commit == "" && a.Rev != "HEAD" {
		return nil, fmt.Errorf("No revision matching '%s' exists in the remote repository", a.Rev)
	}
	if !clone.Exists() {
		return a.create(ctx, call, clone, wanted)
	}
	err = a.update(ctx, clone, refs, wanted)
	if errors.Is(err, git.ErrDiverged) || errors.Is(err, git.ErrModified) {
		err = fmt.Errorf("Repository would be updated to %.7s, but %w. Set 'force_reset' to True to force this update.", wanted.Commit, err)
	}
	return a.report(ctx, call, clone), err
}

func (a *latestArgs) create(ctx context.Context, call *module.Call, clone *git.Clone, wanted git.Revision) (*module.StateResult, error) {
	if err := makeRoom(clone, a.ForceClone, "force_clone"); err != nil {
		return nil, err
	}
	result := call.Changes(value.NewDict(3), a.shown()+" cloned to "+a.Target, "Repository "+a.shown()+" would be cloned to "+a.Target)
	if len(clone.Changes) > 0 {
		result.Changes.Set("forced clone", true)
	}
	how := git.Cloning{Bare: a.Bare, Mirror: a.Mirror, Depth: a.Depth}
	if a.Depth > 0 {
		how.Ref = wanted.Branch + wanted.Tag
	}
	if err := clone.Create(ctx, how); err != nil {
		return result, fmt.Errorf("Clone failed: %w", err)
	}
	result.Changes.Set("new", a.shown()+" => "+a.Target)
	if call.Check || wanted.Commit == "" {
		return result, nil
	}
	if !a.Bare {
		if err := a.follow(ctx, clone, wanted, true); err != nil {
			return result, err
		}
	}
	result.Changes.Set("revision", value.DictOf("old", nil, "new", clone.Commit(ctx, "HEAD")))
	return result, nil
}

func (a *latestArgs) update(ctx context.Context, clone *git.Clone, refs map[string]string, wanted git.Revision) error {
	if err := clone.SetAddress(ctx); err != nil {
		return err
	}
	if a.Bare {
		return clone.FetchBare(ctx, refs, a.ForceFetch)
	}
	how := git.Fetching{Refs: refs, Branches: a.RefspecBranch, Prune: a.SyncTags, Force: a.ForceFetch}
	switch {
	case a.Depth > 0 && a.Rev == "HEAD": // all branches and tags would bring all the history that depth left out
		how.Branches = ""
	case a.Depth > 0:
		how.Branches, how.Tags = wanted.Branch, wanted.Tag
	case a.FetchTags:
		how.Tags = a.RefspecTag
	default:
		how.Tags = wanted.Tag
	}
	if err := clone.Fetch(ctx, wanted, how); err != nil {
		return fmt.Errorf("Fetch failed; if the remote's history was rewritten, set 'force_fetch' to True: %w", err)
	}
	if !a.UpdateHead || wanted.Commit == "" {
		return nil
	}
	return a.follow(ctx, clone, wanted, false)
}

func (a *latestArgs) follow(ctx context.Context, clone *git.Clone, wanted git.Revision, isNew bool) error {
	err := clone.Follow(ctx, wanted, git.Following{
		Branch: a.Branch, Track: a.Rev != "HEAD", ForceCheckout: a.ForceCheckout, Reset: isNew || value.Truthy(a.ForceReset), Clean: a.ForceReset == true,
	})
	if err != nil || !a.Submodules || len(clone.Changes) == 0 {
		return err
	}
	return clone.UpdateSubmodules(ctx)
}

// report leaves a new address, branch or upstream out of the changes, as Salt does: the files are the same.
func (a *latestArgs) report(ctx context.Context, call *module.Call, clone *git.Clone) *module.StateResult {
	changes := value.NewDict(0)
	var done []string
	for _, change := range clone.Changes {
		switch change.Property {
		case git.DiscardedProperty:
			changes.Set("forced update", true)
			done = append(done, "local changes discarded")
		case git.CommitProperty:
			changes.Set("revision", changeOf(clone, git.CommitProperty))
			done = append(done, fmt.Sprintf("moved to %s (%.7s)", a.Rev, change.New))
		case git.TagProperty:
			key := "new_tags"
			if change.New == nil {
				key = "deleted_tags"
			}
			if !changes.Has(key) {
				changes.Set(key, value.NewList())
				done = append(done, strings.ReplaceAll(key, "_", " "))
			}
			changes.Get(key).(*value.List).Append(cmp.Or(change.New, change.Old))
		default:
			done = append(done, fmt.Sprintf("%s set to %s", change.Property, value.Str(change.New)))
		}
	}
	if len(done) > 0 {
		summary := strings.Join(done, ", ")
		return call.Changes(changes, "Repository "+a.Target+" was updated: "+summary, "Repository "+a.Target+" would be updated: "+summary)
	}
	if modified, _ := clone.IsModified(ctx); modified { // a bare one has no edits, and fails
		const advice = "but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes."
		return module.Unchanged("Repository %s is up-to-date, %s", a.Target, advice)
	}
	return module.Unchanged("Repository %s is up-to-date", a.Target)
}
