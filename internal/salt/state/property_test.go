package state

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still name another
		panic(err)
	}
	os.Exit(m.Run())
}

func anyData(depth int) *rapid.Generator[any] {
	words := rapid.SampledFrom([]any{
		"a", "b", "a*", "[", "test", "nop", "test.nop", "name", "names", "order", "sls", "id", "require", "require_in", "prereq", "listen",
		"use", "extend", "exclude", "include", "", nil, int64(1), true,
	})
	if depth == 0 {
		return words
	}
	inner := anyData(depth - 1)
	return rapid.OneOf(words,
		rapid.Map(rapid.SliceOfN(inner, 0, 3), func(items []any) any { return value.NewList(items...) }),
		rapid.Custom(func(t *rapid.T) any { return value.DictOf(words.Draw(t, "key"), inner.Draw(t, "value")) }))
}

// Whatever stands in a tree, it gives results or reasons, and no panic.
func TestAnyHighDataRunsOrIsRefused(t *testing.T) {
	data := anyData(3)
	arguments := rapid.SampledFrom(slices.Concat(requisiteNames, []string{"name", "names", "order", "failhard"}))
	rapid.Check(t, func(r *rapid.T) {
		high := value.NewDict(0)
		for _, id := range []string{"a", "b"} {
			high.Set(id, value.DictOf("test.nop", []any{value.DictOf(arguments.Draw(r, "argument"), data.Draw(r, "value"))}))
		}
		if rapid.Bool().Draw(r, "more") {
			high.Set(rapid.SampledFrom([]string{"c", "extend", "exclude", "include"}).Draw(r, "key"), data.Draw(r, "body"))
		}
		got := do(t, hostWith(""), module.StateRequest{High: high})
		if reasons, isRefused := got.(*value.List); isRefused && len(reasons.Items) == 0 || strings.Contains(value.Repr(got), "internal error") {
			r.Fatalf("got %s", value.Repr(got))
		}
	})
}

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("abé*?[]!")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		r := reference{"id", text.Draw(t, "glob")}
		var index textIndex
		var want []int
		for i, name := range rapid.SliceOfN(text, 1, 40).Draw(t, "names") {
			index.add(name, i)
			if r.matches(name) {
				want = append(want, i)
			}
		}
		if got := index.find(r); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestASlotsQuotedArgumentArrivesWhole(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune(`a ,=().~:"`)), 1, 8, -1).Draw(r, "text")
		slot := "__slot__:salt:test.echo(" + rapid.SampledFrom([]string{"", "text="}).Draw(r, "keyword") + "'" + text + "') ~ /end"
		high := value.DictOf("a", value.DictOf("test.succeed_without_changes", []any{value.DictOf("comment", slot)}))
		got := do(t, hostWith(""), module.StateRequest{High: high}).(*value.Dict).Values()[0].(*value.Dict).Text("comment")
		if got != text+"/end" {
			r.Fatalf("%s gave %q", slot, got)
		}
	})
}
