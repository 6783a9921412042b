package file

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/protocol/wire"
)

func listingFunctions() []*module.Module {
	return module.NeedingRoots(
		module.Function("cp.list_master saltenv prefix", "List the files of file_roots.", listing(wire.Regular)),
		module.Function("cp.list_master_dirs saltenv prefix", "List the folders of file_roots.", listing(wire.Folder)),
		module.Function("cp.list_master_symlinks saltenv prefix", "Return the links of file_roots, and what they lead to.", listLinks),
		module.Function("cp.list_states saltenv", "List the names of the sls files.", listStates),
		module.Function("cp.envs", "List the environments of file_roots.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			if call.Agent == nil {
				return nil, module.ErrNoAgent
			}
			return call.Agent.Roots().Environments(ctx)
		}),
	)
}

type envArgs struct {
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
}

type listingArgs struct {
	envArgs
	Prefix string `arg:"prefix" doc:"What the paths begin with."`
}

func (a *listingArgs) list(ctx context.Context, call *module.Call, kind wire.FileKind) (found []wire.File, err error) {
	prefix := strings.Trim(a.Prefix, "/")
	_, env := source.Served(call, "", a.Saltenv)
	entries, _, err := servedTree(ctx, call, env, path.Dir(prefix), kind != wire.Link)
	for _, entry := range entries {
		entry.Name = path.Join(path.Dir(prefix), entry.Name)
		if entry.Kind == kind && strings.HasPrefix(entry.Name, prefix) {
			found = append(found, entry)
		}
	}
	slices.SortFunc(found, func(a, b wire.File) int { return strings.Compare(a.Name, b.Name) })
	return found, err
}

func listing(kind wire.FileKind) func(context.Context, *module.Call, *listingArgs) (any, error) {
	return func(ctx context.Context, call *module.Call, args *listingArgs) (any, error) {
		found, err := args.list(ctx, call, kind)
		names := value.NewList()
		for _, entry := range found {
			names.Append(entry.Name)
		}
		return onlyIf(err, names), err
	}
}

func listLinks(ctx context.Context, call *module.Call, args *listingArgs) (any, error) {
	found, err := args.list(ctx, call, wire.Link)
	targets := value.NewDict(len(found))
	for _, link := range found {
		targets.Set(link.Name, link.Target)
	}
	return onlyIf(err, targets), err
}

func listStates(ctx context.Context, call *module.Call, args *envArgs) (any, error) {
	found, err := (&listingArgs{envArgs: *args}).list(ctx, call, wire.Regular)
	var names []string
	for _, entry := range found {
		if name, isSLS := strings.CutSuffix(entry.Name, ".sls"); isSLS {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return onlyIf(err, value.Strings(slices.Compact(names))), err
}
