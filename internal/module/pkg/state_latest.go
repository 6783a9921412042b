package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
)

// mostNamed is how many packages a comment of pkg.latest names, before it only counts them.
const mostNamed = 10

type latestStateArgs struct {
	selectionArgs
	managerArgs
	UpdateHolds bool `arg:"update_holds" doc:"Let dnf change a package that is held. apt always does."`
}

// upgrading is one run of pkg.latest.
type upgrading struct {
	m    *manager
	have *inventory
	// targets has the version to install of each package that needs one, and current names the others.
	targets map[string]string
	current []string
}

func latest(ctx context.Context, call *module.Call, args *latestStateArgs) (result *module.StateResult, err error) {
	switch {
	case value.Truthy(call.State.Args.Get("sources")):
		return nil, errors.New(`The "sources" parameter is not supported.`)
	case args.isEmptyList():
		return module.Unchanged("No packages to install provided"), nil
	}
	m, err := args.open(call)
	if err != nil {
		return nil, err
	}
	specs, err := args.specs(m.family)
	if err != nil {
		return nil, err
	}
	u := &upgrading{m: m}
	if err := u.survey(ctx, namesOf(specs)); err != nil {
		return nil, err
	}
	switch {
	case len(u.targets) > 0 && call.Check:
		return u.predict(), nil
	case len(u.targets) > 0:
		return u.apply(ctx, args.UpdateHolds)
	case len(specs) > mostNamed:
		return module.Unchanged("All %d packages are up-to-date.", len(specs)), nil
	case len(specs) > 1:
		return module.Unchanged("All packages are up-to-date (%s).", sortedList(u.current)), nil
	}
	return module.Unchanged("Package %s is already up-to-date", specs[0].Name), nil
}

func (u *upgrading) survey(ctx context.Context, names []string) (err error) {
	// A dry run fetches no lists, so it cannot tell that a name is unknown.
	mayBeStale := u.m.isDry && u.m.isRefreshDue()
	if err := u.m.refreshIfDue(ctx); err != nil {
		return fmt.Errorf("An error was encountered while checking the newest available version of package(s): %w", err)
	}
	u.have, err = u.m.inventory(ctx)
	if err != nil {
		return err
	}
	u.targets, err = u.m.newer(ctx, names, u.have)
	var problems lines
	for _, name := range names {
		switch {
		case u.targets[name] != "":
		case u.have.whole[name] != nil:
			u.current = append(u.current, name)
		case mayBeStale:
			u.targets[name] = ""
		default:
			problems = append(problems, fmt.Sprintf("No information found for '%s'.", name))
		}
	}
	if err == nil && len(problems) > 0 {
		return errors.New(strings.Join(problems, " "))
	}
	slices.Sort(u.current)
	return err
}

func (u *upgrading) predict() *module.StateResult {
	comment := lines{"The following packages would be installed/upgraded: " + sortedList(slices.Collect(maps.Keys(u.targets)))}
	var current []string
	for _, name := range u.current {
		current = append(current, fmt.Sprintf("%s (%s)", name, u.have.whole[name]))
	}
	if len(current) <= mostNamed {
		comment.list("The following packages are already up-to-date: ", strings.Join(current, ", "))
	} else {
		comment = append(comment, fmt.Sprintf("%d packages are already up-to-date", len(current)))
	}
	return &module.StateResult{Verdict: module.Pending, Comment: strings.Join(comment, "\n")}
}

func (u *upgrading) apply(ctx context.Context, updateHolds bool) (*module.StateResult, error) {
	names := slices.Sorted(maps.Keys(u.targets))
	err := u.m.withoutHolds(ctx, names, updateHolds, func() error {
		_, err := u.m.Ensure(ctx, pkg.Goal{State: pkg.Latest, Packages: pkg.Named(names...)})
		return err
	})
	after, changes, readErr := u.m.since(ctx, u.have)
	result := &module.StateResult{Changes: changes}
	if err := errors.Join(err, readErr); err != nil {
		return result, fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	isDone := func(name string) bool { return slices.Contains(after.whole[name], u.targets[name]) }
	failed := filter(names, func(name string) bool { return !isDone(name) })
	if len(failed) > 0 {
		result.Verdict = module.Failed
	}
	var comment lines
	comment.list("The following packages failed to update: ", sortedList(failed))
	comment.list("The following packages were successfully installed/upgraded: ", sortedList(filter(names, isDone)))
	if len(u.current) <= mostNamed {
		comment.list("The following packages were already up-to-date: ", sortedList(u.current))
	} else {
		comment = append(comment, fmt.Sprintf("%d packages were already up-to-date ", len(u.current)))
	}
	result.Comment = strings.Join(comment, " ")
	return result, nil
}

type uptodateArgs struct {
	managerArgs
	Pkgs []string `arg:"pkgs" doc:"The only packages to upgrade."`
	Dist bool     `arg:"dist_upgrade" doc:"Let apt install and remove packages for the sake of an upgrade."`
}

func uptodate(ctx context.Context, call *module.Call, args *uptodateArgs) (*module.StateResult, error) {
	args.Refresh = cmp.Or(args.Refresh, new(false))
	m, err := args.open(call)
	if err != nil {
		return nil, err
	}
	if err := m.refreshIfDue(ctx); err != nil {
		return nil, err
	}
	have, err := m.inventory(ctx)
	upgrades, upgradesErr := m.Upgrades(ctx)
	if err := cmp.Or(err, upgradesErr); err != nil {
		return nil, err
	}
	maps.DeleteFunc(upgrades, func(name, _ string) bool { return args.Pkgs != nil && !slices.Contains(args.Pkgs, name) })
	names := slices.Sorted(maps.Keys(upgrades))
	if len(names) == 0 {
		return module.Unchanged("System is already up-to-date"), nil
	}
	if call.Check {
		expected := value.NewDict(len(names))
		for _, name := range names {
			expected.Set(name, oldAndNew(have.whole[name].String(), upgrades[name]))
		}
		return call.Changes(expected, "", "System update will be performed"), nil
	}
	_, err = m.Ensure(ctx, args.goal(names))
	_, changes, readErr := m.since(ctx, have)
	result := &module.StateResult{Changes: changes, Comment: "Upgrade ran successfully"}
	missing := filter(names, func(name string) bool { return args.Pkgs != nil && !changes.Has(name) })
	if err == nil && len(missing) > 0 {
		err = errors.New("The following package(s) failed to update: " + sortedList(missing))
	}
	return result, errors.Join(err, readErr)
}

func (a *uptodateArgs) goal(names []string) pkg.Goal {
	switch {
	case a.Pkgs != nil:
		return pkg.Goal{State: pkg.Latest, Packages: pkg.Named(names...)}
	case a.Dist:
		return pkg.Goal{State: pkg.FullyUpgraded}
	}
	return pkg.Goal{State: pkg.Upgraded}
}
