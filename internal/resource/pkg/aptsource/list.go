package aptsource

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
)

// List is all of a host's one-line sources, as they are being edited.
type List struct {
	host  resource.Host
	files []*File
}

// Placed is an entry, with where it is.
type Placed struct {
	Entry
	File  *File
	index int
}

// Read returns a host's sources.
func Read(h resource.Host) (*List, error) {
	files, err := ReadFiles(h)
	return &List{h, files}, err
}

// All returns the entries, also those that are comments.
func (l *List) All() (all []Placed) {
	for _, f := range l.files {
		for i, line := range f.Lines {
			if e, isEntry := line.Entry(); isEntry {
				all = append(all, Placed{e, f, i})
			}
		}
	}
	return all
}

// Find returns the entry that best matches one of spellings, or nil. It prefers an enabled entry, and
// then an exact match.
func (l *List) Find(spellings ...Entry) (best *Placed) {
	bestRank := -1
	for _, p := range l.All() {
		rank := 0
		if p.Enabled {
			rank += 2
		}
		if slices.ContainsFunc(spellings, p.Equals) {
			rank++
		}
		if rank > bestRank && slices.ContainsFunc(spellings, p.Overlaps) {
			best, bestRank = &p, rank
		}
	}
	return best
}

// Put writes an entry in place of old, which may be nil. An empty path means old's file, or else
// MainFile. With alone, all other lines of the file are removed.
func (l *List) Put(e Entry, old *Placed, path string, alone bool) error {
	if path == "" && old != nil {
		path = old.File.Path
	}
	f, err := l.file(cmp.Or(path, l.host.Root+MainFile))
	if err != nil {
		return err
	}
	if old != nil && old.File != f {
		old.drop()
	}
	switch {
	case alone:
		f.Lines = []Line{e.Line()}
	case old != nil && old.File == f:
		f.Lines[old.index] = e.Line()
	default:
		f.Lines = append(f.Lines, e.Line())
	}
	f.Changed = true
	return nil
}

func (l *List) file(path string) (*File, error) {
	if i := slices.IndexFunc(l.files, func(f *File) bool { return f.Path == filepath.Clean(path) }); i >= 0 {
		return l.files[i], nil
	}
	f, err := ReadFile(path)
	if err == nil {
		l.files = append(l.files, f)
	}
	return f, err
}

func (p Placed) drop() {
	p.File.Lines = slices.Delete(p.File.Lines, p.index, p.index+1)
	p.File.Changed = true
}

// Remove removes an entry's components from every entry that overlaps it, and reports whether there
// was one. If e names architectures, entries for other architectures stay.
func (l *List) Remove(e Entry) (found bool) {
	for _, p := range slices.Backward(l.All()) {
		if !p.Overlaps(e) || e.Option("arch") != "" && p.Option("arch") != "" && e.Option("arch") != p.Option("arch") {
			continue
		}
		found = true
		p.Components = slices.DeleteFunc(p.Components, func(name string) bool { return slices.Contains(e.Components, name) })
		if len(p.Components) == 0 || len(e.Components) == 0 {
			p.drop()
			continue
		}
		p.File.Lines[p.index], p.File.Changed = p.Line(), true
	}
	return found
}

// Save writes the files that have changed, unless this is a dry run. One in Folder that is left with no source is removed.
func (l *List) Save(ctx context.Context) error {
	for _, f := range l.files {
		if !f.Changed || l.host.Check {
			continue
		}
		text := f.Text()
		if strings.HasPrefix(f.Path, l.host.Root+Folder) && !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Source != "" }) {
			text = ""
		}
		if err := f.Write(ctx, l.host, text, "0644"); err != nil {
			return err
		}
	}
	return nil
}
