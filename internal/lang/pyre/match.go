package pyre

import (
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Match is one match of a pattern.
type Match struct {
	re    *Regexp
	text  string
	spans [][2]int // in bytes, by group number; -1 for a group that took no part
}

// Span returns where group n starts and ends, in bytes, or -1 and -1.
// Group 0 is the whole match.
func (m *Match) Span(n int) (start, end int) { return m.spans[n][0], m.spans[n][1] }

// Group returns the text of group n, and whether the group took part.
func (m *Match) Group(n int) (string, bool) {
	start, end := m.Span(n)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Text returns the text of group n, or "" if it took no part.
func (m *Match) Text(n int) string {
	text, _ := m.Group(n)
	return text
}

// subject is text as the engine wants it.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil if every rune is one byte
}

// escapedByteBase is where Python's "surrogateescape" puts bytes that are not UTF-8.
const escapedByteBase = 0xdc00

func decodeRune(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		r = escapedByteBase + rune(text[0])
	}
	return r, size
}

func newSubject(text string) subject {
	count := utf8.RuneCountInString(text)
	s := subject{text: text, runes: make([]rune, count)}
	if count != len(text) {
		s.offsets = make([]int, count+1)
	}
	for i, offset := 0, 0; i < count; i++ {
		r, size := decodeRune(text[offset:])
		s.runes[i] = r
		offset += size
		if s.offsets != nil {
			s.offsets[i+1] = offset
		}
	}
	return s
}

func (s subject) offset(runeIndex int) int {
	if s.offsets == nil {
		return runeIndex
	}
	return s.offsets[runeIndex]
}

// find returns the first match from a rune index on, and the index of its end.
func (re *Regexp) find(how mode, s subject, from int) (m *Match, end int, err error) {
	program, err := re.programs[how]()
	if err != nil {
		return nil, 0, err
	}
	err = program.FindRunesMatches(s.runes, from, func(view regexp2.MatchView) bool {
		m = &Match{re: re, text: s.text, spans: make([][2]int, len(re.names))}
		for n := range m.spans {
			m.spans[n] = [2]int{-1, -1}
			if index, length, ok := view.GroupRange(n); ok {
				m.spans[n] = [2]int{s.offset(index), s.offset(index + length)}
			}
		}
		index, length, _ := view.GroupRange(0)
		end = index + length
		return false
	})
	return m, end, re.explain(err)
}

func (re *Regexp) first(how mode, text string) (*Match, error) {
	m, _, err := re.find(how, newSubject(text), 0)
	return m, err
}

// Search returns the first match in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.first(anywhere, text) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(atStart, text) }

// FullMatch returns the match that covers all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(whole, text) }

// Each is re.finditer. It stops at visit's first error.
func (re *Regexp) Each(text string, visit func(*Match) error) error { return re.each(text, 0, visit) }

// each visits up to limit matches, or all if limit is 0. As in Python, an empty
// match may be followed by a longer one at the same place.
func (re *Regexp) each(text string, limit int, visit func(*Match) error) error {
	s := newSubject(text)
	for how, from, count := anywhere, 0, 0; limit == 0 || count < limit; count++ {
		m, end, err := re.find(how, s, from)
		if m == nil || err != nil {
			return err
		}
		if err := visit(m); err != nil {
			return err
		}
		how, from = anywhere, end
		if m.Text(0) == "" {
			how = advancing
		}
	}
	return nil
}

// Split is re.split: it cuts text at up to limit matches, or at all if limit is
// 0, and keeps their groups. A group that took no part gives "".
func (re *Regexp) Split(text string, limit int) ([]string, error) {
	var parts []string
	done := 0
	err := re.each(text, limit, func(m *Match) error {
		start, end := m.Span(0)
		parts = append(parts, text[done:start])
		done = end
		for n := range re.Groups() {
			parts = append(parts, m.Text(n+1))
		}
		return nil
	})
	return append(parts, text[done:]), err
}
