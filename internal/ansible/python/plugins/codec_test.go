package plugins

import (
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

func roundTrip(t rapid.TB, d decoder, v any) any {
	encoded, err := new(encoder).encodeItems([]any{v}, 0)
	if err != nil {
		t.Fatal(err)
	}
	text, err := encoded.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := value.ParseJSON(string(text))
	if err == nil {
		parsed, err = d.decode(parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.List).Items[0]
}

func drawValue(t *rapid.T, depth int) any {
	moment := time.Date(2020, 2, 29, 1, 2, 3, 4000, time.UTC)
	keys := []any{"$", "v", "template", "{{ 1+1 }}", "\xff", nil, true, int64(-3), 2.5, value.Bytes("\x00\xff"), value.Tuple{"a", int64(1)}}
	scalars := append(slices.Clone(keys), new(big.Int).Lsh(big.NewInt(1), 80), 1.0, math.Inf(-1), math.NaN(), jinja.Omit, pytime.Delta(-5),
		pytime.Date{Time: moment.Truncate(24 * time.Hour)}, pytime.DateTime{Time: moment}, pytime.DateTime{Time: moment.In(time.FixedZone("", -5400)), Aware: true})
	size := rapid.IntRange(0, 3).Draw(t, "size")
	switch kind := rapid.IntRange(0, 2).Draw(t, "kind"); {
	case depth == 0 || kind == 0:
		return rapid.SampledFrom(scalars).Draw(t, "scalar")
	case kind == 1:
		list := value.NewList()
		for range size {
			list.Append(drawValue(t, depth-1))
		}
		return list
	}
	d := value.NewDict(size)
	for range size {
		d.Set(rapid.SampledFrom(keys).Draw(t, "key"), drawValue(t, depth-1))
	}
	return d
}

func TestValuesKeepTheirTypesAndNeverBecomeTemplates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawValue(t, 3)
		if got := roundTrip(t, decoder{author: "cloud.yml"}, v); value.Repr(got) != value.Repr(v) || value.HasDeferred(got) {
			t.Fatalf("got %s, want %s", value.Repr(got), value.Repr(v))
		}
	})
}

func TestOnlyAnInventoryMayReturnATemplate(t *testing.T) {
	template := &value.Template{Text: "{{ 1+1 }}"}
	if got := roundTrip(t, decoder{}, template); got != template.Text {
		t.Errorf("a filter returned %#v", got)
	}
	if got := roundTrip(t, decoder{author: "cloud.yml"}, template); !value.HasDeferred(got) {
		t.Errorf("an inventory returned %#v", got)
	}
}

func TestAValueThatHoldsItselfIsRefused(t *testing.T) {
	list := value.NewList()
	list.Append(list)
	if _, err := new(encoder).encode(list, 0); err == nil {
		t.Error("no error")
	}
}
