package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/detect"
)

type removedArgs struct {
	selectionArgs
	managerArgs
}

// removal is one run of pkg.removed or pkg.purged.
type removal struct {
	*removedArgs
	m     *manager
	state pkg.State
	verb  string
	specs []pkg.Spec
}

func uninstaller(state pkg.State) func(context.Context, *module.Call, *removedArgs) (*module.StateResult, error) {
	return func(ctx context.Context, call *module.Call, args *removedArgs) (*module.StateResult, error) {
		m, err := args.open(call)
		if err != nil {
			return nil, err
		}
		r := &removal{removedArgs: args, m: m, state: state, verb: "remove"}
		if state == pkg.Purged {
			r.verb = "purge"
		}
		r.specs, err = args.specs(m.family)
		if err != nil {
			return nil, err
		}
		return r.run(ctx)
	}
}

// survey returns the specs that name something on the host, and for a purge, every package of which only configuration is left.
func (r *removal) survey(ctx context.Context) (targets []pkg.Spec, leftovers []pkg.Package, err error) {
	have, err := r.m.inventory(ctx)
	if debian, isApt := r.m.backend.(*apt.Manager); isApt && r.state == pkg.Purged && err == nil {
		leftovers, err = debian.Leftovers(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	left := pkg.ByName(leftovers)
	var foreign []string
	for _, spec := range r.specs {
		switch versions := have.all[spec.Name]; {
		case r.m.family == detect.RPM && hasVersion(spec): // of several installed versions, only these go
			for _, version := range filter(versions, r.constraint(r.m, spec).Accepts) {
				targets = append(targets, pkg.Spec{Name: spec.Name, Version: version})
			}
		case r.isMet(r.m, spec, versions) || left[spec.Name] != nil:
			targets = append(targets, pkg.Spec{Name: spec.Name})
		case r.m.family == detect.RPM && have.all[strings.TrimSuffix(spec.Name, path.Ext(spec.Name))] != nil:
			foreign = append(foreign, spec.Name)
		}
	}
	if len(foreign) > 0 { // the inventory does not tell NAME.i686 from NAME
		foreign, err = r.m.Provided(ctx, foreign)
	}
	return append(targets, pkg.Named(foreign...)...), leftovers, err
}

func (r *removal) run(ctx context.Context) (*module.StateResult, error) {
	targets, leftovers, err := r.survey(ctx)
	names := slices.Compact(slices.Sorted(slices.Values(namesOf(targets))))
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0 && r.state == pkg.Purged:
		return module.Unchanged("None of the targeted packages are installed or partially installed"), nil
	case len(names) == 0 && r.hasOtherVersion(ctx):
		return module.Unchanged("All specified packages (matching specified versions) are already absent"), nil
	case len(names) == 0:
		return module.Unchanged("All specified packages are already absent"), nil
	case r.m.isDry:
		result := &module.StateResult{Verdict: module.Pending, Changes: value.NewDict(len(names))}
		for _, name := range names {
			result.Changes.Set(name, oldAndNew("", r.verb+"d"))
		}
		result.Comment = fmt.Sprintf("The following packages will be %sd: %s.", r.verb, sortedList(names))
		return result, nil
	}
	changes, err := r.m.Ensure(ctx, pkg.Goal{State: r.state, Packages: targets})
	r.m.memory.Delete(inventoryKey{})
	remaining, leftoversAfter, readErr := r.survey(ctx)
	result := &module.StateResult{Changes: stateChanges(changes), Comment: r.comment(names)}
	if r.m.family == detect.Deb && r.state == pkg.Purged && len(changes) > 0 {
		result.Changes = value.DictOf("removed", stateChanges(pkg.Compare(leftovers, leftoversAfter)), "installed", result.Changes)
	}
	if err := cmp.Or(err, readErr); err != nil {
		return result, errors.New("Problem encountered removing package(s): " + err.Error())
	}
	if len(remaining) > 0 {
		return result, fmt.Errorf("The following packages failed to %s: %s.", r.verb, sortedList(namesOf(remaining)))
	}
	return result, nil
}

func (r *removal) hasOtherVersion(ctx context.Context) bool {
	have, err := r.m.inventory(ctx)
	return err == nil && slices.ContainsFunc(r.specs, func(spec pkg.Spec) bool { return have.all[spec.Name] != nil })
}

func (r *removal) comment(removed []string) string {
	others := filter(namesOf(r.specs), func(name string) bool { return !slices.Contains(removed, name) })
	if len(others) == 0 {
		return fmt.Sprintf("All targeted packages were %sd.", r.verb)
	}
	const format = "The following packages were not installed: %s The following packages were %sd: %s."
	return fmt.Sprintf(format, sortedList(others), r.verb, sortedList(removed))
}
