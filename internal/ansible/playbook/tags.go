package playbook

import "slices"

// TagFilter is --tags and --skip-tags.
type TagFilter struct{ Only, Skip []string }

// Selects reports whether a task with the given tags runs.
func (f TagFilter) Selects(tags []string) bool {
	tagged := len(tags) > 0 && !slices.Equal(tags, []string{"untagged"})
	if !tagged {
		tags = []string{"untagged"}
	}
	overlaps := func(wanted []string) bool {
		return slices.ContainsFunc(wanted, func(tag string) bool { return slices.Contains(tags, tag) })
	}
	always := slices.Contains(tags, "always")
	never := slices.Contains(tags, "never")
	all := len(f.Only) == 0 || slices.Contains(f.Only, "all") || tagged && slices.Contains(f.Only, "tagged")
	switch {
	case !always && !overlaps(f.Only) && (!all || never):
		return false
	case slices.Contains(f.Skip, "all"):
		return always && !slices.Contains(f.Skip, "always")
	}
	return !overlaps(f.Skip) && (!tagged || !slices.Contains(f.Skip, "tagged"))
}
