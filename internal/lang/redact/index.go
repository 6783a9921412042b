package redact

import (
	"hash/maphash"
	"slices"
)

// edgeLength is how much of each end of a long secret is compared before all of it is.
const edgeLength = 16

// matchRule says where in a text a secret is matched. Zero means not a secret.
type matchRule uint8

const (
	// wholeNumber matches only if no digit comes directly before or after.
	wholeNumber matchRule = iota + 1
	anywhere
)

// index finds secrets in a text, at a cost that does not grow with their
// number. It keeps their hashes, so a secret takes the same room whatever its length.
type index struct {
	seed   maphash.Seed
	starts [256]bool
	// lengths has, for each beginning, the lengths of the secrets that have it, sorted.
	lengths map[[MinLength]byte][]int
	edges   map[uint64]struct{}
	rules   map[uint64]matchRule
}

// span is the bytes from start up to end.
type span struct{ start, end int }

// add reports whether it changed anything.
func (x *index) add(secret string, where matchRule) bool {
	if x.rules == nil {
		x.seed = maphash.MakeSeed()
		x.lengths = map[[MinLength]byte][]int{}
		x.edges = map[uint64]struct{}{}
		x.rules = map[uint64]matchRule{}
	}
	hash := maphash.String(x.seed, secret)
	if x.rules[hash] >= where {
		return false
	}
	x.rules[hash] = where
	x.starts[secret[0]] = true
	if len(secret) > 2*edgeLength {
		x.edges[x.hashEdges(secret)] = struct{}{}
	}
	lengths := x.lengths[prefix(secret)]
	if i, found := slices.BinarySearch(lengths, len(secret)); !found {
		x.lengths[prefix(secret)] = slices.Insert(lengths, i, len(secret))
	}
	return true
}

func prefix(text string) (p [MinLength]byte) {
	copy(p[:], text)
	return p
}

func (x *index) hashEdges(text string) uint64 {
	type edges struct {
		first, last string
		length      int
	}
	return maphash.Comparable(x.seed, edges{text[:edgeLength], text[len(text)-edgeLength:], len(text)})
}

// find returns where text has secrets, in order. Those that overlap are joined.
func (x *index) find(text string) []span {
	var found []span
	done := 0
	for start := 0; start+MinLength <= len(text); start++ {
		if !x.starts[text[start]] {
			continue
		}
		for _, length := range x.lengths[prefix(text[start:])] {
			end := start + length
			if end > len(text) {
				break
			}
			if end <= done || !x.isSecret(text, span{start, end}) {
				continue
			}
			if start >= done {
				found = append(found, span{start: start})
			}
			found[len(found)-1].end = end
			done = end
		}
	}
	return found
}

func (x *index) isSecret(text string, at span) bool {
	candidate := text[at.start:at.end]
	if len(candidate) > 2*edgeLength {
		if _, found := x.edges[x.hashEdges(candidate)]; !found {
			return false
		}
	}
	where := x.rules[maphash.String(x.seed, candidate)]
	if where == wholeNumber {
		return !isDigitAt(text, at.start-1) && !isDigitAt(text, at.end)
	}
	return where == anywhere
}

func isDigitAt(text string, i int) bool {
	return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9'
}

// between returns what text has before, between and after the spans.
func between(text string, spans []span) []string {
	parts := make([]string, 0, len(spans)+1)
	done := 0
	for _, at := range spans {
		parts = append(parts, text[done:at.start])
		done = at.end
	}
	return append(parts, text[done:])
}
