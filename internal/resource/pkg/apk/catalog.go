package apk

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource/pkg"
)

// Database implements pkg.Catalog.
func (m *Manager) Database() []string { return []string{m.host.Root + "/lib/apk/db/installed"} }

// Offered implements pkg.Catalog. A repository of Alpine's has one version of a package.
func (m *Manager) Offered(ctx context.Context, names []string) (map[string]pkg.Versions, error) {
	candidates, err := m.Candidates(ctx, names)
	versions := map[string]pkg.Versions{}
	for name, version := range candidates {
		versions[name] = pkg.Versions{version}
	}
	return versions, err
}

// Provided implements pkg.Catalog.
func (m *Manager) Provided(_ context.Context, names []string) ([]string, error) {
	db, err := m.readDatabase()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !db.has(name) }), nil
}

// Holds implements pkg.Catalog. apk has none.
func (m *Manager) Holds(context.Context) ([]string, error) { return nil, nil }

// CompareVersions implements pkg.Catalog, for versions of the form 1.2.3b_rc1-r0.
func (m *Manager) CompareVersions(a, b string) int {
	x, y := parseVersion(a), parseVersion(b)
	return cmp.Or(
		slices.Compare(x.numbers, y.numbers), strings.Compare(x.letter, y.letter),
		slices.Compare(x.suffixes, y.suffixes), cmp.Compare(x.release, y.release),
	)
}

// suffixes are in rising order. The empty one stands for the end of a version.
var suffixes = []string{"alpha", "beta", "pre", "rc", "", "cvs", "svn", "git", "hg", "p"}

type version struct {
	numbers []int
	letter  string
	// suffixes has the rank and the number of each.
	suffixes []int
	release  int
}

// parseVersion reads any part that is not a number as 0.
func parseVersion(text string) (v version) {
	text, release, _ := strings.Cut(text, "-r")
	v.release, _ = strconv.Atoi(release)
	parts := strings.Split(text, "_")
	dotted := strings.TrimRightFunc(parts[0], func(r rune) bool { return r > '9' })
	v.letter = parts[0][len(dotted):]
	for digits := range strings.SplitSeq(dotted, ".") {
		number, _ := strconv.Atoi(digits)
		v.numbers = append(v.numbers, number)
	}
	for _, suffix := range append(parts[1:], "") {
		word := strings.TrimRight(suffix, "0123456789")
		number, _ := strconv.Atoi(suffix[len(word):])
		v.suffixes = append(v.suffixes, slices.Index(suffixes, word), number)
	}
	return v
}
