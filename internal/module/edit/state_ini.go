package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// States returns Salt's ini states.
func States() []*module.Module {
	return []*module.Module{
		iniState("ini.options_present", "Set options in an INI file.", optionsPresent),
		iniState("ini.options_absent", "Remove options from an INI file.", optionsAbsent),
		iniState("ini.sections_present", "Add empty sections to an INI file.", sectionsPresent),
		iniState("ini.sections_absent", "Remove sections from an INI file.", sectionsAbsent),
	}
}

type iniStateArgs struct {
	Path      string `arg:"name,required" doc:"The file."`
	Sections  any    `arg:"sections" doc:"Options by section, or for the sections_ states a list of names. A plain value is an option before the first section."`
	Separator string `arg:"separator" default:"=" doc:"What is between an option and its value."`
	Strict    bool   `arg:"strict" doc:"In options_present, remove the other options of the sections that are named."`
}

// sectionNames takes a list, or the keys of a dict.
func (a *iniStateArgs) sectionNames() []string { return namesIn(a.Sections) }

func namesIn(given any) (names []string) {
	if given == nil {
		return nil
	}
	items := value.AsList(given)
	if byName, isDict := given.(*value.Dict); isDict {
		items = byName.Keys()
	}
	for _, item := range items {
		names = append(names, value.Str(item))
	}
	return names
}

func (a *iniStateArgs) bySection() (*value.Dict, error) {
	sections, isDict := a.Sections.(*value.Dict)
	if !isDict && a.Sections != nil {
		return nil, fmt.Errorf("sections must be a dict, and is %s", value.TypeName(a.Sections))
	}
	return sections, nil
}

func iniState(name, summary string, edit func(*iniFile, *iniStateArgs, *value.Dict) error) *module.Module {
	return module.State(name, summary, func(ctx context.Context, call *module.Call, a *iniStateArgs) (*module.StateResult, error) {
		file, err := readINI(a.Path, a.Separator)
		if err != nil {
			return nil, err
		}
		changes := value.NewDict(0)
		if err := edit(file, a, changes); err != nil {
			return nil, err
		}
		if changes.Len() == 0 {
			return module.Unchanged("No anomaly detected"), nil
		}
		if call.Check {
			return module.WouldChange("These would change: %s", strings.Join(namesIn(changes), ", ")), nil
		}
		if err := managed.WriteText(ctx, call.Host(), a.Path, file.String()); err != nil {
			return nil, err
		}
		return &module.StateResult{Changes: changes, Comment: "Changes take effect"}, nil
	})
}

func optionsPresent(file *iniFile, a *iniStateArgs, changes *value.Dict) error {
	sections, err := a.bySection()
	if err != nil {
		return err
	}
	top := value.NewDict(0)
	for name, v := range sections.All() {
		if _, isSection := v.(*value.Dict); !isSection {
			top.Set(name, v)
		}
	}
	changes.Update(setOptions(file, "", top, a.Strict))
	for name, v := range sections.All() {
		options, isSection := v.(*value.Dict)
		switch section := value.Str(name); {
		case !isSection:
		case !file.hasSection(section):
			file.addSection(section)
			setOptions(file, section, options, false)
			changes.Set(section, value.DictOf("before", nil, "after", file.values(section)))
		default:
			if edits := setOptions(file, section, options, a.Strict); edits.Len() > 0 {
				changes.Set(section, edits)
			}
		}
	}
	return nil
}

func setOptions(file *iniFile, section string, options *value.Dict, strict bool) *value.Dict {
	old, edits, named := file.values(section), value.NewDict(0), namesIn(options)
	for option, text := range old.Fields() {
		if strict && !slices.Contains(named, option) {
			file.remove(section, option)
			edits.Set(option, value.DictOf("before", text, "after", nil))
		}
	}
	for name, v := range options.All() {
		option, text := value.Str(name), strings.TrimSpace(value.Str(v))
		if old.Get(option) != text {
			file.set(section, option, text)
			edits.Set(option, value.DictOf("before", old.Get(option), "after", text))
		}
	}
	return edits
}

func optionsAbsent(file *iniFile, a *iniStateArgs, changes *value.Dict) error {
	sections, err := a.bySection()
	for name, options := range sections.All() {
		section := value.Str(name)
		if top := file.values(""); top.Has(section) && !file.hasSection(section) {
			file.remove("", section)
			changes.Set(section, top.Get(section))
		}
		old := file.values(section)
		for _, option := range namesIn(options) {
			if old.Has(option) {
				file.remove(section, option)
				changes.Set(section, changes.Dict(section).Plus(value.DictOf(option, old.Get(option))))
			}
		}
	}
	return err
}

func sectionsPresent(file *iniFile, a *iniStateArgs, changes *value.Dict) error {
	for _, section := range a.sectionNames() {
		if !file.hasSection(section) {
			file.addSection(section)
			changes.Set(section, value.DictOf("before", nil, "after", value.NewDict(0)))
		}
	}
	return nil
}

func sectionsAbsent(file *iniFile, a *iniStateArgs, changes *value.Dict) error {
	for _, section := range a.sectionNames() {
		if section != "" && file.hasSection(section) {
			changes.Set(section, file.values(section))
			file.remove(section, "")
		}
	}
	return nil
}
