package value

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Lists that share an array must not see one another's items.
func TestDistinctAgreesWithComparingEveryPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	item := func() any {
		n := random.IntN(60)
		name := strings.Repeat("a", n)
		return []any{
			int64(n), float64(n), n == 0, name, strings.ToUpper(name), NewList(int64(n)), Tuple{int64(n)},
			DictOf("a", n, "b", 1), DictOf("b", true, "a", float64(n)),
		}[random.IntN(9)]
	}
	for _, ignoreCase := range []bool{false, true} {
		lists := []*List{NewList()}
		for range 400 {
			grown := lists[max(len(lists)-1-random.IntN(5)/3, 0)].Plus([]any{item(), item()})
			var want []any
			for _, v := range grown.Items {
				if !slices.ContainsFunc(want, func(w any) bool {
					a, isText := v.(string)
					b, _ := w.(string)
					return Equal(v, w) || ignoreCase && isText && a != "" && strings.EqualFold(a, b)
				}) {
					want = append(want, v)
				}
			}
			got := grown.Distinct(ignoreCase)
			if Repr(got) != Repr(NewList(want...)) {
				t.Fatalf("got %s, and not %s", Repr(got), Repr(NewList(want...)))
			}
			MarkChecked(got, 0)
			lists = append(lists, got)
		}
		if last := lists[len(lists)-1]; len(last.Items) < 2*largeSize {
			t.Fatalf("a list of %d items shares too little", len(last.Items))
		}
	}
}
