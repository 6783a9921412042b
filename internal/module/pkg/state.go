package pkg

import (
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/pkg/pip"
	"example.com/drover/internal/resource/pkg"
)

// States returns Salt's states for packages, their repositories and their configuration.
func States() []*module.Module {
	const lacking = "pkg_verify debconf downloadonly diff_attr branch beacon"
	states := []*module.Module{
		module.State("pkg.installed", "Have packages installed, in any version or in the given one.", installed).Lacking(lacking),
		module.State("pkg.latest", "Have packages installed in their newest versions.", latest).Lacking(lacking),
		module.State("pkg.removed", "Have packages not installed.", uninstaller(pkg.Absent)).Lacking("beacon"),
		module.State("pkg.purged", "Have packages not installed, and their configuration gone.", uninstaller(pkg.Purged)),
		module.State("pkg.uptodate", "Have every package in its newest version.", uptodate).
			Lacking("download_only downloadonly minimal obsoletes security branch"),
		module.State("pkg.held", "Keep packages at their versions.", held),
		module.State("pkg.unheld", "Let packages change their versions.", unheld),
		module.State("pkg.downloaded", "Have packages in the manager's cache.", downloaded),
		module.State("pkg.group_installed", "Have the packages of one of dnf's groups installed.", groupInstalled).Lacking(lacking),
	}
	states = append(states,
		module.State("pkg.mod_watch", "Check the packages again, since a watched state has changed.", watcher(states[:4])),
		module.State("pkgrepo.managed", "Have a repository of apt or dnf configured.", repoManaged).Lacking("consolidate copr ppa_auth"),
		module.State("pkgrepo.absent", "Have a repository not configured.", repoAbsent).Lacking("copr keyid_ppa ppa_auth"),
	)
	return slices.Concat(states, debconfStates(), alternativesStates(), pip.States())
}

type watchArgs struct {
	Function string `arg:"sfun" doc:"The watcher's function: installed, latest, removed or purged."`
}

func watcher(states []*module.Module) func(context.Context, *module.Call, *watchArgs) (*module.StateResult, error) {
	registry := module.NewRegistry(states...)
	return func(ctx context.Context, call *module.Call, args *watchArgs) (*module.StateResult, error) {
		state := registry.Find("pkg." + args.Function)
		if state == nil {
			return nil, fmt.Errorf("pkg.%s does not work with the watch requisite", args.Function)
		}
		return state.RunState(ctx, call.Fork(), call.State.Args), nil
	}
}
