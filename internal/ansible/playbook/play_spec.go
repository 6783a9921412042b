package playbook

import (
	"cmp"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
)

// playValidation returns the task that validate_argspec asks for, if any. The keyword names
// an entry of PLAYBOOK.meta.yml; true stands for the play's name.
func (l *Loader) playValidation(p *Play, keyword entry) ([]*Task, error) {
	name, err := l.specName(p, keyword)
	if name == "" || err != nil {
		return nil, err
	}
	book := p.Files[0]
	stem := strings.TrimSuffix(book, filepath.Ext(book)) + ".meta"
	path := firstExisting([]string{stem + ".yml", stem + ".yaml", stem + ".json"})
	if path == "" {
		return nil, keyword.errorf("there is no %s.yml: write the play's argument_specs there", stem)
	}
	meta, err := l.Files.LoadVars(path)
	if err != nil {
		return nil, err
	}
	specs := meta.Dict("argument_specs")
	if !specs.Has(name) {
		return nil, keyword.errorf("%s has no entry %s under argument_specs", path, value.Repr(name))
	}
	frame := p.Frame
	if len(frame.Tags) == 0 {
		frame.Tags = []any{"always"}
	}
	task, err := NewTask(frame, "ansible.builtin.validate_argument_spec", value.DictOf(
		"argument_spec", cmp.Or(specs.Dict(name).Dict("options"), value.NewDict(0)),
		"validate_args_context", value.DictOf("type", "play", "name", name, "argument_spec_name", name, "path", path),
	), keyword.at)
	task.Name = "Validating arguments against arg spec " + name
	return []*Task{task}, err
}

// specName returns "" if the play is not validated.
func (l *Loader) specName(p *Play, keyword entry) (string, error) {
	if keyword.value == nil {
		return "", nil
	}
	chosen, err := l.Resolve(&p.Frame, keyword.value)
	if err != nil || !value.Truthy(chosen) {
		return "", err
	}
	wanted, err := value.ToBool(chosen)
	switch {
	case err != nil:
		return value.Str(chosen), nil
	case !wanted:
		return "", nil
	case !value.Truthy(p.Name):
		return "", keyword.errorf("the play has no name: give it one, or name the spec here")
	}
	name, err := l.Resolve(&p.Frame, p.Name)
	return value.Str(name), err
}
