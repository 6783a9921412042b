package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/detect"
)

type downloadedArgs struct {
	selectionArgs
	managerArgs
}

func downloaded(ctx context.Context, call *module.Call, args *downloadedArgs) (*module.StateResult, error) {
	if args.isEmptyList() {
		return module.Unchanged("No packages to download provided"), nil
	}
	args.Refresh = cmp.Or(args.Refresh, new(false))
	m, err := args.open(call)
	if err != nil {
		return nil, err
	}
	cache, hasCache := m.backend.(archiver)
	if !hasCache {
		return nil, errors.New("The pkg.downloaded state is not available on this platform")
	}
	specs, err := args.specs(m.family)
	before, listErr := cache.Downloaded(ctx)
	targets := args.lacking(m, specs, before)
	switch err := cmp.Or(err, listErr); {
	case err != nil:
		return nil, err
	case len(targets) == 0 && slices.ContainsFunc(specs, hasVersion):
		return module.Unchanged("All specified packages (matching specified versions) are already downloaded"), nil
	case len(targets) == 0:
		return module.Unchanged("All specified packages are already downloaded"), nil
	case call.Check:
		return call.Changes(nil, "", "The following packages would be downloaded: "+strings.Join(namesOf(targets), ", ")), nil
	}
	if err := args.download(ctx, m, cache, targets); err != nil {
		return nil, fmt.Errorf("An error was encountered while downloading package(s): %w", err)
	}
	after, err := cache.Downloaded(ctx)
	if failed := args.lacking(m, targets, after); err == nil && len(failed) > 0 {
		err = errors.New("The following packages failed to download: " + spell(failed...))
	}
	result := module.Unchanged("Packages downloaded: %s", strings.Join(namesOf(targets), ", "))
	if m.family == detect.RPM { // for apt, Salt reports no changes
		result.Changes = stateChanges(pkg.Compare(before, after))
	}
	return result, err
}

func (a *downloadedArgs) lacking(m *manager, specs []pkg.Spec, cached []pkg.Package) []pkg.Spec {
	versions := pkg.ByName(cached)
	return filter(specs, func(spec pkg.Spec) bool { return !a.isMet(m, spec, versions[spec.Name]) })
}

func (a *downloadedArgs) download(ctx context.Context, m *manager, cache archiver, specs []pkg.Spec) error {
	if err := m.refreshIfDue(ctx); err != nil {
		return err
	}
	pinned, err := a.pin(ctx, m, specs)
	if err != nil {
		return err
	}
	return cache.Download(ctx, pinned)
}
