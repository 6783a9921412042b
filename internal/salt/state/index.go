package state

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
)

// group is the chunks that one reference means, in their order. All who have that reference share it, so
// the work is done once when many states require one large sls.
type group struct {
	members  []*chunk
	declared []*module.Declared
	// files are the file states among them, and for `file: ID` the other modules' states of that ID or name too.
	files []*module.Declared
}

func (g *group) add(c *chunk) {
	g.members = append(g.members, c)
	g.declared = append(g.declared, &c.Declared)
}

// index resolves references.
type index struct {
	chunks        []*chunk
	byName, bySLS textIndex
	resolved      map[reference]*group
}

func newIndex(chunks []*chunk) *index {
	x := &index{chunks: chunks, resolved: map[reference]*group{}}
	for i, c := range chunks {
		x.bySLS.add(c.SLS, i)
		x.byName.add(c.ID, i)
		x.byName.add(c.Name, i)
	}
	return x
}

func (x *index) resolve(r reference) *group {
	if found, known := x.resolved[r]; known {
		return found
	}
	texts, found := &x.byName, new(group)
	if r.kind == "sls" {
		texts = &x.bySLS
	}
	for _, i := range texts.find(r) {
		c := x.chunks[i]
		isMember := r.kind == "sls" || r.kind == "id" || r.kind == c.Module
		if isMember {
			found.add(c)
		}
		if isMember && c.Module == "file" || r.kind == "file" && (r.target == c.ID || r.target == c.Name) {
			found.files = append(found.files, &c.Declared)
		}
	}
	x.resolved[r] = found
	return found
}

// textIndex finds the places in a list that have some text. A glob is tried only on the texts that begin, or end, as it does.
type textIndex struct {
	places map[string][]int
	// forwards and backwards are the sorted texts, and the sorted texts reversed. The first glob makes them.
	forwards, backwards []string
}

func (t *textIndex) add(text string, place int) {
	if t.places == nil {
		t.places = map[string][]int{}
	}
	t.places[text] = append(t.places[text], place)
}

// find returns the places in order, each once.
func (t *textIndex) find(r reference) []int {
	places := slices.Clone(t.places[r.target])
	if sls.IsGlob(r.target) {
		for _, text := range t.candidates(r.target) {
			if r.matches(text) {
				places = append(places, t.places[text]...)
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (t *textIndex) candidates(glob string) []string {
	if t.forwards == nil {
		for text := range t.places {
			t.forwards, t.backwards = append(t.forwards, text), append(t.backwards, reversed(text))
		}
		slices.Sort(t.forwards)
		slices.Sort(t.backwards)
	}
	byStart := withPrefix(t.forwards, glob[:strings.IndexAny(glob, "*?[")])
	byEnd := withPrefix(t.backwards, reversed(glob[strings.LastIndexAny(glob, "*?[]")+1:]))
	if len(byStart) <= len(byEnd) {
		return byStart
	}
	texts := make([]string, len(byEnd))
	for i, text := range byEnd {
		texts[i] = reversed(text)
	}
	return texts
}

func withPrefix(sorted []string, prefix string) []string {
	start, _ := slices.BinarySearch(sorted, prefix)
	length, _ := slices.BinarySearchFunc(sorted[start:], prefix, func(text, prefix string) int {
		return cmp.Or(strings.Compare(text[:min(len(text), len(prefix))], prefix), -1)
	})
	return sorted[start : start+length]
}

func reversed(text string) string {
	octets := []byte(text)
	slices.Reverse(octets)
	return string(octets)
}
