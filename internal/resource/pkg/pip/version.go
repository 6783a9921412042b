package pip

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// version is a version as PEP 440 has it.
type version struct {
	epoch   int
	release []int
	// stage is the rank and number of a pre-release, then the numbers of a post-release and a development release.
	stage [4]int
	local string
}

const (
	final  = 3 // the rank after a, b and rc
	noPost = -1
	noDev  = math.MaxInt
)

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?([\d.]*\d)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+(.*))?$`)
})

// parseVersion treats invalid text as version 0.
func parseVersion(text string) version {
	parts := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		parts = make([]string, 8)
	}
	epoch := parts[1]
	release := parts[2]
	pre := parts[3]
	preNumber := parts[4]
	post := parts[5]
	dev := parts[6]
	v := version{epoch: number(epoch), stage: [4]int{final, number(preNumber), noPost, noDev}, local: Canonical(parts[7])}
	for part := range strings.SplitSeq(release, ".") {
		v.release = append(v.release, number(part))
	}
	switch {
	case pre != "":
		v.stage[0] = map[byte]int{'a': 0, 'b': 1, 'c': 2, 'p': 2, 'r': 2}[pre[0]]
	case dev != "" && post == "": // 1.0.dev1 comes before 1.0a1
		v.stage[0] = -1
	}
	if post != "" {
		v.stage[2] = number(post)
	}
	if dev != "" {
		v.stage[3] = number(dev)
	}
	return v
}

// number returns the number at the end of a text, or 0.
func number(text string) int {
	n, _ := strconv.Atoi(text[len(strings.TrimRight(text, "0123456789")):])
	return n
}

func (v version) isPre() bool  { return v.stage[0] != final || v.stage[3] != noDev }
func (v version) isPost() bool { return v.stage[2] != noPost }

// padded returns the epoch and the release's numbers, with zeros to the length of another's.
func (v version) padded(other version) []int {
	return slices.Concat([]int{v.epoch}, v.release, make([]int, max(0, len(other.release)-len(v.release))))
}

// satisfies reports whether a version meets one specifier, such as >=1.2.
func satisfies(text, specifier string) bool {
	bound := strings.TrimLeft(specifier, Operators)
	operator := specifier[:len(specifier)-len(bound)]
	bound, isPrefix := strings.CutSuffix(strings.TrimSpace(bound), ".*")
	have, want := parseVersion(text), parseVersion(bound)
	releaseOrder := slices.Compare(have.padded(want), want.padded(have))
	order := cmp.Or(releaseOrder, slices.Compare(have.stage[:], want.stage[:]))
	agreesOn := func(n int) bool { return slices.Equal(have.padded(want)[:n+1], want.padded(have)[:n+1]) }
	equal := order == 0 && (want.local == "" || want.local == have.local) || isPrefix && agreesOn(len(want.release))
	switch operator {
	case "===":
		return strings.EqualFold(text, bound)
	case "==":
		return equal
	case "!=":
		return !equal
	case "~=":
		return order >= 0 && agreesOn(len(want.release)-1)
	case "<": // <2 does not admit 2rc1
		return order < 0 && (releaseOrder != 0 || !have.isPre() || want.isPre())
	case ">": // >2 does not admit 2.post1
		return order > 0 && (releaseOrder != 0 || !have.isPost() || want.isPost())
	case "<=":
		return order <= 0
	}
	return order >= 0
}
