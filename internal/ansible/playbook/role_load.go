package playbook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/passwd"
)

// roleUse is a request for a role: an entry of `roles` or `dependencies`, or an
// include_role or import_role.
type roleUse struct {
	roleArgs
	frame        Frame
	at           value.Position
	included     bool
	vars, params *value.Dict
	identity     string // what, besides the role and its files, tells this use from others
}

func (l *Loader) roleEntry(item any, frame Frame, at value.Position) (roleUse, error) {
	use := roleUse{frame: frame, at: at, params: value.NewDict(0), roleArgs: roleArgs{Validate: true}}
	source, isDict := item.(*value.Dict)
	name := item
	if isDict {
		name = cmp.Or(source.Get("role"), source.Get("name"), source.Get("src"))
		use.at = cmp.Or(source.Position(), at)
	}
	for _, e := range entriesOf(source) {
		var err error
		known := true
		switch e.name {
		case "role", "name":
			continue
		case "vars":
			use.vars, err = e.variables()
		default:
			known, err = l.inherit(&use.frame, e)
		}
		if err != nil {
			return use, err
		} else if !known {
			use.params.SetAt(e.name, e.value, e.at)
		}
		if !known || e.name == "vars" || e.name == "when" || e.name == "tags" {
			use.identity += e.name + value.Repr(e.value)
		}
	}
	if name == nil {
		return use, use.at.Errorf("role definitions must contain a role name")
	}
	name, err := l.Resolve(&frame, name)
	use.Name = value.Str(name)
	return use, err
}

// listedRole loads an entry of `roles` or `dependencies`.
func (l *Loader) listedRole(item any, frame Frame, at value.Position, found *gathered) (*Task, *Role, error) {
	use, err := l.roleEntry(item, frame, at)
	if err != nil {
		return nil, nil, err
	}
	return l.role(use, found)
}

// role returns a block with the role's dependencies and its own tasks.
func (l *Loader) role(use roleUse, found *gathered) (*Task, *Role, error) {
	role := &Role{Parent: use.frame.Role, Included: use.included, EntryVars: use.vars, Params: use.params}
	if err := l.locate(role, use); err != nil {
		return nil, nil, err
	}
	for user := role; !user.Included && user.Parent != nil; user = user.Parent {
		if user.Parent.Path == role.Path {
			return nil, nil, use.at.Errorf("A recursion loop was detected: the role %s depends on itself", role.Name)
		}
	}
	role.Identity = fmt.Sprint(role.Path, use.included, []string{use.TasksFrom, use.VarsFrom, use.DefaultsFrom, use.HandlersFrom}, use.identity)
	frame := use.frame
	frame.Role, frame.Collections = role, nil
	meta, err := l.readRoleData(role, &frame, use)
	if err != nil {
		return nil, nil, err
	}

	whole := &Block{}
	for _, item := range listOf(meta.Get("dependencies")) {
		task, loaded, err := l.listedRole(item, frame, meta.PositionOf("dependencies"), found)
		if l.leftOut(meta.PositionOf("dependencies"), err) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		whole.Tasks = append(whole.Tasks, task)
		role.Dependencies = append(role.Dependencies, loaded)
	}
	if err := l.roleHandlers(frame, use, found); err != nil {
		return nil, nil, err
	}
	validation, err := l.validation(meta, frame, use)
	if err != nil {
		return nil, nil, err
	}
	tasks, err := l.roleTasks("tasks", use.TasksFrom, frame, use.at, found)
	whole.Tasks = append(whole.Tasks, &Task{Frame: frame, At: use.at, Block: &Block{Tasks: append(validation, tasks...), Role: role}})
	return &Task{Frame: frame, At: use.at, Block: whole}, role, err
}

func (l *Loader) locate(role *Role, use roleUse) error {
	play := use.frame.Play
	collections, short := use.frame.Collections, use.Name
	if collection, rest, ok := SplitCollection(use.Name); ok {
		collections, short = []string{collection}, rest
	}
	for _, collection := range collections {
		dir := l.collectionDir(play.Dir, collection)
		if path := filepath.Join(dir, "roles", strings.ReplaceAll(short, ".", "/")); dir != "" && loader.Exists(path) {
			role.Name = short
			role.Collection = collection
			role.Path = path
			return nil
		}
	}
	dirs := append([]string{filepath.Join(play.Dir, "roles")}, l.Config.RolesPath...)
	if role.Parent != nil {
		dirs = append(dirs, filepath.Dir(role.Parent.Path))
	}
	dirs = append(dirs, play.Dir)
	name := passwd.ExpandHome(use.Name)
	for _, dir := range append(dirs, ".") {
		path := filepath.Join(dir, name)
		if filepath.IsAbs(name) {
			path = name
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && name != "" {
			role.Name = use.Name
			if filepath.IsAbs(name) && use.included {
				role.Name = filepath.Base(name)
			}
			role.Path, err = filepath.Abs(path)
			return err
		}
	}
	return notFound(use.at, "the role '%s' was not found in %s", use.Name, strings.Join(dirs, ":"))
}

// readRoleData reads the role's variables, and returns its meta/main.
func (l *Loader) readRoleData(role *Role, frame *Frame, use roleUse) (meta *value.Dict, err error) {
	if err := l.admit(role.Path); err != nil {
		return nil, err
	}
	if l.Library != nil {
		l.Library.AddRole(role.Path)
	}
	role.Defaults, err = l.roleVars(role, "defaults", use.DefaultsFrom, use.at)
	if err != nil {
		return nil, err
	}
	role.Vars, err = l.roleVars(role, "vars", use.VarsFrom, use.at)
	if err != nil {
		return nil, err
	}
	if path, _ := roleFile(role, "meta", "", use.at); path != "" { // main may be missing
		if meta, err = l.Files.LoadVars(path); err != nil {
			return nil, err
		}
	}
	if role.Collection != "" {
		frame.Collections = []string{role.Collection}
	}
	frame.Collections = append(frame.Collections, entry{value: meta.Get("collections")}.strings()...)
	role.AllowDuplicates = use.AllowDuplicates
	if !use.included && meta.Get("allow_duplicates") != nil {
		role.AllowDuplicates, err = value.ToBool(meta.Get("allow_duplicates"))
		if err != nil {
			return nil, meta.PositionOf("allow_duplicates").Errorf("allow_duplicates: %w", err)
		}
	}
	return meta, nil
}

// roleFile returns the file or folder called name, or main, in one of a role's
// folders. Only main may be missing.
func roleFile(role *Role, folder, name string, at value.Position) (string, error) {
	base := filepath.Join(role.Path, folder, cmp.Or(name, "main"))
	if filepath.IsAbs(name) {
		base = filepath.Clean(name)
	}
	if !strings.HasPrefix(base, role.Path+"/") {
		return "", at.Errorf("%s_from: %s is not read, as it is not inside the expected role path %s", folder, name, role.Path)
	}
	candidates := withExtensions(base)
	if name != "" {
		candidates = append([]string{base}, candidates...)
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && (!info.IsDir() || folder == "vars" || folder == "defaults") {
			return path, nil
		}
	}
	if name == "" || name == "main" {
		return "", nil
	}
	return "", notFound(at, "Could not find specified file in role: %s/%s", folder, name)
}

func (l *Loader) roleVars(role *Role, folder, name string, at value.Position) ([]*value.Dict, error) {
	root, err := roleFile(role, folder, name, at)
	if root == "" {
		return nil, err
	}
	return l.Files.LoadVarsTree(root, []string{".yml", ".yaml", ".json"})
}

func (l *Loader) roleTasks(folder, name string, frame Frame, at value.Position, found *gathered) ([]*Task, error) {
	path, err := roleFile(frame.Role, folder, name, at)
	if path == "" {
		return nil, err
	}
	return l.taskFile(path, frame, at, false, found)
}

func (l *Loader) roleHandlers(frame Frame, use roleUse, found *gathered) error {
	frame.handlers = true
	handlers, err := l.roleTasks("handlers", use.HandlersFrom, frame, use.at, found)
	found.addHandlers(handlers)
	return err
}

// validation returns the task that checks the role's argument spec, if it has one.
func (l *Loader) validation(meta *value.Dict, frame Frame, use roleUse) ([]*Task, error) {
	role, specs := frame.Role, meta
	if path := firstExisting(withExtensions(filepath.Join(role.Path, "meta", "argument_specs"))); path != "" {
		var err error
		if specs, err = l.Files.LoadVars(path); err != nil {
			return nil, err
		}
	}
	entryPoint := cmp.Or(use.TasksFrom, "main")
	spec := specs.Dict("argument_specs").Dict(entryPoint)
	if spec == nil || !use.Validate {
		return nil, nil
	}
	frame.Tags = extend(frame.Tags, "always")
	task, err := NewTask(frame, "ansible.builtin.validate_argument_spec", value.DictOf(
		"argument_spec", cmp.Or(spec.Dict("options"), value.NewDict(0)),
		"provided_arguments", role.Params.Clone(),
		"validate_args_context", value.DictOf("type", "role", "name", role.Name, "argument_spec_name", entryPoint, "path", role.Path),
	), spec.Position())
	task.Name = "Validating arguments against arg spec '" + entryPoint + "'"
	if description := spec.Get("short_description"); description != nil {
		task.Name = fmt.Sprint(task.Name, " - ", value.Str(description))
	}
	return []*Task{task}, err
}
