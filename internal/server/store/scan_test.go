package store

import (
	"errors"
	"slices"
	"strconv"
	"testing"
)

func TestRowsComeOnceAndInOrderAtAnySize(t *testing.T) {
	s, ctx := mustOpen(t, t.TempDir(), Retention{}), t.Context()
	var want []int
	for i := range 7 * rowsPerStretch {
		if i%53 == 0 {
			var got []int
			if err := Rows(ctx, s, "wanted", func(n *int) { got = append(got, *n) }); err != nil || !slices.Equal(got, want) {
				t.Fatalf("after %d writes: %v, and %v for %v", i, err, got, want)
			}
		}
		n, gone := i%450, i*7%450 // the later writes replace rows
		want = append(slices.DeleteFunc(want, func(have int) bool { return have == n }), n)
		err := errors.Join(s.Put(ctx, Key("wanted", strconv.Itoa(n)), n), s.Put(ctx, Key("other", strconv.Itoa(i%90)), -1))
		if i%10 == 0 {
			want = slices.DeleteFunc(want, func(have int) bool { return have == gone })
			err = errors.Join(err, s.Delete(ctx, Key("wanted", strconv.Itoa(gone))))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
