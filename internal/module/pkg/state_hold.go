package pkg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/detect"
)

// holds lists the packages that are held. For apt that takes no second reading of the database.
func (m *manager) holds(ctx context.Context) ([]string, error) {
	if m.family != detect.Deb {
		return m.Holds(ctx)
	}
	have, err := m.inventory(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range have.packages {
		if p.Held {
			names = append(names, p.Name)
		}
	}
	return names, nil
}

// setHolds holds or releases packages, and reports on each.
func (m *manager) setHolds(ctx context.Context, names []string, held bool) (changed, unchanged []selectionReturn, err error) {
	holds, err := m.holds(ctx)
	if err != nil || m.family == detect.APK && !held {
		return nil, nil, err
	}
	var changes resource.Changes
	if differing := filter(names, func(name string) bool { return slices.Contains(holds, name) != held }); len(differing) > 0 {
		changes, err = m.Hold(ctx, differing, held)
		m.memory.Delete(inventoryKey{})
	}
	done, _, already := holdComments(m.family, held)
	for _, name := range names {
		if i := slices.IndexFunc(changes, func(c resource.Change) bool { return c.Subject == name }); i >= 0 {
			changed = append(changed, selectionReturn{name, oldAndNew(changes[i].Old, changes[i].New), true, fmt.Sprintf(done, name)})
		} else {
			unchanged = append(unchanged, selectionReturn{name, value.NewDict(0), true, fmt.Sprintf(already, name)})
		}
	}
	return changed, unchanged, err
}

func holdComments(family detect.Family, held bool) (done, pending, already string) {
	switch {
	case held:
		return "Package %s is now being held.", "Package %s is set to be held.", "Package %s is already set to be held."
	case family == detect.RPM:
		return "Package %s is no longer held.", "Package %s is set to be unheld.", "Package %s is not being held."
	}
	return "Package %s is no longer being held.", "Package %s is set not to be held.", "Package %s is already set not to be held."
}

type heldArgs struct {
	selectionArgs
	Replace bool `arg:"replace" doc:"Release every other package."`
}

func held(ctx context.Context, call *module.Call, args *heldArgs) (*module.StateResult, error) {
	if args.isEmptyList() && !args.Replace {
		return module.Unchanged("No packages to be held provided"), nil
	}
	return changeHolds(ctx, call, &args.selectionArgs, func(specs []pkg.Spec, holds []string) (hold, release []string) {
		hold = namesOf(specs)
		return hold, filter(holds, func(name string) bool { return args.Replace && !slices.Contains(hold, name) })
	})
}

type unheldArgs struct {
	selectionArgs
	All bool `arg:"all" doc:"Release every package."`
}

func unheld(ctx context.Context, call *module.Call, args *unheldArgs) (*module.StateResult, error) {
	if args.isEmptyList() && !args.All {
		return module.Unchanged("No packages to be unheld provided"), nil
	}
	return changeHolds(ctx, call, &args.selectionArgs, func(specs []pkg.Spec, holds []string) (hold, release []string) {
		return nil, filter(holds, func(name string) bool { return args.All || slices.Contains(namesOf(specs), name) })
	})
}

// holdPlan chooses, from the listed packages and those that are held, which to hold and which to release.
type holdPlan func(specs []pkg.Spec, holds []string) (hold, release []string)

func changeHolds(ctx context.Context, call *module.Call, args *selectionArgs, plan holdPlan) (*module.StateResult, error) {
	m, err := new(managerArgs).open(call)
	if err != nil {
		return nil, err
	}
	specs, err := args.specs(m.family)
	holds, holdsErr := m.holds(ctx)
	if err := cmp.Or(err, holdsErr); err != nil {
		return nil, err
	}
	if args.isEmptyList() {
		specs = nil
	}
	hold, release := plan(specs, holds)
	if call.Check {
		return predictHolds(filter(hold, func(name string) bool { return !slices.Contains(holds, name) }), release), nil
	}
	added, _, err := m.setHolds(ctx, hold, true)
	released, _, releaseErr := m.setHolds(ctx, release, false)
	result := &module.StateResult{Changes: value.NewDict(0)}
	var comment lines
	for _, report := range added {
		result.Changes.Set(report.Name, value.From(report))
		comment = append(comment, strings.TrimSuffix(report.Comment, "."))
	}
	for _, report := range released {
		result.Changes.Set(report.Name, value.From(report))
		comment = append(comment, report.Comment)
	}
	result.Comment = cmp.Or(strings.Join(comment, "\n"), "No changes made")
	return result, cmp.Or(err, releaseErr)
}

func predictHolds(hold, release []string) *module.StateResult {
	var comment lines
	for _, name := range hold {
		comment.list("The following package would be held: ", name)
	}
	for _, name := range release {
		comment.list("The following package would be unheld: ", name)
	}
	if len(comment) == 0 {
		return module.Unchanged("No changes made")
	}
	return &module.StateResult{Verdict: module.Pending, Comment: strings.Join(comment, "\n")}
}
