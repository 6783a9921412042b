package filter

import (
	"iter"
	"slices"

	"example.com/drover/internal/lang/pyrandom"
	"example.com/drover/internal/lang/value"
)

// intSet copies the hash table of CPython's set, so that it iterates in the same order.
type intSet struct {
	slots []slot
	used  int // slots that hold a number
	fill  int // slots that hold one or once did
}

type slot struct {
	n     int64
	state slotState
}

type slotState uint8

const (
	empty slotState = iota
	occupied
	vacated
)

const (
	minSlots     = 8
	linearProbes = 9
)

func newIntSet(items []any) *intSet {
	s := &intSet{slots: make([]slot, minSlots)}
	for _, item := range items {
		s.add(item.(int64))
	}
	return s
}

// find returns the slot that holds n, or else the one where it would go.
func (s *intSet) find(n int64) *slot {
	var reusable *slot
	mask, perturb := uint64(len(s.slots)-1), uint64(pyrandom.HashInt(n))
	for i := perturb & mask; ; i = (i*5 + 1 + perturb) & mask {
		last := i
		if i+linearProbes <= mask {
			last += linearProbes
		}
		for j := i; j <= last; j++ {
			switch candidate := &s.slots[j]; {
			case candidate.state == vacated:
				reusable = candidate
			case candidate.state == empty && reusable != nil:
				return reusable
			case candidate.state == empty || candidate.n == n:
				return candidate
			}
		}
		perturb >>= 5
	}
}

func (s *intSet) has(n int64) bool { return s.find(n).state == occupied }

// insert is add without making room.
func (s *intSet) insert(n int64) {
	target := s.find(n)
	if target.state == empty {
		s.fill++
	}
	if target.state != occupied {
		s.used++
	}
	*target = slot{n, occupied}
}

func (s *intSet) crowded(extra int) bool { return (s.fill+extra)*5 >= (len(s.slots)-1)*3 }

func (s *intSet) add(n int64) {
	const large = 50000
	s.insert(n)
	switch {
	case !s.crowded(0):
	case s.used > large:
		s.resize(s.used * 2)
	default:
		s.resize(s.used * 4)
	}
}

func (s *intSet) remove(n int64) {
	if target := s.find(n); target.state == occupied {
		target.state = vacated
		s.used--
	}
}

func (s *intSet) resize(atLeast int) {
	size := minSlots
	for size <= atLeast {
		size *= 2
	}
	old := *s
	*s = intSet{slots: make([]slot, size)}
	for n := range old.all() {
		s.insert(n)
	}
}

func (s *intSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, slot := range s.slots {
			if slot.state == occupied && !yield(slot.n) {
				return
			}
		}
	}
}

func (s *intSet) list() *value.List {
	list := value.NewList()
	for n := range s.all() {
		list.Append(n)
	}
	return list
}

func (s *intSet) merge(other *intSet) *intSet {
	if other.used > 0 && s.crowded(other.used) {
		s.resize((s.used + other.used) * 2)
	}
	if s.fill == 0 && len(s.slots) == len(other.slots) {
		*s = intSet{slices.Clone(other.slots), other.used, other.fill}
		return s
	}
	for n := range other.all() {
		s.insert(n)
	}
	return s
}

func (s *intSet) clone() *intSet { return newIntSet(nil).merge(s) }

// where returns the members of s that are in other, or those that are not.
func (s *intSet) where(other *intSet, in bool) *intSet {
	result := newIntSet(nil)
	for n := range s.all() {
		if other.has(n) == in {
			result.add(n)
		}
	}
	return result
}

func intUnion(a, b *intSet) *intSet { return a.clone().merge(b) }

func intIntersection(a, b *intSet) *intSet {
	if b.used > a.used {
		a, b = b, a
	}
	return b.where(a, true)
}

func intDifference(a, b *intSet) *intSet {
	if a.used/4 <= b.used {
		return a.where(b, false)
	}
	result := a.clone()
	for n := range b.all() {
		result.remove(n)
	}
	return result
}

func intSymmetricDifference(a, b *intSet) *intSet {
	result := b.clone()
	for n := range a.all() {
		if result.has(n) {
			result.remove(n)
		} else {
			result.add(n)
		}
	}
	return result
}
