package edit

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func iniFunctions() []*module.Module {
	reading := func(signature, summary string, answer func(*iniFile, *iniQuestionArgs) any) *module.Module {
		return module.Function(signature, summary, func(_ context.Context, _ *module.Call, a *iniQuestionArgs) (any, error) {
			file, err := readINI(a.Path, a.Separator)
			return answer(file, a), err
		})
	}
	return []*module.Module{
		reading("ini.get_option file_name section option separator", "Return an option of an INI file, or None.", func(f *iniFile, a *iniQuestionArgs) any {
			return f.values(a.Section).Get(a.Option)
		}),
		reading("ini.get_section file_name section separator", "Return a section's options.", func(f *iniFile, a *iniQuestionArgs) any {
			return f.values(a.Section)
		}),
		reading("ini.get_ini file_name separator", "Return a whole INI file as data.", func(f *iniFile, _ *iniQuestionArgs) any {
			all := f.values("")
			for _, entry := range f.entries {
				if entry.isHeading {
					all.Set(entry.section, f.values(entry.section))
				}
			}
			return all
		}),
	}
}

type iniQuestionArgs struct {
	Path      string `arg:"file_name,required" doc:"The file."`
	Section   string `arg:"section" doc:"The section; None for what comes before the first."`
	Option    string `arg:"option" doc:"The option."`
	Separator string `arg:"separator" default:"=" doc:"What is between an option and its value."`
}

// iniFile is an INI file as Salt reads one. A line that no edit concerns stays as it is.
type iniFile struct {
	entries   []iniEntry
	separator string
	// mark and lineEnd are the file's own byte order mark and line end.
	mark, lineEnd string
}

// iniEntry is a heading, an option with the indented lines that continue it, or any other line.
type iniEntry struct {
	section, option, value string
	isHeading              bool
	// disabled is the option that a comment would set.
	disabled string
	lines    []string
}

func readINI(path, separator string) (*iniFile, error) {
	text, _, err := managed.ReadText(path)
	return parseINI(text, separator), err
}

func parseINI(text, separator string) *iniFile {
	bare := textfile.TrimBOM(text)
	f := &iniFile{separator: strings.TrimSpace(separator), mark: text[:len(text)-len(bare)], lineEnd: "\n"}
	if strings.Contains(text, "\r\n") {
		f.lineEnd = "\r\n"
	}
	section := ""
	for _, line := range managed.Lines(bare) {
		trimmed := strings.TrimSpace(line)
		entry := iniEntry{lines: []string{line}}
		last := len(f.entries) - 1
		switch {
		case trimmed == "":
		case isComment(trimmed):
			entry.disabled, _ = f.split(strings.TrimSpace(trimmed[1:]))
		case last >= 0 && f.entries[last].option != "" && len(entry.indent()) > len(f.entries[last].indent()):
			f.entries[last].lines = append(f.entries[last].lines, line)
			f.entries[last].value += "\n" + line
			continue
		case trimmed[0] == '[' && strings.Contains(trimmed, "]"):
			section = strings.TrimSpace(trimmed[1:strings.LastIndexByte(trimmed, ']')])
			entry.isHeading = true
		default:
			entry.option, entry.value = f.split(trimmed)
		}
		entry.section = section
		f.entries = append(f.entries, entry)
	}
	return f
}

// split returns no option for a line that sets none.
func (f *iniFile) split(line string) (option, text string) {
	at := strings.Index(line, f.separator)
	if f.separator == "" {
		at = strings.IndexAny(line, " \t")
	}
	if at < 0 {
		return "", ""
	}
	return strings.TrimSpace(line[:at]), strings.TrimSpace(line[at+len(f.separator):])
}

func (f *iniFile) String() string {
	var text strings.Builder
	text.WriteString(f.mark)
	for _, entry := range f.entries {
		text.WriteString(strings.Join(entry.lines, f.lineEnd) + f.lineEnd)
	}
	return text.String()
}

func (f *iniFile) values(section string) *value.Dict {
	values := value.NewDict(0)
	for _, entry := range f.entries {
		if entry.section == section && entry.option != "" {
			values.Set(entry.option, entry.value)
		}
	}
	return values
}

func (f *iniFile) hasSection(section string) bool {
	return section == "" || slices.ContainsFunc(f.entries, func(entry iniEntry) bool { return entry.section == section })
}

func (entry iniEntry) indent() string {
	line := entry.lines[0]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (entry iniEntry) isBlank() bool { return strings.TrimSpace(entry.lines[0]) == "" }

func (f *iniFile) addSection(section string) {
	if count := len(f.entries); count > 0 && !f.entries[count-1].isBlank() {
		f.entries = append(f.entries, iniEntry{section: f.entries[count-1].section, lines: []string{""}})
	}
	f.entries = append(f.entries, iniEntry{section: section, isHeading: true, lines: []string{"[" + section + "]"}})
}

// set replaces an option, or else a comment that would set it, or else adds it to its section, which must exist.
func (f *iniFile) set(section, option, text string) {
	line := strings.TrimRight(option+strings.TrimRight(" "+f.separator, " ")+" "+text, " ")
	// It is indented as its neighbour is, since a line that is indented further than an option continues that option.
	like := func(neighbour iniEntry) iniEntry {
		return iniEntry{section: section, option: option, value: text, lines: strings.Split(neighbour.indent()+line, "\n")}
	}
	found, disabled, end := false, -1, 0
	flush := iniEntry{lines: []string{""}}
	last := flush
	for i, entry := range f.entries {
		if entry.section != section || entry.isBlank() {
			continue
		}
		end, last = i+1, flush
		if entry.option != "" {
			last = entry
		}
		isBeforeIndent := i+1 < len(f.entries) && f.entries[i+1].indent() != ""
		if entry.option == option {
			f.entries[i], found = like(entry), true
		} else if entry.disabled == option && disabled < 0 && !isBeforeIndent {
			disabled = i
		}
	}
	switch {
	case found:
	case disabled >= 0:
		f.entries[disabled] = like(flush)
	default:
		f.entries = slices.Insert(f.entries, end, like(last))
	}
}

// remove takes out an option, or without one the whole section.
func (f *iniFile) remove(section, option string) {
	f.entries = slices.DeleteFunc(f.entries, func(entry iniEntry) bool {
		return entry.section == section && (option == "" || entry.option == option)
	})
}
