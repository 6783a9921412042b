package pkg

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg/detect"
)

// repoArgs describe a repository, for pkgrepo's states and for pkg.mod_repo and its like.
type repoArgs struct {
	aptRepoArgs
	Enabled   *bool       `arg:"enabled" doc:"Whether it is used."`
	Disabled  *bool       `arg:"disabled" doc:"The opposite of enabled."`
	Comments  []string    `arg:"comments" doc:"Comments to write beside it."`
	HumanName string      `arg:"humanname" doc:"For dnf, the name that people see."`
	BaseDir   string      `arg:"basedir" default:"/etc/yum.repos.d" doc:"For dnf, the folder of its file."`
	Settings  *value.Dict `arg:"*" doc:"For dnf, any setting of a .repo file, such as baseurl or gpgkey. An empty one is removed."`
}

// enabled combines the arguments enabled and disabled. It returns nil if neither is given.
func (a *repoArgs) enabled() *bool {
	if a.Disabled != nil {
		return new(!*a.Disabled)
	}
	return a.Enabled
}

// repositories are apt's or dnf's. A repository is named by its line or by its id.
type repositories interface {
	list() (*value.Dict, error)
	// get returns an empty dict for one that is not there.
	get(name string) (*value.Dict, error)
	// ensure and remove return the changes in the shape that pkgrepo's states give them.
	ensure(ctx context.Context, name string) (*value.Dict, error)
	remove(ctx context.Context, name string) (*value.Dict, error)
}

func (a *repoArgs) open(call *module.Call, root string) (repositories, error) {
	if a.Enabled != nil && a.Disabled != nil {
		return nil, errors.New("Only one of enabled/disabled is allowed")
	}
	h := call.HostAt(root)
	switch family, err := detect.HostFamily(h); {
	case err != nil:
		return nil, err
	case family == detect.Deb:
		return &aptRepositories{a, call, h}, nil
	case family == detect.RPM:
		return &yumRepositories{a, h}, nil
	}
	return nil, errors.New("repositories are managed only for apt, dnf and yum: on this host, use file.managed for the list of them")
}

type repoFunctionArgs struct {
	Repo string `arg:"repo" doc:"A line for apt's sources, ppa:OWNER/NAME, or the id of one of dnf's repositories."`
	repoArgs
}

func repoFunctions(root string) []*module.Module {
	define := func(signature, summary string, run func(context.Context, repositories, string) (any, error)) *module.Module {
		return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *repoFunctionArgs) (any, error) {
			repos, err := args.open(call, root)
			if err != nil {
				return nil, err
			}
			return run(ctx, repos, args.Repo)
		})
	}
	return []*module.Module{
		define("pkg.list_repos", "Describe every repository.",
			func(_ context.Context, repos repositories, _ string) (any, error) { return repos.list() }),
		define("pkg.get_repo repo", "Describe a repository.",
			func(_ context.Context, repos repositories, name string) (any, error) { return repos.get(name) }),
		define("pkg.mod_repo repo", "Add or change a repository.", modRepo),
		define("pkg.del_repo repo", "Remove a repository.", delRepo),
	}
}

func modRepo(ctx context.Context, repos repositories, name string) (any, error) {
	changes, err := repos.ensure(ctx, name)
	if err != nil {
		return nil, err
	}
	described, err := repos.get(name)
	return module.Changed(changes.Len() > 0, value.DictOf(name, described)), err
}

func delRepo(ctx context.Context, repos repositories, name string) (any, error) {
	changes, err := repos.remove(ctx, name)
	if err == nil && changes.Len() == 0 {
		return nil, fmt.Errorf("Repo %s doesn't exist", name)
	}
	return module.Changed(changes.Len() > 0, fmt.Sprintf("Repo '%s' has been removed", name)), err
}
