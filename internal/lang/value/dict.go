package value

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"
)

// indexThreshold is the size up to which a scan beats a hash table.
const indexThreshold = 8

// Dict is Python's dict: it keeps its keys in the order they were first set.
// One that was read from a file also remembers where each key stood.
// A nil *Dict reads as an empty one.
type Dict struct {
	entries  []entry
	index    map[any]int // by HashKey; nil up to indexThreshold, and if isShared
	file     string
	deferred atomic.Uint32 // see HasDeferred
	ordered  bool          // see MarkOrdered
	large    largeRef
}

type entry struct {
	key, value any
	line       int
}

// NewDict returns an empty dict with room for size entries.
func NewDict(size int) *Dict { return &Dict{entries: make([]entry, 0, size)} }

// DictOf builds a dict from alternating keys and Go values, converted by From.
func DictOf(pairs ...any) *Dict {
	d := NewDict(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		d.Set(From(pairs[i]), From(pairs[i+1]))
	}
	return d
}

// Len returns the number of entries.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries)
}

func (d *Dict) find(key any) int {
	if d == nil {
		return -1
	}
	if d.isShared() {
		return d.large.get().array.find(key, len(d.entries))
	}
	if d.index != nil {
		if hash, ok := HashKey(key); ok {
			if i, ok := d.index[hash]; ok {
				return i
			}
		}
		return -1
	}
	if name, ok := key.(string); ok {
		return d.scan(name)
	}
	return slices.IndexFunc(d.entries, func(e entry) bool { return Equal(e.key, key) })
}

func (d *Dict) scan(name string) int {
	for i := range d.entries {
		if key, ok := d.entries[i].key.(string); ok && key == name {
			return i
		}
	}
	return -1
}

// findName is find without the allocation of boxing name.
func (d *Dict) findName(name string) int {
	switch {
	case d == nil:
		return -1
	case d.isShared():
		return d.find(name)
	case d.index == nil:
		return d.scan(name)
	}
	if i, ok := d.index[name]; ok {
		return i
	}
	return -1
}

// Lookup returns the value for a key of any type.
func (d *Dict) Lookup(key any) (any, bool) {
	if i := d.find(key); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

// Field returns the value for a string key.
func (d *Dict) Field(name string) (any, bool) {
	if i := d.findName(name); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

// Get returns the value for name, or nil.
func (d *Dict) Get(name string) any {
	v, _ := d.Field(name)
	return v
}

// Has reports whether name is a key.
func (d *Dict) Has(name string) bool { return d.findName(name) >= 0 }

// Text returns the value for name if it is a string, else "".
func (d *Dict) Text(name string) string {
	text, _ := d.Get(name).(string)
	return text
}

// Dict returns the value for name if it is a dict, else nil.
func (d *Dict) Dict(name string) *Dict {
	inner, _ := d.Get(name).(*Dict)
	return inner
}

// Set stores v, which must be a value (see From), under a hashable key.
func (d *Dict) Set(key, v any) { d.set(key, v, 0) }

// SetAt is Set for an entry read from a file. A dict's entries share one file.
func (d *Dict) SetAt(key, v any, at Position) {
	d.file = at.File
	d.set(key, v, at.Line)
}

func (d *Dict) set(key, v any, line int) {
	d.willChange()
	if i := d.find(key); i >= 0 {
		d.entries[i].value, d.entries[i].line = v, line
		return
	}
	d.entries = append(d.entries, entry{key, v, line})
	switch {
	case d.index != nil:
		d.indexFrom(len(d.entries) - 1)
	case len(d.entries) > indexThreshold:
		d.index = make(map[any]int, cap(d.entries))
		d.indexFrom(0)
	}
}

func (d *Dict) indexFrom(start int) {
	for i := start; i < len(d.entries); i++ {
		hash, _ := HashKey(d.entries[i].key)
		d.index[hash] = i
	}
}

// Delete removes key and returns the value it had.
func (d *Dict) Delete(key any) (any, bool) {
	i := d.find(key)
	if i < 0 {
		return nil, false
	}
	d.willChange()
	removed := d.entries[i].value
	d.entries = slices.Delete(d.entries, i, i+1)
	if d.index != nil {
		hash, _ := HashKey(key)
		delete(d.index, hash)
		d.indexFrom(i)
	}
	return removed, true
}

// Update sets every entry of other.
func (d *Dict) Update(other *Dict) {
	for key, v := range other.All() {
		d.Set(key, v)
	}
}

// All yields the entries in order.
func (d *Dict) All() iter.Seq2[any, any] { return d.After(0) }

// After yields the entries in order, without the first count.
func (d *Dict) After(count int) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := count; i < d.Len(); i++ {
			if !yield(d.entries[i].key, d.entries[i].value) {
				return
			}
		}
	}
}

// Fields yields the entries in order, with each key as text.
func (d *Dict) Fields() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for key, v := range d.All() {
			if !yield(Str(key), v) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (d *Dict) Keys() []any {
	keys := make([]any, 0, d.Len())
	for key := range d.All() {
		keys = append(keys, key)
	}
	return keys
}

// Values returns the values in order.
func (d *Dict) Values() []any {
	values := make([]any, 0, d.Len())
	for _, v := range d.All() {
		values = append(values, v)
	}
	return values
}

// Clone returns a shallow copy.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return NewDict(0)
	}
	clone := &Dict{entries: slices.Clone(d.entries), index: maps.Clone(d.index), file: d.file, ordered: d.ordered}
	if d.isShared() {
		clone.index = make(map[any]int, len(d.entries))
		clone.indexFrom(0)
	}
	return clone
}

// Position returns where the dict's first key stood, if it came from a file.
func (d *Dict) Position() Position {
	if d.Len() == 0 {
		return Position{}
	}
	return Position{d.file, d.entries[0].line}
}

// PositionOf returns where name stood, or failing that the dict's position.
func (d *Dict) PositionOf(name string) Position {
	if i := d.findName(name); i >= 0 && d.entries[i].line > 0 {
		return Position{d.file, d.entries[i].line}
	}
	return d.Position()
}

// Merged returns high laid over low as hash_behaviour=merge lays it: dicts are
// merged at every depth, and anything else replaces. Neither is changed.
func Merged(low, high any) any {
	lowDict, lowOK := low.(*Dict)
	highDict, highOK := high.(*Dict)
	if !lowOK || !highOK {
		return high
	}
	merged := lowDict.Clone()
	for key, v := range highDict.All() {
		under, _ := merged.Lookup(key)
		merged.Set(key, Merged(under, v))
	}
	return merged
}
