package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/git"
	"example.com/drover/internal/sys/draft"
)

// States returns Salt's git states.
func States() []*module.Module {
	return []*module.Module{
		module.State("git.latest", "Clone a repository, and keep it at a revision.", latest),
		module.State("git.cloned", "Clone a repository, and never fetch again.", cloned),
		module.State("git.detached", "Clone a repository, and check out a revision on no branch.", detached),
		module.State("git.present", "Create an empty repository.", initialized),
		module.State("git.config_set", "Give one of Git's settings its values.", configSet),
		module.State("git.config_unset", "Remove some of Git's settings.", configUnset),
	}
}

type remoteArgs struct {
	Address   string   `arg:"name,required" doc:"The repository's address."`
	Target    string   `arg:"target,required" doc:"The folder of the clone."`
	Remote    string   `arg:"remote" default:"origin" doc:"The remote's name."`
	Identity  []string `arg:"identity" doc:"Private SSH keys, as paths on the host or salt:// addresses."`
	HTTPSUser string   `arg:"https_user" doc:"The name to log in with over HTTPS."`
	HTTPSPass string   `arg:"https_pass,secret" doc:"The password to log in with."`
	asUser
}

func (a *remoteArgs) shown() string { return git.Masked(a.Address, a.Address) }

// open returns the clone, and a function to call when done with it.
func (a *remoteArgs) open(ctx context.Context, call *module.Call, names ...string) (clone *git.Clone, done func(), err error) {
	if !filepath.IsAbs(a.Target) {
		return nil, nil, fmt.Errorf("target '%s' is not an absolute path", a.Target)
	}
	if err := resource.CheckNames(append(names, a.Address, a.Remote)...); err != nil {
		return nil, nil, err
	}
	runner, err := a.runner(call, "")
	if err != nil {
		return nil, nil, err
	}
	runner.Address = a.Address
	if err := a.logIn(runner); err != nil {
		return nil, nil, err
	}
	keys, err := a.identify(ctx, call, runner)
	done = func() { _ = os.RemoveAll(keys) } // the state's result matters more
	if err != nil {
		done()
		return nil, nil, err
	}
	return &git.Clone{Runner: *runner, Host: call.Host(), Path: a.Target, Remote: a.Remote}, done, nil
}

// logIn hands Git the login through its environment, so that it is in no command line and no file, and goes to no other server.
func (a *remoteArgs) logIn(runner *git.Runner) error {
	if a.HTTPSUser == "" && a.HTTPSPass == "" {
		return nil
	}
	rest, isSecure := strings.CutPrefix(a.Address, "https://")
	if !isSecure {
		return errors.New("Basic Auth only supported for HTTPS")
	}
	server, _, _ := strings.Cut(rest, "/")
	const helper = `!printf 'username=%s\npassword=%s\n' "$DROVER_GIT_USER" "$DROVER_GIT_PASSWORD"; :`
	runner.Program = append(runner.Program, "-c", "credential.https://"+server+".helper="+helper)
	runner.Env = runner.Env.With("DROVER_GIT_USER="+a.HTTPSUser, "DROVER_GIT_PASSWORD="+a.HTTPSPass)
	return nil
}

// identify has ssh use the keys. Those of file_roots are copied to a folder, which the caller removes.
func (a *remoteArgs) identify(ctx context.Context, call *module.Call, runner *git.Runner) (folder string, err error) {
	if len(a.Identity) == 0 {
		return "", nil
	}
	argv := []string{"ssh", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes"}
	for i, path := range a.Identity {
		if strings.HasPrefix(path, "salt://") {
			if folder == "" {
				folder, err = draft.Folder("", "identity")
			}
			if err != nil {
				return "", err
			}
			address := path
			path = filepath.Join(folder, strconv.Itoa(i))
			if err := copyKey(ctx, call, address, path, runner.User); err != nil {
				return folder, err
			}
		}
		argv = append(argv, "-i", path)
	}
	runner.Env = runner.Env.With("GIT_SSH_COMMAND=" + words.Join(argv))
	return folder, nil
}

func copyKey(ctx context.Context, call *module.Call, address, path string, owner *syscall.Credential) error {
	file, err := source.Find(ctx, call, source.Request{Source: address})
	if err != nil {
		return err
	}
	text, err := file.Text(ctx)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil || owner == nil {
		return err
	}
	return errors.Join(os.Chown(path, int(owner.Uid), int(owner.Gid)), os.Chmod(filepath.Dir(path), 0o711))
}

// makeRoom is Clone.MakeRoom, with advice.
func makeRoom(clone *git.Clone, force bool, option string) error {
	err := clone.MakeRoom(force)
	if errors.Is(err, git.ErrOccupied) {
		const advice = "Set the '%s' option to True to remove this directory's contents and proceed with cloning the remote repository"
		return fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository. "+advice, clone.Path, option)
	}
	return err
}

func changeOf(clone *git.Clone, property resource.Property) *value.Dict {
	for _, change := range clone.Changes {
		if change.Property == property {
			old := change.Old
			if old == "" {
				old = nil
			}
			return value.DictOf("old", old, "new", change.New)
		}
	}
	return nil
}

type clonedArgs struct {
	remoteArgs
	Branch string `arg:"branch" doc:"The branch to have checked out."`
}

func cloned(ctx context.Context, call *module.Call, a *clonedArgs) (*module.StateResult, error) {
	clone, done, err := a.open(ctx, call, a.Branch)
	if err != nil {
		return nil, err
	}
	defer done()
	if !clone.Exists() {
		if err := clone.Create(ctx, git.Cloning{Ref: a.Branch}); err != nil {
			return nil, fmt.Errorf("Clone failed: %w", err)
		}
		where := " to " + a.Target
		if a.Branch != "" {
			where += " with branch '" + a.Branch + "'"
		}
		return call.Changes(value.DictOf("new", a.shown()+" => "+a.Target), a.shown()+" cloned"+where, a.shown()+" would be cloned"+where), nil
	}
	if a.Branch == "" {
		return module.Unchanged("Repository already exists at %s", a.Target), nil
	}
	err = clone.Switch(ctx, a.Branch)
	if len(clone.Changes) == 0 {
		return module.Unchanged("Repository already exists at %s and is checked out to branch '%s'", a.Target, a.Branch), err
	}
	changes := value.DictOf("branch", changeOf(clone, git.BranchProperty))
	return call.Changes(changes, "Branch changed to '"+a.Branch+"'", "Branch would be changed to '"+a.Branch+"'"), nil
}

type detachedArgs struct {
	remoteArgs
	Rev           string `arg:"rev,required" doc:"The branch, tag or commit."`
	ForceClone    bool   `arg:"force_clone" doc:"Empty a folder that is no repository."`
	ForceCheckout bool   `arg:"force_checkout" doc:"Give up edits that are in the way."`
	FetchRemote   bool   `arg:"fetch_remote" default:"true" doc:"Fetch first."`
	HardReset     bool   `arg:"hard_reset" doc:"Give up all edits."`
	Submodules    bool   `arg:"submodules" doc:"Check out submodules too."`
}

func detached(ctx context.Context, call *module.Call, a *detachedArgs) (*module.StateResult, error) {
	clone, done, err := a.open(ctx, call, a.Rev)
	if err != nil {
		return nil, err
	}
	defer done()
	isNew := !clone.Exists()
	if isNew {
		err = makeRoom(clone, a.ForceClone, "force_clone")
	} else {
		err = clone.SetAddress(ctx)
	}
	if err == nil && isNew {
		if call.Check {
			return module.WouldChange("Repository %s would be cloned to %s", a.shown(), a.Target), nil
		}
		err = clone.Create(ctx, git.Cloning{})
	}
	if err == nil {
		err = clone.Detach(ctx, a.Rev, git.Detaching{Fetch: a.FetchRemote && !isNew, Reset: a.HardReset, Force: a.ForceCheckout})
	}
	head := changeOf(clone, git.CommitProperty)
	if head == nil {
		return module.Unchanged("Repository %s is already at %s", a.Target, a.Rev), err
	}
	if isNew {
		head.Set("old", nil)
	}
	if a.Submodules {
		err = clone.UpdateSubmodules(ctx)
	}
	subject := "Commit ID " + head.Text("new")
	return call.Changes(value.DictOf("HEAD", head), subject+" was checked out at "+a.Target, subject+" would be checked out at "+a.Target), err
}

type initArgs struct {
	Name           string `arg:"name,required" doc:"The folder."`
	Force          bool   `arg:"force" doc:"Empty a folder that is no repository."`
	Bare           bool   `arg:"bare" default:"true" doc:"Keep no working tree."`
	Template       string `arg:"template" doc:"The folder of templates for git init."`
	SeparateGitDir string `arg:"separate_git_dir" doc:"Keep the repository here, apart from the working tree."`
	Shared         string `arg:"shared" doc:"Who else may write to it, as for git init."`
	asUser
}

func initialized(ctx context.Context, call *module.Call, a *initArgs) (*module.StateResult, error) {
	runner, err := a.runner(call, "")
	if err != nil {
		return nil, err
	}
	clone := &git.Clone{Runner: *runner, Host: call.Host(), Path: a.Name}
	if clone.Exists() {
		return &module.StateResult{}, nil
	}
	if err := makeRoom(clone, a.Force, "force"); err != nil {
		return nil, err
	}
	argv, kind := resource.Argv{"init"}, "repository"
	argv.Option("--template=", a.Template)
	argv.Option("--separate-git-dir=", a.SeparateGitDir)
	argv.Option("--shared=", strings.ToLower(a.Shared))
	if a.Bare {
		argv, kind = append(argv, "--bare"), "bare repository"
	}
	if !call.Check {
		if _, err := clone.Output(ctx, append(argv, "--", a.Name)...); err != nil {
			return nil, err
		}
	}
	changes := value.DictOf("new", a.Name)
	if len(clone.Changes) > 0 {
		changes.Set("forced init", true)
	}
	return call.Changes(changes, "Initialized "+kind+" in "+a.Name, "New "+kind+" would be created"), nil
}
