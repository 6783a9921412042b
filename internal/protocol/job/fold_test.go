package job

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFold(t *testing.T) {
	for names, want := range map[string]string{
		"":                                    "",
		"web10 web09 db1 web08 web40 gw":      "web[08-10,40],db1,gw",
		"h9 h10 h11 h1 h1":                    "h[1,9-11]",
		"w1.dc1.net w2.dc1.net w3.dc1.net":    "w[1-3].dc1.net",
		"10.0.0.1 10.0.0.2 a01 a1 a2 a02 a":   "10.0.0.[1-2],a[01-02],a[1-2],a",
		"x12345678901234567890 x0 x1 x000001": "x12345678901234567890,x[0-1],x000001",
	} {
		if got := Fold(strings.Fields(names)); got != want {
			t.Errorf("Fold(%s) = %s, want %s", names, got, want)
		}
	}
}

func unfold(folded string) (names []string) {
	for _, m := range regexp.MustCompile(`([^,\[]*)\[([^\]]*)\]([^,]*)|[^,]+`).FindAllStringSubmatch(folded, -1) {
		if m[2] == "" {
			names = append(names, m[0])
			continue
		}
		for run := range strings.SplitSeq(m[2], ",") {
			ends := strings.Split(run, "-")
			first, _ := strconv.Atoi(ends[0])
			last, _ := strconv.Atoi(ends[len(ends)-1])
			for n := first; n <= last; n++ {
				names = append(names, fmt.Sprintf("%s%0*d%s", m[1], len(ends[0]), n, m[3]))
			}
		}
	}
	return names
}

func TestFoldLosesNoName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfDistinct(rapid.StringMatching(`[a019]{1,4}`), rapid.ID).Draw(t, "names")
		got := unfold(Fold(want))
		slices.Sort(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("%s unfolds to %v", Fold(want), got)
		}
	})
}
