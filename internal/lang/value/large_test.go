package value

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Containers that share an array are grown, branched and changed at random. Each must read as a plain copy does.
func TestSharedContainersActAsCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	type pair struct {
		list       *List
		items      []any
		dict, copy *Dict
	}
	pairs := []*pair{{NewList(), nil, NewDict(0), NewDict(0)}}
	for step := range int64(1500) {
		p := pairs[len(pairs)-1]
		if random.IntN(20) == 0 {
			p = pairs[max(len(pairs)-1-random.IntN(4), 0)]
		}
		key := Str(step - random.Int64N(2)*random.Int64N(2)*random.Int64N(2))
		switch random.IntN(20) {
		case 0:
			p.list.Append(step)
			p.items = append(p.items, step)
			p.dict.Set(key, step)
			p.copy.Set(key, step)
		case 1:
			p.dict.Delete(Str(step - 5))
			p.copy.Delete(Str(step - 5))
		default:
			next := &pair{p.list.Plus([]any{step}), append(slices.Clone(p.items), step), p.dict.Plus(DictOf(key, step)), p.copy.Clone()}
			next.copy.Set(key, step)
			pairs = append(pairs, next)
		}
	}
	shared := 0
	for i, p := range pairs {
		later := Str(int64(i + 200))
		if !slices.Equal(p.list.Items, p.items) || !slices.Equal(p.dict.Keys(), p.copy.Keys()) || !Equal(p.copy, p.dict) || p.dict.Has(later) != p.copy.Has(later) {
			t.Fatalf("pair %d differs", i)
		}
		if p.dict.isShared() {
			shared++
		}
	}
	if shared < len(pairs)/2 {
		t.Errorf("only %d of %d dicts share their entries", shared, len(pairs))
	}
}

func TestAChangedContainerIsCheckedAgain(t *testing.T) {
	list, dict := NewList(), NewDict(0)
	for i := range int64(largeSize) {
		list.Append(i)
		dict.Set(i, i)
	}
	MarkChecked(list, 1)
	MarkChecked(dict, 1)
	template := &Template{Text: "{{ x }}"}
	if HasDeferred(list) || !HasDeferred(list.Plus([]any{template})) || !HasDeferred(dict.Plus(DictOf("new", template))) {
		t.Error("what was added is not looked at")
	}
	list.Replace(append([]any{template}, list.Items...))
	dict.Set(int64(0), template)
	if !HasDeferred(list) || !HasDeferred(dict) {
		t.Error("what was changed is not looked at")
	}
}
