package rpm

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Repository is a section of a .repo file.
type Repository struct {
	Section
	Path string
}

// Setting is a line of a section. One with no value is to be removed.
type Setting struct{ Key, Value string }

// ReadRepositories returns those in a folder's .repo files.
func ReadRepositories(folder string) (repositories []Repository, err error) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.repo"))
	for _, path := range paths {
		text, _, err := managed.ReadText(path)
		if err != nil {
			return nil, err
		}
		for _, section := range ParseSections(text)[1:] {
			repositories = append(repositories, Repository{section, path})
		}
	}
	return repositories, nil
}

// Save puts the repository in its file, unless this is a dry run. With no text, it is removed, and so is a file that has no other.
func (r Repository) Save(ctx context.Context, h resource.Host) error {
	text, _, err := managed.ReadText(r.Path)
	if err != nil || h.Check {
		return err
	}
	sections := ParseSections(text)
	i := slices.IndexFunc(sections, func(s Section) bool { return s.ID == r.ID })
	switch {
	case i >= 0 && r.Text == "" && len(sections) == 2:
		return managed.Remove(r.Path)
	case i >= 0:
		sections[i] = r.Section
	default:
		sections = append(sections, r.Section)
	}
	var lines []string
	for _, section := range sections {
		lines = append(lines, managed.Lines(section.Text)...)
	}
	_, err = managed.EnsureText(ctx, h, r.Path, managed.JoinLines(lines), managed.Attributes{})
	return err
}

// With returns the section with a setting changed, added or removed. Its other lines stay as they are.
func (s Section) With(setting Setting) Section {
	lines := managed.Lines(s.Text)
	start := slices.IndexFunc(lines, func(line string) bool {
		key, _, isSetting := strings.Cut(line, "=")
		return isSetting && strings.EqualFold(strings.TrimRight(key, " \t"), setting.Key)
	})
	end := start + 1
	for start >= 0 && end < len(lines) && strings.IndexAny(lines[end], " \t") == 0 {
		end++
	}
	if start < 0 { // after the last setting
		start = len(lines)
		for start > 1 && isRemark(lines[start-1]) {
			start--
		}
		end = start
	}
	var written []string
	if setting.Value != "" {
		written = []string{setting.Key + "=" + strings.ReplaceAll(setting.Value, "\n", "\n ")}
	}
	s.Text = managed.JoinLines(slices.Replace(lines, start, end, written...))
	return s
}

func isRemark(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' }

// Comments returns the text of the section's comments.
func (s Section) Comments() (comments []string) {
	for _, line := range managed.Lines(s.Text) {
		if comment, found := strings.CutPrefix(line, "#"); found {
			comments = append(comments, strings.TrimSpace(comment))
		}
	}
	return comments
}

// WithComments returns the section with these comments at its end, and no others.
func (s Section) WithComments(comments []string) Section {
	lines := slices.DeleteFunc(managed.Lines(s.Text), isRemark)
	for _, comment := range comments {
		lines = append(lines, "# "+comment)
	}
	s.Text = managed.JoinLines(append(lines, ""))
	return s
}
