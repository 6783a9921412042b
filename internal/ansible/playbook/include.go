package playbook

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
)

// Inclusion is what a dynamic include brings into a running play.
type Inclusion struct {
	Name     string // the file's path, or the role's name
	Tasks    []*Task
	Handlers []*Task
	Roles    []*Role
}

type fileArgs struct {
	FreeForm string      `arg:"_raw_params" doc:"The file of tasks."`
	File     string      `arg:"file" doc:"The file of tasks, as a named argument."`
	Apply    *value.Dict `arg:"apply" doc:"Keywords for the included tasks; only for include_tasks."`
}

type roleArgs struct {
	Name            string      `arg:"name,required" alias:"role" doc:"The role."`
	TasksFrom       string      `arg:"tasks_from" doc:"The file in tasks/ to use in place of main."`
	VarsFrom        string      `arg:"vars_from" doc:"The file in vars/ to use in place of main."`
	DefaultsFrom    string      `arg:"defaults_from" doc:"The file in defaults/ to use in place of main."`
	HandlersFrom    string      `arg:"handlers_from" doc:"The file in handlers/ to use in place of main."`
	AllowDuplicates bool        `arg:"allow_duplicates" default:"true" doc:"Run the role even if it has run with the same parameters."`
	Public          *bool       `arg:"public" doc:"Show the role's variables to the rest of the play; the default only for import_role."`
	Validate        bool        `arg:"rolespec_validate" default:"true" doc:"Check the role's argument spec."`
	Apply           *value.Dict `arg:"apply" doc:"Keywords for the role's tasks; only for include_role."`
}

// Modules describes the tasks that bring in other tasks.
func Modules() *module.Registry {
	return module.NewRegistry(
		module.Describe[fileArgs](module.Spec{Name: "include_tasks", Summary: "Run a file of tasks, chosen for each host as the play runs."}),
		module.Describe[fileArgs](module.Spec{Name: "import_tasks", Summary: "Put a file of tasks here when the playbook is read."}),
		module.Describe[roleArgs](module.Spec{Name: "include_role", Summary: "Run a role, chosen for each host as the play runs."}),
		module.Describe[roleArgs](module.Spec{Name: "import_role", Summary: "Put a role here when the playbook is read."}),
	)
}

// expand turns an import into a block, and prepares a dynamic include.
func (l *Loader) expand(t *Task, outer Frame, found *gathered) (*Task, error) {
	if t.ShortModule() == "include" {
		l.modernise(t)
	}
	name := t.ShortModule()
	if !strings.HasPrefix(name, "include_") && !strings.HasPrefix(name, "import_") || name == "include_vars" {
		return t, nil
	}
	spec := Modules().Find(name)
	switch {
	case name == "import_playbook":
		return nil, t.At.Errorf("import_playbook belongs in the list of plays, not among tasks")
	case spec == nil:
		return t, nil
	case outer.handlers && strings.HasSuffix(name, "_role"):
		return nil, t.At.Errorf("Using '%s' as a handler is not supported. Use include_tasks", name)
	case strings.HasPrefix(name, "include_"):
		outer.Params = extend(outer.Params, t.Vars[len(outer.Vars):]...)
		outer.Vars = t.Vars
		t.Outer = &outer
		t.Params = outer.Params
		if t.Source.Has("include") {
			t.Outer.Keywords, t.Outer.When = t.Keywords, outer.When
			return t, nil
		}
		return t, checkIncludeKeywords(t)
	case t.Loop != nil:
		return nil, t.At.Errorf("You cannot use loops on '%s' statements: use %s", name, strings.Replace(name, "import", "include", 1))
	}
	args, err := l.staticArgs(t)
	if err != nil {
		return nil, err
	}
	if args.Has("apply") {
		return nil, t.At.Errorf("Invalid options for %s: apply: its keywords reach its tasks anyway", name)
	}
	_, tasks, err := l.loadIncluded(t, t.Frame, args, found)
	return &Task{Frame: t.Frame, At: t.At, Name: t.Name, Block: &Block{Tasks: tasks}}, err
}

// modernise rewrites the removed `include` as import_tasks, or as include_tasks where old Ansible made it dynamic.
func (l *Loader) modernise(t *Task) {
	file := cmp.Or(t.args.Get(module.RawParams), t.args.Get("file"))
	t.Module = "import_tasks"
	if t.Loop != nil || value.HasDeferred(file) || t.handlers {
		t.Module = "include_tasks"
	}
	l.deprecated(t.At, "include is an early spelling: write %s", t.Module)
	inline := t.args.Clone()
	inline.Delete(module.RawParams)
	inline.Delete("file")
	t.args = value.DictOf("file", file)
	t.Vars = extend(t.Vars, inline)
}

func (l *Loader) staticArgs(t *Task) (*value.Dict, error) {
	args := value.NewDict(0)
	for _, raw := range []any{t.ExtraArgs, t.args} {
		resolved, err := l.Resolve(&t.Frame, raw)
		if err != nil {
			return nil, t.At.Errorf("%w: an import can use only the variables of the play, its roles and -e; for those of a host, use an include", err)
		}
		more, _ := resolved.(*value.Dict)
		args.Update(more)
	}
	return args, nil
}

// Include loads the tasks of a dynamic include. args are its arguments, evaluated
// except for apply; loopVars, which may be nil, are those of its loop.
func (l *Loader) Include(t *Task, args, loopVars *value.Dict) (*Inclusion, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taskCount = 0
	frame := *t.Outer
	frame.handlers = false
	if loopVars != nil {
		frame.Params = extend(frame.Params, loopVars)
	}
	for _, e := range entriesOf(args.Dict("apply")) {
		if known, err := l.inherit(&frame, e); err != nil {
			return nil, err
		} else if !known && e.name != "name" {
			return nil, e.at.Errorf("'%s' is not a keyword that apply can give to tasks", e.name)
		}
	}
	found := &gathered{}
	name, tasks, err := l.loadIncluded(t, frame, args, found)
	return &Inclusion{Name: name, Tasks: tasks, Handlers: found.handlers, Roles: found.roles}, err
}

func (l *Loader) loadIncluded(t *Task, frame Frame, given *value.Dict, found *gathered) (string, []*Task, error) {
	spec := Modules().Find(t.ShortModule())
	if strings.HasSuffix(spec.Name, "_tasks") {
		var args fileArgs
		if err := spec.Decode(given, &args, nil); err != nil {
			return "", nil, t.At.Errorf("%w", err)
		}
		path, err := findTaskFile(strings.TrimSpace(cmp.Or(args.File, args.FreeForm)), t)
		if err != nil {
			return "", nil, err
		}
		tasks, err := l.taskFile(path, frame, t.At, t.Outer != nil, found)
		return path, tasks, err
	}
	use := roleUse{frame: frame, at: t.At, included: true}
	if err := spec.Decode(given, &use.roleArgs, nil); err != nil {
		return "", nil, t.At.Errorf("%w", err)
	}
	if own := t.Source.Dict("vars"); own != nil {
		use.identity = value.Repr(own)
	}
	task, role, err := l.role(use, found)
	if err != nil {
		return "", nil, err
	}
	// An include_role is public only if private_role_vars is explicitly set to false.
	bySetting := spec.Name == "import_role" || l.Config.Origin("DEFAULT_PRIVATE_ROLE_VARS") != ""
	role.Public = *cmp.Or(use.Public, new(bySetting && !l.Config.PrivateRoleVars))
	found.addRole(role)
	return use.Name, []*Task{task}, nil
}

// findTaskFile looks beside the including file, then outwards to the playbook.
func findTaskFile(name string, t *Task) (string, error) {
	if name == "" {
		return "", t.At.Errorf("No file specified for %s", value.Str(t.Module))
	}
	name = passwd.ExpandHome(name)
	if filepath.IsAbs(name) {
		if !loader.Exists(name) {
			return "", notFound(t.At, "Could not find or access '%s'", name)
		}
		return name, nil
	}
	var dirs, candidates []string
	for _, file := range slices.Backward(t.Files) {
		dirs = append(dirs, filepath.Dir(file))
	}
	if t.Role != nil {
		dirs = slices.Insert(dirs, 1, filepath.Join(t.Role.Path, "tasks"), t.Role.Path)
	}
	for _, dir := range append(dirs, filepath.Join(t.Play.Dir, "tasks")) {
		if path := filepath.Join(dir, name); !slices.Contains(candidates, path) {
			candidates = append(candidates, path)
		}
	}
	if path := firstExisting(candidates); path != "" {
		return path, nil
	}
	return "", notFound(t.At, "Could not find or access '%s': looked for %s", name, strings.Join(candidates, ", "))
}

// taskFile reads a file of tasks. A dynamic include treats a file that is not a list as missing.
func (l *Loader) taskFile(path string, frame Frame, at value.Position, dynamic bool, found *gathered) ([]*Task, error) {
	if len(frame.Files) > MaxNesting {
		return nil, limitError{at.Errorf("files include one another more than %d deep: %s probably includes itself without end", MaxNesting, path)}
	}
	data, err := l.Files.Load(path)
	if err != nil {
		return nil, err
	}
	if _, isList := value.Items(data); !isList && data != nil && dynamic {
		return nil, notFound(at, "%s has no list of tasks, each beginning with `- `", path)
	}
	frame.Files = extend(frame.Files, path)
	return l.tasks(entry{"the file", data, value.Position{File: path}}, frame, found)
}
