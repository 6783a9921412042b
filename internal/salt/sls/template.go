package sls

import (
	"cmp"
	"context"
	"path"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func renderJinja(ctx context.Context, s *Session, call *module.Call, d *document) error {
	text, err := d.text()
	if err != nil {
		return err
	}
	env := cmp.Or(d.Env, s.env)
	if s.templateData == nil {
		s.templateData = value.DictOf("grains", own(s.grains), "pillar", own(s.pillar))
	}
	salt := functions{Answering(call)}
	ifElse, _, _ := salt.Lookup("match.ifelse") // it is built in
	variables := value.DictOf("opts", s.options, "saltenv", env, "salt", salt, "ifelse", ifElse)
	variables.Update(s.templateData)
	variables.Update(d.Variables)
	file := jinja.File{Path: d.path(), Text: text}
	if strings.HasPrefix(d.Address, "salt://") {
		file.Name = d.path()
	}
	load := func(name string) (jinja.File, error) {
		name = path.Clean(name)
		read := s.readMarked // Salt writes the mark of an included file into the result
		if path.Ext(name) == ".sls" {
			read = s.Read
		}
		text, err := read(ctx, env, name)
		return jinja.File{Path: name, Name: name, Text: text, Globals: TemplateVariables(name)}, err
	}
	rendered, err := s.jinja.NewScope(ctx, names{variables}).RenderText(file, Syntax(s.options, d.HonourShebang && variables.Text("sls") != ""), load)
	if err != nil {
		return err
	}
	d.content, d.origin = rendered.Text, rendered.Origin
	return nil
}

// names is a dict as a template's variables.
type names struct{ *value.Dict }

func (n names) Names() (all []string) {
	for name := range n.Fields() {
		all = append(all, name)
	}
	return all
}

func (n names) Lookup(name string) (any, bool, error) {
	v, found := n.Field(name)
	return v, found, nil
}

// TemplateVariables say where a file is within the roots.
func TemplateVariables(file string) *value.Dict {
	return value.DictOf("tplfile", file, "tpldir", path.Dir(file), "tpldot", strings.ReplaceAll(folderOf(file), "/", "."))
}

// Variables are those of the sls file of some name and path.
func Variables(name, file string) *value.Dict {
	dir := folderOf(file)
	variables := TemplateVariables(file)
	variables.Update(value.DictOf("sls", name, "tplpath", file, "slspath", dir, "sls_path", strings.ReplaceAll(dir, "/", "_"),
		"slsdotpath", strings.ReplaceAll(dir, "/", "."), "slscolonpath", strings.ReplaceAll(dir, "/", ":")))
	return variables
}

// folderOf is empty for a file at the top of the roots.
func folderOf(file string) string {
	dir, _ := path.Split(file)
	return strings.TrimSuffix(dir, "/")
}
