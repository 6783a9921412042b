package value

import "sync/atomic"

// List is Python's list: mutable, and shared by reference.
type List struct {
	Items []any

	deferred atomic.Uint32 // see HasDeferred
	large    largeRef
}

// NewList returns a list that owns items.
func NewList(items ...any) *List { return &List{Items: items} }

// Strings returns a list of the given strings.
func Strings(texts []string) *List {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return NewList(items...)
}

// Append adds items at the end.
func (l *List) Append(items ...any) { l.Replace(append(l.Items, items...)) }

// Replace gives the list other items. Its present ones may be shared, and must not be overwritten.
func (l *List) Replace(items []any) {
	l.Items = items
	l.deferred.Store(unscanned)
	l.large.Store(nil)
}
