package pkg

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
)

// Constraint says which versions of a package are acceptable.
type Constraint struct {
	// Text has conditions with commas between them, such as ">=1.2, <2" or "1.*". If empty, any version will do.
	Text string
	// IgnoreEpoch, if nil, ignores it only in an equality that names none.
	IgnoreEpoch *bool
	// OrNewer turns a lone equality into a lower bound.
	OrNewer bool
	Compare func(a, b string) int
}

// orders has, for each operator, the results of a comparison that meet it.
var orders = map[string][]int{
	"": {0}, "=": {0}, "==": {0}, "!=": {-1, 1}, "<>": {-1, 1}, "<": {-1}, "<<": {-1}, "<=": {-1, 0}, ">": {1}, ">>": {1}, ">=": {0, 1},
}

// Accepts reports whether a version meets every condition.
func (c Constraint) Accepts(version string) bool {
	if strings.TrimSpace(c.Text) == "" {
		return true
	}
	conditions := strings.Split(c.Text, ",")
	return !slices.ContainsFunc(conditions, func(condition string) bool {
		return !c.meets(version, strings.TrimSpace(condition), c.OrNewer && len(conditions) == 1)
	})
}

func (c Constraint) meets(version, condition string, orNewer bool) bool {
	wanted := strings.TrimLeft(condition, "<=>!")
	operator := condition[:len(condition)-len(wanted)]
	wanted = strings.TrimSpace(wanted)
	isEquality := slices.Equal(orders[operator], []int{0})
	if isEquality && orNewer {
		operator = ">="
	}
	ignoresEpoch := !strings.ContainsAny(operator, "<>") && !strings.Contains(wanted, ":")
	if c.IgnoreEpoch != nil {
		ignoresEpoch = *c.IgnoreEpoch
	}
	if ignoresEpoch {
		version, wanted = WithoutEpoch(version), WithoutEpoch(wanted)
	}
	return isEquality && pyre.Fnmatch(wanted, version) || slices.Contains(orders[operator], c.Compare(version, wanted))
}

// Newest returns the newest version that is accepted, or "".
func (c Constraint) Newest(versions Versions) (newest string) {
	for _, version := range versions {
		if c.Accepts(version) && (newest == "" || c.Compare(version, newest) > 0) {
			newest = version
		}
	}
	return newest
}

// WithoutEpoch drops the EPOCH: before a version.
func WithoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }
