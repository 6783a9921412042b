package debian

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

const sourcesFolder = "/etc/apt/sources.list.d/"

// sourceLine is a line of a sources.list file.
type sourceLine struct {
	// source has single spaces; it is empty if the line is not one, enabled or not.
	source, comment string
	enabled         bool
	raw             string
}

func parseSourceLine(raw string) sourceLine {
	text, disabled := strings.CutPrefix(strings.TrimSpace(textfile.TrimBOM(raw)), "#")
	text, comment, _ := strings.Cut(text, "#")
	words := strings.Fields(text)
	if len(words) == 0 || words[0] != "deb" && words[0] != "deb-src" {
		return sourceLine{raw: raw}
	}
	return sourceLine{strings.Join(words, " "), strings.TrimSpace(comment), !disabled, raw}
}

func (l sourceLine) String() string {
	if l.source == "" {
		return l.raw
	}
	text := l.source
	if !l.enabled {
		text = "# " + text
	}
	if l.comment != "" {
		text += " # " + l.comment
	}
	return text
}

// sourceFile is a sources.list file that is being edited.
type sourceFile struct {
	path, original  string
	exists, changed bool
	lines           []sourceLine
}

func readSourceFile(path string) (*sourceFile, error) {
	content, err := os.ReadFile(path)
	if err != nil && !managed.IsMissing(err) {
		return nil, managed.Failure("read", path, err)
	}
	f := &sourceFile{path: path, original: string(content), exists: err == nil}
	for line := range strings.Lines(f.original) {
		f.lines = append(f.lines, parseSourceLine(strings.TrimRight(line, "\r\n")))
	}
	return f, nil
}

func readSourceFiles(h resource.Host) (files []*sourceFile, err error) {
	paths, _ := filepath.Glob(h.Root + sourcesFolder + "*.list")
	for _, path := range append([]string{h.Root + "/etc/apt/sources.list"}, paths...) {
		f, err := readSourceFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// enable reports whether the file has a source. If it has it only as a comment, it enables that.
func (f *sourceFile) enable(source string) bool {
	i := slices.IndexFunc(f.lines, func(l sourceLine) bool { return l.source == source })
	if i >= 0 {
		f.lines[i].enabled, f.changed = true, true
	}
	return i >= 0
}

func (f *sourceFile) has(source string) bool {
	return slices.ContainsFunc(f.lines, func(l sourceLine) bool { return l.enabled && l.source == source })
}

func (f *sourceFile) remove(source string) {
	f.changed = f.has(source)
	f.lines = slices.DeleteFunc(f.lines, func(l sourceLine) bool { return l.enabled && l.source == source })
}

func (f *sourceFile) text() string {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}

// write gives the file some text, or removes it if there is none. The mode is for a new file.
func (f *sourceFile) write(ctx context.Context, h resource.Host, text string, mode any) error {
	if text == "" {
		return managed.Remove(f.path)
	}
	if f.exists {
		mode = nil
	} else if _, err := managed.MakeFolders(filepath.Dir(f.path)); err != nil {
		return err
	}
	return managed.Attributes{Mode: mode}.For(h).Write(ctx, &managed.File{Path: f.path, Follow: true, Content: strings.NewReader(text)})
}

// suggestedName makes a file's name of a source's address, without its password.
func suggestedName(source string) string {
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
	return underscored(address)
}

func underscored(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) }), "_")
}

func isAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
