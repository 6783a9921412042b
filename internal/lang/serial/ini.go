package serial

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
)

const defaultSection = "DEFAULT"

// dumpINI writes as Python's configparser does: the defaults first, and names in lower case.
func dumpINI(data any, _ *struct{}) (string, error) {
	sections, isDict := data.(*value.Dict)
	if !isDict {
		return "", errors.New("configparser can only serialize dictionaries, not " + value.TypeName(data))
	}
	ordered := value.NewDict(sections.Len())
	if sections.Has(defaultSection) {
		ordered.Set(defaultSection, nil)
	}
	ordered.Update(sections)
	var text strings.Builder
	for name, section := range ordered.All() {
		options, isDict := section.(*value.Dict)
		if !isDict {
			return "", fmt.Errorf("the section %s is a %s, and configparser needs a dict", value.Str(name), value.TypeName(section))
		}
		fmt.Fprintf(&text, "[%s]\n", value.Str(name))
		lowered := value.NewDict(options.Len())
		for key, v := range options.All() {
			lowered.Set(strings.ToLower(value.Str(key)), v)
		}
		for key, v := range lowered.Fields() {
			fmt.Fprintf(&text, "%s = %s\n", key, strings.ReplaceAll(value.Str(v), "\n", "\n\t"))
		}
		text.WriteString("\n")
	}
	return text.String(), nil
}

func loadINI(text string) (any, error) {
	sections := value.NewDict(0)
	var section *value.Dict
	key, keyIndent := "", 0
	for i, line := range strings.Split(text, "\n") {
		bare := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		separator := strings.IndexAny(bare, "=:")
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, section.Text(key)+"\n"+bare)
		case bare[0] == '[' && strings.Contains(bare, "]"):
			name := bare[1:strings.LastIndex(bare, "]")]
			section, key = sections.Dict(name).Clone(), ""
			sections.Set(name, section)
		case section == nil || separator <= 0:
			return nil, fmt.Errorf("line %d is neither a [section] nor an option in one", i+1)
		default:
			key, keyIndent = strings.ToLower(strings.TrimSpace(bare[:separator])), indent
			section.Set(key, strings.TrimSpace(bare[separator+1:]))
		}
	}
	return sections, nil
}
