package edit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// setting is an option and its values, as the module and section_has_values give them.
type setting struct {
	Option string   `arg:"option" doc:"The option. Without one, the section itself is managed."`
	Value  *string  `arg:"value" doc:"Its value."`
	Values []string `arg:"values" doc:"Its values, one to a line."`
}

func (s *setting) normalise() error {
	if s.Value != nil && s.Values != nil {
		return errors.New("parameters are mutually exclusive: value|values")
	}
	if s.Value != nil {
		s.Values = []string{*s.Value}
	}
	var unique []string
	for _, text := range s.Values {
		if !slices.Contains(unique, text) {
			unique = append(unique, text)
		}
	}
	s.Values = unique
	return nil
}

type iniArgs struct {
	Path    string `arg:"path,required,path" alias:"dest" doc:"The file to edit."`
	Section string `arg:"section" doc:"The section. Without one, the option comes before the first."`
	setting
	SectionHasValues []any  `arg:"section_has_values" doc:"Take the first section of that name which has these, each an option with value or values."`
	State            string `arg:"state" choices:"absent,present" default:"present" doc:"Whether it should be there."`
	Exclusive        bool   `arg:"exclusive" default:"true" doc:"Replace or remove the option's other values too."`
	AllowNoValue     bool   `arg:"allow_no_value" doc:"Allow an option without an equals sign."`
	ModifyInactive   bool   `arg:"modify_inactive_option" default:"true" doc:"Take over a line on which the option is commented out."`
	NoExtraSpaces    bool   `arg:"no_extra_spaces" doc:"Write no spaces around the equals sign."`
	IgnoreSpaces     bool   `arg:"ignore_spaces" doc:"Keep a line that differs only in those spaces."`
	Create           bool   `arg:"create" default:"true" doc:"Create the file if it is missing."`
	Follow           bool   `arg:"follow" doc:"Edit what a link leads to, rather than replacing the link."`
	Backup           bool   `arg:"backup" doc:"Keep a dated copy of the file before changing it."`
	fileargs.Attributes

	conditions []setting
}

type iniResult struct {
	module.Result
	*fileargs.Info
	Path       string      `json:"path"`
	BackupFile string      `json:"backup_file,omitempty"`
	Diff       module.Diff `json:"diff"`
}

func (a *iniArgs) check() error {
	if a.State == "present" && a.Option != "" && !a.AllowNoValue && a.Value == nil && len(a.Values) == 0 {
		return errors.New("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.")
	}
	for _, listed := range a.SectionHasValues {
		var condition setting
		fields, _ := listed.(*value.Dict)
		err := schema.Decode("section_has_values", fields, &condition)
		if err = errors.Join(err, condition.normalise()); err != nil {
			return err
		}
		if condition.Option == "" {
			return errors.New("missing required arguments: option found in section_has_values")
		}
		a.conditions = append(a.conditions, condition)
	}
	return a.normalise()
}

func runINI(ctx context.Context, call *module.Call, args *iniArgs) (*iniResult, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	before, exists, err := managed.ReadText(args.Path)
	if err != nil {
		return nil, err
	}
	if !exists && !args.Create {
		return nil, fmt.Errorf("Destination %s does not exist!", args.Path)
	}
	before = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(textfile.TrimBOM(before))
	lines := managed.Lines(before)
	if len(lines) == 0 {
		lines = []string{""} // Ansible begins a new file with an empty line
	}
	lines, msg := args.edit(lines)
	after, header := managed.JoinLines(lines), args.Path+" (content)"
	result := &iniResult{Path: args.Path, Diff: module.Diff{Before: "", After: "", BeforeHeader: header, AfterHeader: header}}
	if call.Diff {
		result.Diff.Before, result.Diff.After = before, after
	}
	result.Msg = msg
	result.Changed = msg != unchanged || before != "" && !strings.HasSuffix(before, "\n")
	settings := args.For(call)
	switch {
	case result.Changed && !call.Check:
		file := &managed.File{Path: args.Path, Follow: args.Follow, Content: strings.NewReader(after), Backup: args.Backup}
		_, err = managed.MakeFolders(filepath.Dir(args.Path))
		if err == nil {
			err = settings.Write(ctx, file)
		}
		result.BackupFile = file.BackupPath
	case !result.Changed && exists:
		var changes resource.Changes
		changes, err = settings.Apply(ctx, args.Path, args.Follow)
		result.Changed = len(changes) > 0
	}
	result.Info = fileargs.Describe(args.Path)
	return result, err
}
