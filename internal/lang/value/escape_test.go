package value

import (
	"math/rand/v2"
	"testing"
)

func TestEscapedValuesSurviveJSON(t *testing.T) {
	scalars := []any{int64(100), "100", 1.5, true, nil, "", "\x00k1", "\x00b", "\x00s", Bytes("\xff\x00"), "é"}
	random := rand.New(rand.NewPCG(1, 2))
	var generate func(depth int) any
	generate = func(depth int) any {
		if depth == 0 {
			return scalars[random.IntN(len(scalars))]
		}
		d := NewDict(0)
		for range random.IntN(4) {
			d.Set(generate(0), NewList(generate(0), generate(random.IntN(depth))))
		}
		return d
	}
	for range 500 {
		v := generate(3)
		text, err := JSONStyle{}.Append(nil, Escape(v))
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := ParseJSON(string(text))
		if got := Repr(Unescape(parsed)); err != nil || got != Repr(v) {
			t.Fatalf("%s came back as %s, %v", Repr(v), got, err)
		}
	}
}
