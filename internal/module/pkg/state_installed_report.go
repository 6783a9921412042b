package pkg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
)

// report checks what the transaction has left, sets the holds, and writes the comment.
func (n *installation) report(ctx context.Context, result *module.StateResult) error {
	failed, err := n.unmet(ctx, n.targets)
	if err != nil {
		return err
	}
	if n.addresses != nil {
		failed = filter(n.targets, func(spec pkg.Spec) bool { return !result.Changes.Has(spec.Name) })
	}
	if len(failed) > 0 {
		result.Verdict = module.Failed
	}
	for _, spec := range n.again {
		version := n.have.whole[spec.Name].String()
		result.Changes.Set(spec.Name, cmp.Or(result.Changes.Get(spec.Name), any(oldAndNew(version, version))))
	}
	var holds, keptHolds []selectionReturn
	if n.call.Given("hold") {
		succeeded := filter(n.desired, func(spec pkg.Spec) bool { return !slices.Contains(failed, spec) })
		holds, keptHolds, err = n.m.setHolds(ctx, namesOf(succeeded), n.Hold)
	}
	for _, hold := range holds {
		addHold(result.Changes, hold)
	}
	result.Comment = n.comment(failed, holds, keptHolds)
	return err
}

// addHold puts a package's selection on a line below its version, as Salt does.
func addHold(changes *value.Dict, hold selectionReturn) {
	versions, isChanged := changes.Get(hold.Name).(*value.Dict)
	if !isChanged {
		changes.Set(hold.Name, value.DictOf("new", hold.Changes.Get("new")))
		return
	}
	for _, key := range []string{"old", "new"} {
		versions.Set(key, strings.TrimPrefix(versions.Text(key)+"\n"+hold.Changes.Text(key), "\n"))
	}
}

func (n *installation) comment(failed []pkg.Spec, holds, keptHolds []selectionReturn) string {
	const longest = 20 // beyond which Salt counts packages, and does not name them
	var comment lines
	comment.list("The following packages failed to install/update: ", spell(failed...))
	done := filter(n.targets, func(spec pkg.Spec) bool { return !slices.Contains(failed, spec) })
	switch {
	case len(spell(done...)) < longest:
		comment.list("The following packages were installed/updated: ", spell(done...))
	case len(done) == 1:
		comment = append(comment, "1 targeted package was installed/updated.")
	default:
		comment = append(comment, fmt.Sprintf("%d targeted packages were installed/updated.", len(done)))
	}
	for _, hold := range holds {
		comment = append(comment, hold.Comment)
	}
	kept := filter(n.desired, func(spec pkg.Spec) bool { return !slices.Contains(n.targets, spec) && !slices.Contains(n.again, spec) })
	if len(kept) <= longest {
		comment.list("The following packages were already installed: ", spell(kept...))
	} else {
		comment = append(comment, fmt.Sprintf("%d targeted packages were already installed", len(kept)))
	}
	for _, hold := range keptHolds {
		comment = append(comment, hold.Comment)
	}
	for _, spec := range n.again {
		comment = append(comment, fmt.Sprintf("Package %s was reinstalled.", spell(spec)))
	}
	return strings.Join(comment, "\n")
}
