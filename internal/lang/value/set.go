package value

import (
	"hash/maphash"
	"slices"
	"strings"
)

// Set holds values of any type, lists and dicts too, without comparing each with every other.
// Its zero value is empty. What it holds must not change.
type Set struct {
	items []any
	// places maps a hash to an item's index. On a collision, the next free hash is used.
	places map[uint64]int
}

// NewSet returns a set of items.
func NewSet(items []any) *Set {
	s := &Set{places: make(map[uint64]int, len(items))}
	for _, item := range items {
		s.Add(item)
	}
	return s
}

// find returns the order in which v was added, or -1 and the hash under which it would go.
func (s *Set) find(v any) (place int, hash uint64) {
	for hash = hashOf(v, 0); ; hash++ {
		place, taken := s.places[hash]
		if !taken {
			return -1, hash
		}
		if Equal(s.items[place], v) {
			return place, hash
		}
	}
}

// Has reports whether the set holds a value equal to v.
func (s *Set) Has(v any) bool {
	place, _ := s.find(v)
	return place >= 0
}

// Add reports whether v is new.
func (s *Set) Add(v any) bool {
	place, hash := s.find(v)
	if place >= 0 {
		return false
	}
	if s.places == nil {
		s.places = map[uint64]int{}
	}
	s.places[hash] = len(s.items)
	s.items = append(s.items, v)
	return true
}

var hashSeed = maphash.MakeSeed()

// hashOf is the same for values that are Equal.
func hashOf(v any, depth int) (hash uint64) {
	if text, isText := v.(string); isText {
		return maphash.String(hashSeed, text)
	}
	if key, hashable := HashKey(v); hashable {
		return maphash.Comparable(hashSeed, key)
	}
	if depth > MaxDepth {
		return 0
	}
	items, _ := Items(v)
	for _, item := range items {
		hash = maphash.Comparable(hashSeed, [2]uint64{hash, hashOf(item, depth+1)})
	}
	d, _ := v.(*Dict)
	for key, item := range d.All() { // a sum, since their order does not count
		hash += maphash.Comparable(hashSeed, [2]uint64{hashOf(key, depth+1), hashOf(item, depth+1)})
	}
	return hash
}

// Distinct returns a new list with the first of each group of equal items.
// For a list that grows by Plus, it hashes only the items that are new.
func (l *List) Distinct(ignoreCase bool) *List {
	known := l.large.get()
	count, rest := known.array.distinct(l.Items, known.checked.Count, ignoreCase)
	if count+len(rest) == len(l.Items) {
		return l.Plus(nil)
	}
	return NewList(slices.Concat(l.Items[:count], rest)...)
}

// distinct returns how many items at the start are known to differ, and the later ones that are to be kept.
// Only the first checked items are sure not to change, so only they are remembered.
func (a *sharedArray) distinct(items []any, checked int, ignoreCase bool) (count int, rest []any) {
	if a == nil {
		a = new(sharedArray)
	}
	keyOf := func(item any) any {
		if text, isText := item.(string); isText && ignoreCase {
			return strings.ToLower(text)
		}
		return item
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ignoresCase != ignoreCase {
		a.seen, a.ignoresCase = Set{}, ignoreCase
	}
	count = min(len(a.seen.items), checked)
	for count < checked && a.seen.Add(keyOf(items[count])) {
		count++
	}
	var later Set
	for _, item := range items[count:] {
		key := keyOf(item)
		if place, _ := a.seen.find(key); (place < 0 || place >= count) && later.Add(key) {
			rest = append(rest, item)
		}
	}
	return count, rest
}
