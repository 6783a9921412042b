// Package aptsource edits apt's one-line sources, and the keys that apt trusts.
package aptsource

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Folder holds the sources beside those of MainFile.
const Folder = "/etc/apt/sources.list.d/"

// MainFile is the first file of sources that apt reads.
const MainFile = "/etc/apt/sources.list"

// Line is a line of a sources.list file.
type Line struct {
	// Source is the source with its spaces normalised, also for one that is commented out. It is empty
	// for any other line.
	Source, Comment string
	Enabled         bool
	raw             string
}

// ParseLine reads any line.
func ParseLine(raw string) Line {
	text, disabled := strings.CutPrefix(strings.TrimSpace(textfile.TrimBOM(raw)), "#")
	text, comment, _ := strings.Cut(text, "#")
	words := strings.Fields(text)
	if len(words) == 0 || words[0] != "deb" && words[0] != "deb-src" {
		return Line{raw: raw}
	}
	return Line{strings.Join(words, " "), strings.TrimSpace(comment), !disabled, raw}
}

func (l Line) String() string {
	if l.Source == "" {
		return l.raw
	}
	text := l.Source
	if !l.Enabled {
		text = "# " + text
	}
	if l.Comment != "" {
		text += " # " + l.Comment
	}
	return text
}

// File is a sources.list file that is being edited.
type File struct {
	Path, Original string
	Changed        bool
	exists         bool
	Lines          []Line
}

// ReadFile reads a file, which need not exist.
func ReadFile(path string) (*File, error) {
	content, err := os.ReadFile(path)
	if err != nil && !managed.IsMissing(err) {
		return nil, managed.Failure("read", path, err)
	}
	f := &File{Path: path, Original: string(content), exists: err == nil}
	for line := range strings.Lines(f.Original) {
		f.Lines = append(f.Lines, ParseLine(strings.TrimRight(line, "\r\n")))
	}
	return f, nil
}

// ReadFiles reads MainFile, and then those in Folder.
func ReadFiles(h resource.Host) (files []*File, err error) {
	paths, _ := filepath.Glob(h.Root + Folder + "*.list")
	for _, path := range append([]string{h.Root + MainFile}, paths...) {
		f, err := ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// Enable uncomments a source if necessary, and reports whether the file has it.
func (f *File) Enable(source string) bool {
	i := slices.IndexFunc(f.Lines, func(l Line) bool { return l.Source == source })
	if i >= 0 {
		f.Lines[i].Enabled, f.Changed = true, true
	}
	return i >= 0
}

// Has reports whether the file has a source, and not as a comment.
func (f *File) Has(source string) bool {
	return slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Enabled && l.Source == source })
}

// Remove drops a source, but not where it is a comment.
func (f *File) Remove(source string) {
	f.Changed = f.Has(source)
	f.Lines = slices.DeleteFunc(f.Lines, func(l Line) bool { return l.Enabled && l.Source == source })
}

// Text is what the file should now hold.
func (f *File) Text() string {
	var text strings.Builder
	for _, line := range f.Lines {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}

// Write gives the file some text, or removes it if there is none. The mode is for a new file.
func (f *File) Write(ctx context.Context, h resource.Host, text string, mode any) error {
	if text == "" {
		return managed.Remove(f.Path)
	}
	if f.exists {
		mode = nil
	} else if _, err := managed.MakeFolders(filepath.Dir(f.Path)); err != nil {
		return err
	}
	return managed.Attributes{Mode: mode}.For(h).Write(ctx, &managed.File{Path: f.Path, Follow: true, Content: strings.NewReader(text)})
}

// SuggestedName makes a file's name of a source's address, without its password.
func SuggestedName(source string) string {
	_, address, _ := strings.Cut(source, " ")
	if strings.HasPrefix(address, "[") {
		_, address, _ = strings.Cut(address, "]")
	}
	address, _, _ = strings.Cut(strings.TrimSpace(address), " ")
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if _, rest, ok := strings.Cut(address, "@"); ok {
		address = rest
	}
	return Underscored(address)
}

// Underscored joins the letters and digits of a text with underscores.
func Underscored(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !IsAlphanumeric(r) }), "_")
}

// IsAlphanumeric is true of the letters and digits of ASCII.
func IsAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
