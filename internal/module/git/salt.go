package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/git"
	"example.com/drover/internal/sys/passwd"
)

func saltFunctions() []*module.Module {
	ask := func(signature, summary string, command func(*questionArgs) resource.Argv) *module.Module {
		return module.Function(signature, summary, func(ctx context.Context, call *module.Call, a *questionArgs) (any, error) {
			runner, err := a.runner(call, a.Cwd)
			if err = cmp.Or(err, resource.CheckNames(a.Rev)); err != nil {
				return nil, err
			}
			return runner.Output(ctx, command(a)...)
		})
	}
	return []*module.Module{
		ask("git.current_branch cwd user", "Name the branch that is checked out.", func(*questionArgs) resource.Argv {
			return resource.Argv{"rev-parse", "--abbrev-ref", "HEAD"}
		}),
		ask("git.revision cwd rev short user", "Return the commit that a name means.", func(a *questionArgs) resource.Argv {
			argv := resource.Argv{"rev-parse"}
			argv.Flag(a.Short, "--short")
			return append(argv, a.Rev)
		}),
		ask("git.describe cwd rev user", "Name a commit by its nearest tag.", func(a *questionArgs) resource.Argv {
			return resource.Argv{"describe", "--always", a.Rev}
		}),
		module.Function("git.config_get key cwd user", "Return a setting of Git's, or None.", getSetting),
		module.Function("git.checkout cwd rev force opts git_opts user", "Check out a revision, and return what Git said.", checkOut),
	}
}

type asUser struct {
	User     string `arg:"user" doc:"Who runs Git."`
	Password string `arg:"password,secret" doc:"Has no effect: it is for Windows."`
}

type questionArgs struct {
	Cwd   string `arg:"cwd,required" doc:"The repository."`
	Rev   string `arg:"rev" default:"HEAD" doc:"A branch, tag or commit."`
	Short bool   `arg:"short" doc:"Abbreviate the commit."`
	asUser
}

// runner starts Git in dir, or else in the root folder, which every user can enter.
func (a *asUser) runner(call *module.Call, dir string) (*git.Runner, error) {
	path, err := call.FindTool("git")
	if err != nil {
		return nil, err
	}
	if dir != "" && !managed.Peek(dir, true).IsFolder() {
		return nil, fmt.Errorf("the repository %s does not exist", dir)
	}
	runner := &git.Runner{Program: []string{path}, Dir: cmp.Or(dir, "/"), Env: call.Env.With("LC_ALL=C", "LANGUAGE=C", "GIT_TERMINAL_PROMPT=0")}
	name := a.User
	if call.State != nil {
		name = cmp.Or(name, call.State.Args.Text("runas"))
	}
	user := passwd.UserByName(name)
	if user == nil && name != "" && !call.Check { // an earlier state of the real run may create them
		return nil, fmt.Errorf("User '%s' is not available", name)
	}
	if name == "" {
		user = passwd.UserByID(os.Geteuid())
		if _, isSet := runner.Env.Lookup("HOME"); isSet { // a daemon has none, and --global needs it
			return runner, nil
		}
	}
	if user == nil {
		return runner, nil
	}
	if user.UID != os.Geteuid() {
		runner.User = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
		for _, gid := range passwd.LocalGroupIDs(name) {
			runner.User.Groups = append(runner.User.Groups, uint32(gid))
		}
		inherited := os.Environ() // what root inherited is not for another user to read
		runner.Env = slices.DeleteFunc(runner.Env, func(entry string) bool {
			return slices.Contains(inherited, entry) && !strings.HasPrefix(entry, "PATH=")
		})
	}
	runner.Env = runner.Env.With("HOME="+user.Home, "USER="+user.Name, "LOGNAME="+user.Name)
	return runner, nil
}

type getArgs struct {
	Key    string `arg:"key,required" doc:"The setting."`
	Cwd    string `arg:"cwd" doc:"The repository."`
	Global bool   `arg:"global" doc:"Read the user's own settings."`
	All    bool   `arg:"all" doc:"Return a list of all its values."`
	asUser
}

func getSetting(ctx context.Context, call *module.Call, a *getArgs) (any, error) {
	settings, err := a.settings(call, a.Cwd, a.Global)
	if err != nil {
		return nil, err
	}
	values, err := settings.Get(ctx, a.Key)
	switch {
	case len(values) == 0:
		return nil, err
	case a.All:
		return values, nil
	}
	return values[len(values)-1], nil
}

func (a *asUser) settings(call *module.Call, repository string, global bool) (*git.Settings, error) {
	if global {
		repository = ""
	} else if repository == "" {
		return nil, errors.New("Non-global config options require the 'repo' argument to be set")
	}
	runner, err := a.runner(call, repository)
	return &git.Settings{Runner: runner, Global: global}, err
}
