package value

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Playbooks build a list or dict in a loop, by making a new one with one more
// entry each time. Two things keep that linear: the new container shares its
// predecessor's array, and it remembers how much of itself has been checked.

// largeSize is the length from which a container does either.
const largeSize = 64

// large is what a large container remembers. It never changes.
type large struct {
	checked Checked
	array   *sharedArray // nil if the container owns its entries
}

// Checked says that the first Count entries of a container are plain data,
// with nothing deferred or undefined at any depth, and that they take Size bytes.
type Checked struct{ Count, Size int }

// sharedArray backs several containers, each a prefix of the next. Only the longest may append to it.
type sharedArray struct {
	mu      sync.RWMutex
	items   []any
	entries []entry
	index   map[any]int
	// seen has the first items, as far as Distinct has found them to differ.
	seen        Set
	ignoresCase bool
}

type largeRef struct{ atomic.Pointer[large] }

func (r *largeRef) get() large {
	if known := r.Load(); known != nil {
		return *known
	}
	return large{}
}

func largeOf(v any) (ref *largeRef, length int) {
	switch v := v.(type) {
	case *List:
		return &v.large, len(v.Items)
	case *Dict:
		if v != nil {
			return &v.large, len(v.entries)
		}
	}
	return nil, 0
}

// CheckedOf returns how much of a list or dict need not be checked again.
func CheckedOf(v any) Checked {
	if ref, length := largeOf(v); length >= largeSize {
		return ref.get().checked
	}
	return Checked{}
}

// MarkChecked notes that all of a list or dict is plain data. Nothing within it may change afterwards.
func MarkChecked(v any, size int) {
	if ref, length := largeOf(v); length >= largeSize && ref.get().checked.Count != length {
		ref.Store(&large{Checked{length, size}, ref.get().array})
	}
}

// Plus returns a new list with more items at the end.
func (l *List) Plus(more []any) *List {
	if len(l.Items) < largeSize {
		return NewList(slices.Concat(l.Items, more)...)
	}
	known := l.large.get()
	items, grown := known.array.growItems(len(l.Items), more)
	if !grown {
		known.array = &sharedArray{items: slices.Clip(l.Items)}
		items, _ = known.array.growItems(len(l.Items), more)
	}
	sum := NewList(items...)
	sum.large.Store(&known)
	return sum
}

func (a *sharedArray) growItems(length int, more []any) (items []any, grown bool) {
	if a == nil {
		return nil, false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.items) != length {
		return nil, false
	}
	a.items = append(a.items, more...)
	return slices.Clip(a.items), true
}

// Plus returns a new dict with the entries of more, which replace any with the same keys.
func (d *Dict) Plus(more *Dict) *Dict {
	if d.Len() < largeSize || more == nil || slices.ContainsFunc(more.entries, func(e entry) bool { return d.find(e.key) >= 0 }) {
		sum := d.Clone()
		sum.Update(more)
		return sum
	}
	known := d.large.get()
	entries, grown := known.array.growEntries(d.Len(), more)
	if !grown {
		own := d.Clone()
		known.array = &sharedArray{entries: own.entries, index: own.index}
		entries, _ = known.array.growEntries(d.Len(), more)
	}
	sum := &Dict{entries: entries, file: d.file}
	sum.large.Store(&known)
	return sum
}

func (a *sharedArray) growEntries(length int, more *Dict) (entries []entry, grown bool) {
	if a == nil {
		return nil, false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.entries) != length {
		return nil, false
	}
	for key, v := range more.All() {
		hash, _ := HashKey(key)
		a.index[hash] = len(a.entries)
		a.entries = append(a.entries, entry{key: key, value: v})
	}
	return slices.Clip(a.entries), true
}

// find returns the place of a key among the first length entries, or -1.
func (a *sharedArray) find(key any, length int) int {
	hash, ok := HashKey(key)
	if !ok {
		return -1
	}
	a.mu.RLock()
	defer a.mu.RUnlock()
	if i, found := a.index[hash]; found && i < length {
		return i
	}
	return -1
}

// isShared reports whether the dict's index is that of a sharedArray.
func (d *Dict) isShared() bool { return d.index == nil && len(d.entries) > indexThreshold }

// willChange must precede any change. It copies shared entries, and clears what is cached about them.
func (d *Dict) willChange() {
	d.deferred.Store(unscanned)
	if d.large.Load() == nil {
		return
	}
	if d.isShared() {
		own := d.Clone()
		d.entries, d.index = own.entries, own.index
	}
	d.large.Store(nil)
}
