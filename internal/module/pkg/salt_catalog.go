package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/rpm"
)

func catalogFunctions(root string) []*module.Module {
	return []*module.Module{
		query(root, "pkg.version_cmp pkg1 pkg2 ignore_epoch", "Compare two versions, and return -1, 0 or 1.", versionCmp),
		query(root, "pkg.normalize_name name", "Drop the host's own architecture from a package's name.", normalizeName),
		query(root, "pkg.list_repo_pkgs "+module.RestParam, "Return the versions that the repositories have of some packages.", listRepoPkgs),
		query(root, "pkg.list_holds", "List the packages that are held.", listHolds),
		query(root, "pkg.get_selections pattern state", "List the packages by what dpkg is to do with them.", getSelections),
		query(root, "pkg.owner "+module.RestParam, "Return the package that has a file, or that of each of several.", owner),
		query(root, "pkg.info_installed "+module.RestParam, "Describe installed packages.", infoInstalled),
	}
}

func query[A any](root, signature, summary string, run func(context.Context, *manager, *A) (any, error)) *module.Module {
	return function(root, signature, summary, func(ctx context.Context, h resource.Host, args *A) (any, error) {
		m, err := new(managerArgs).openOn(h)
		if err != nil {
			return nil, err
		}
		return run(ctx, m, args)
	})
}

type compareArgs struct {
	First       string `arg:"pkg1,required" doc:"A version."`
	Second      string `arg:"pkg2,required" doc:"Another."`
	IgnoreEpoch bool   `arg:"ignore_epoch" doc:"Compare them without their epochs."`
}

func versionCmp(_ context.Context, m *manager, a *compareArgs) (any, error) {
	if a.IgnoreEpoch {
		return m.CompareVersions(pkg.WithoutEpoch(a.First), pkg.WithoutEpoch(a.Second)), nil
	}
	return m.CompareVersions(a.First, a.Second), nil
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

func normalizeName(_ context.Context, m *manager, a *nameArgs) (any, error) {
	return normalize(m.family, a.Name), nil
}

func listRepoPkgs(ctx context.Context, m *manager, a *namesArgs) (any, error) {
	offered, err := m.Offered(ctx, a.Names)
	lists := map[string][]string{}
	for name, versions := range offered {
		slices.SortFunc(versions, func(a, b string) int { return m.CompareVersions(b, a) })
		if len(versions) > 0 {
			lists[name] = slices.Compact(versions)
		}
	}
	return lists, err
}

func listHolds(ctx context.Context, m *manager, _ *struct{}) (any, error) { return m.Holds(ctx) }

type selectionsQueryArgs struct {
	Pattern string `arg:"pattern" default:"*" doc:"The packages to list."`
	State   string `arg:"state" doc:"The only selection to list: install, hold, deinstall or purge."`
}

func getSelections(ctx context.Context, m *manager, a *selectionsQueryArgs) (any, error) {
	debian, isApt := m.backend.(*apt.Manager)
	if !isApt {
		return nil, errors.New("only dpkg has selections")
	}
	all, err := debian.Selections(ctx)
	selections := map[string][]string{}
	for selection, names := range all {
		if names := filter(names, func(name string) bool { return pyre.Fnmatch(a.Pattern, name) }); len(names) > 0 {
			selections[selection] = names
		}
	}
	if a.State != "" {
		return map[string][]string{a.State: selections[a.State]}, err
	}
	return selections, err
}

type pathsArgs struct {
	Paths []string `arg:"_args,required" doc:"The files."`
}

func owner(ctx context.Context, m *manager, a *pathsArgs) (_ any, err error) {
	files, canTell := m.backend.(archiver)
	if !canTell {
		return nil, errors.New("Drover has pkg.owner for dpkg and rpm: run apk info --who-owns")
	}
	owners := map[string]string{}
	for _, path := range a.Paths {
		owners[path], err = files.Owner(ctx, path)
		if err != nil {
			return nil, err
		}
	}
	if len(a.Paths) == 1 {
		return owners[a.Paths[0]], nil
	}
	return owners, nil
}

type infoArgs struct {
	Names    []string `arg:"_args" doc:"The packages; by default all."`
	FailHard bool     `arg:"failhard" default:"true" doc:"Fail if one is not installed."`
}

// The field that Salt gives under each key.
var (
	debFields = map[string]string{
		"name": "Package", "version": "Version", "architecture": "Architecture", "group": "Section", "packager": "Maintainer",
		"url": "Homepage", "vendor": "Origin", "summary": "Description", "source": "Source",
	}
	rpmTags = map[string]string{
		"name": "NAME", "version": "VERSION", "release": "RELEASE", "epoch": "EPOCH", "arch": "ARCH", "group": "GROUP", "packager": "PACKAGER",
		"url": "URL", "vendor": "VENDOR", "summary": "SUMMARY", "description": "DESCRIPTION", "license": "LICENSE", "size": "SIZE",
		"source_rpm": "SOURCERPM", "build_host": "BUILDHOST",
	}
)

func infoInstalled(ctx context.Context, m *manager, a *infoArgs) (any, error) {
	have, err := m.inventory(ctx)
	if err != nil {
		return nil, err
	}
	names := filter(a.Names, func(name string) bool { return have.whole[name] != nil })
	if len(a.Names) == 0 {
		names = slices.Sorted(maps.Keys(have.whole))
	} else if a.FailHard && len(names) < len(a.Names) {
		return nil, fmt.Errorf("not all of %s are installed: to pass over the others, add failhard=False", strings.Join(a.Names, ", "))
	}
	switch backend := m.backend.(type) {
	case *apt.Manager:
		return describeDebs(ctx, backend, names)
	case *rpm.Manager:
		return describeRPMs(ctx, backend, names)
	}
	return nil, errors.New("Drover has pkg.info_installed for dpkg and rpm: run apk info")
}

func describeDebs(ctx context.Context, m *apt.Manager, names []string) (map[string]map[string]string, error) {
	records, err := m.Records(ctx)
	described := map[string]map[string]string{}
	for _, name := range names {
		described[name] = map[string]string{}
		for key, field := range debFields {
			if text := records[name].Field(field); text != "" {
				described[name][key] = text
			}
		}
	}
	return described, err
}

func describeRPMs(ctx context.Context, m *rpm.Manager, names []string) (map[string]map[string]string, error) {
	var keys, tags []string
	for key, tag := range rpmTags {
		keys = append(keys, key)
		tags = append(tags, tag)
	}
	described := map[string]map[string]string{}
	for _, name := range names {
		values, err := m.Tags(ctx, name, tags)
		if err != nil {
			return nil, err
		}
		described[name] = map[string]string{}
		for i, text := range values {
			if text != "" {
				described[name][keys[i]] = text
			}
		}
	}
	return described, nil
}
