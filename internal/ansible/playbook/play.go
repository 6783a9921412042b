package playbook

import (
	"cmp"
	"errors"
	"slices"

	"example.com/drover/internal/lang/value"
)

func (l *Loader) play(source *value.Dict, outer Frame, dir string) (*Play, error) {
	p := &Play{At: cmp.Or(source.Position(), value.Position{File: outer.Files[len(outer.Files)-1]}), Dir: dir, PlayVars: value.NewDict(0)}
	p.Frame = Frame{Play: p, Keywords: outer.Keywords, Files: outer.Files[len(outer.Files)-1:]}
	if source.Has("user") && source.Has("remote_user") {
		return nil, p.At.Errorf("both 'user' and 'remote_user' are set for this play. Remove 'user', its early spelling")
	}
	sections := map[string]entry{}
	for _, e := range entriesOf(source) {
		if slices.Contains([]string{"pre_tasks", "roles", "tasks", "post_tasks", "handlers", "validate_argspec"}, e.name) {
			sections[e.name] = e
		} else if err := l.playKeyword(p, e); err != nil {
			return nil, err
		}
	}
	if len(listOf(p.Hosts)) == 0 {
		return nil, p.At.Errorf("the field 'hosts' is required but was not set: say which hosts the play is for")
	}
	if len(outer.Vars) > 0 { // those of import_playbook win
		p.PlayVars = p.PlayVars.Clone()
		for _, variables := range outer.Vars {
			p.PlayVars.Update(variables)
		}
	}
	if err := l.sections(p, sections); err != nil {
		return nil, err
	}
	validation, err := l.playValidation(p, sections["validate_argspec"])
	p.PreTasks = append(validation, p.PreTasks...)
	return p, err
}

func (p *Play) setting(name string) **Setting {
	return map[string]**Setting{
		"gather_facts": &p.GatherFacts, "gather_subset": &p.GatherSubset, "gather_timeout": &p.GatherTimeout, "fact_path": &p.FactPath,
		"serial": &p.Serial, "strategy": &p.Strategy, "order": &p.Order,
		"max_fail_percentage": &p.MaxFailPercentage, "force_handlers": &p.ForceHandlers,
	}[name]
}

func (l *Loader) playKeyword(p *Play, e entry) (err error) {
	if setting := p.setting(e.name); setting != nil {
		*setting = e.over(nil)
		return nil
	}
	known := true
	switch e.name {
	case "name":
		p.Name = e.value
	case "hosts":
		p.Hosts = e.value
	case "vars":
		p.PlayVars, err = e.variables()
	case "vars_files":
		p.VarsFiles = listOf(e.value)
	case "vars_prompt":
		p.Prompts, err = promptsOf(e)
	case "user":
		p.RemoteUser = e.over(p.RemoteUser)
	case "when", "notify", "delegate_to", "delegate_facts":
		known = false
	default:
		known, err = l.inherit(&p.Frame, e)
	}
	if !known {
		return e.at.Errorf("'%s' is not a valid attribute for a Play", e.name)
	}
	return err
}

// sections loads roles first, since imports may use their variables.
func (l *Loader) sections(p *Play, sections map[string]entry) error {
	var roleTasks []*Task
	found := &gathered{play: p}
	for _, item := range listOf(sections["roles"].value) {
		task, role, err := l.listedRole(item, p.Frame, sections["roles"].at, found)
		if l.leftOut(sections["roles"].at, err) {
			continue
		} else if err != nil {
			return err
		}
		role.Public = !l.Config.PrivateRoleVars
		roleTasks = append(roleTasks, task)
		p.Roles = append(p.Roles, role)
	}
	handlerFrame := p.Frame
	handlerFrame.handlers = true
	var handlers []*Task
	for _, section := range []struct {
		name  string
		frame Frame
		into  *[]*Task
	}{
		{"pre_tasks", p.Frame, &p.PreTasks}, {"tasks", p.Frame, &p.Tasks},
		{"post_tasks", p.Frame, &p.PostTasks}, {"handlers", handlerFrame, &handlers},
	} {
		var err error
		*section.into, err = l.tasks(sections[section.name], section.frame, found)
		if err != nil {
			return err
		}
	}
	p.Tasks = append(roleTasks, p.Tasks...)
	found.addHandlers(handlers)
	p.Handlers = found.handlers
	return nil
}

// gathered collects what the roles among some tasks bring to the play.
type gathered struct {
	play     *Play // while it is being loaded; nil for a dynamic include
	roles    []*Role
	handlers []*Task
}

func (g *gathered) addRole(role *Role) {
	if g.play != nil {
		g.play.Roles = append(g.play.Roles, role)
	}
	g.roles = append(g.roles, role)
}

func (g *gathered) addHandlers(tasks []*Task) {
	Walk(tasks, func(handler *Task) { g.handlers = append(g.handlers, handler) })
}

func promptsOf(list entry) ([]Prompt, error) {
	var prompts []Prompt
	for _, item := range listOf(list.value) {
		source, _ := item.(*value.Dict)
		if source.Text("name") == "" {
			return nil, list.errorf("each entry needs a name")
		}
		p := Prompt{Name: source.Text("name"), Text: source.Text("name"), Private: true, At: source.Position()}
		for _, e := range entriesOf(source) {
			if err := p.set(e); err != nil {
				return nil, e.errorf("%v", err)
			}
		}
		prompts = append(prompts, p)
	}
	return prompts, nil
}

func (p *Prompt) set(e entry) (err error) {
	switch e.name {
	case "name":
	case "prompt":
		p.Text = e.value
	case "default":
		p.Default = e.value
	case "encrypt":
		p.Encrypt = value.Str(e.value)
	case "salt":
		p.Salt = value.Str(e.value)
	case "salt_size":
		p.SaltSize, err = value.ToInt(e.value)
	case "private":
		p.Private, err = value.ToBool(e.value)
	case "confirm":
		p.Confirm, err = value.ToBool(e.value)
	case "unsafe":
		p.Unsafe, err = value.ToBool(e.value)
	default:
		err = errors.New("is not a key of vars_prompt")
	}
	return err
}
