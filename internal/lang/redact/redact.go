// Package redact keeps known secrets out of everything that is shown or stored.
package redact

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/lang/value"
)

const (
	// Mask stands where a secret was.
	Mask = "********"
	// MinLength is the length of the shortest secret that is tracked. Masking
	// shorter ones would garble the output and give them away by context.
	MinLength = 4
	// distinctLength is the length from which a value is unlikely to turn up by chance.
	distinctLength = 8
)

// Secrets is a set of texts to hide. It is safe for concurrent use. The zero
// value is empty, and a nil *Secrets tracks nothing.
type Secrets struct {
	mu    sync.RWMutex
	index index
	// count is the number of times that a secret has been added. Runs that have none take no lock.
	count atomic.Int64
	// lastLong is the last long list that was masked. Each item of an extended loop holds the same one.
	lastLong atomic.Pointer[maskedList]
}

type maskedList struct {
	plain, masked *value.List
	count         int64
}

// InUse reports whether there is any secret.
func (s *Secrets) InUse() bool { return s != nil && s.count.Load() > 0 }

// Add tracks text, each of its lines, and its spelling inside JSON or a
// Python string.
func (s *Secrets) Add(text string) {
	if s == nil || len(text) < MinLength {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addGiven(text)
	for line := range strings.Lines(text) {
		s.addGiven(line)
	}
}

func (s *Secrets) addGiven(text string) {
	s.addSpellings(strings.TrimSpace(text), anywhere)
}

// addPiece tracks one line that may be no more than a port or a year. A short
// number is not looked for inside longer ones.
func (s *Secrets) addPiece(text string) {
	text = strings.TrimSpace(text)
	where := anywhere
	if len(text) < distinctLength && isNumber(text) {
		where = wholeNumber
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addSpellings(text, where)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789.") == "" }

func (s *Secrets) addSpellings(text string, where matchRule) {
	if len(text) < MinLength || !s.index.add(text, where) {
		return
	}
	s.index.add(withoutQuotes(value.Repr(text)), where)
	for _, style := range []value.JSONStyle{{}, {ASCII: true}} {
		quoted, _ := style.Append(nil, text) // a string always encodes
		s.index.add(withoutQuotes(string(quoted)), where)
	}
	s.count.Add(1)
}

func withoutQuotes(text string) string { return text[1 : len(text)-1] }

func (s *Secrets) find(text string) []span {
	if len(text) < MinLength || !s.InUse() {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.find(text)
}

// Text returns text with every secret masked. Secrets that overlap become one
// mask, so that no end of either shows.
func (s *Secrets) Text(text string) string {
	secrets := s.find(text)
	if secrets == nil {
		return text
	}
	return strings.Join(between(text, secrets), Mask)
}

// Value returns v with every secret in it masked, in keys and numbers too. It
// does not change v.
func (s *Secrets) Value(v any) any {
	if !s.InUse() {
		return v
	}
	return s.mask(v, 0)
}

func (s *Secrets) mask(v any, depth int) any {
	if depth > value.MaxDepth {
		return Mask
	}
	switch v := v.(type) {
	case nil, bool, value.Mapping:
		return v
	case string:
		return s.Text(v)
	case value.Bytes:
		return value.Bytes(s.Text(string(v)))
	case *value.List:
		return s.maskList(v, depth)
	case value.Tuple:
		return value.Tuple(s.maskItems(v, depth))
	case *value.Dict:
		masked := value.NewDict(v.Len())
		for key, item := range v.All() {
			masked.Set(s.mask(key, depth+1), s.mask(item, depth+1))
		}
		return masked
	}
	text := value.Str(v)
	if masked := s.Text(text); masked != text {
		return masked
	}
	return v
}

func (s *Secrets) maskList(list *value.List, depth int) *value.List {
	const long = 64
	count := s.count.Load()
	if last := s.lastLong.Load(); last != nil && last.plain == list && last.count == count && len(last.masked.Items) == len(list.Items) {
		return last.masked
	}
	masked := value.NewList(s.maskItems(list.Items, depth)...)
	if len(list.Items) >= long {
		s.lastLong.Store(&maskedList{list, masked, count})
	}
	return masked
}

func (s *Secrets) maskItems(items []any, depth int) []any {
	masked := slices.Clone(items)
	for i, item := range masked {
		masked[i] = s.mask(item, depth+1)
	}
	return masked
}
