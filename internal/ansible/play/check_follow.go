package play

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// follow checks the expressions and files that a task's arguments name.
func (c *checker) follow(task *playbook.Task, refers action.Reference, args *value.Dict) {
	file := cmp.Or(args.Get("file"), args.Get(module.RawParams))
	switch refers {
	case action.Conditions:
		if that := args.Get("that"); that != nil {
			for _, condition := range value.AsList(that) {
				c.condition(condition, task.At)
			}
		}
	case action.HostVariables:
		c.chosenIn(args, task.At)
	case action.Expression:
		c.expression(args.Get("var"), task.At)
	case action.TemplateFile:
		for _, path := range c.candidates(args.Get("src"), &task.Frame, "templates") {
			hasOwnDelimiters := args.Has("variable_start_string") || args.Has("block_start_string")
			if text, err := c.runner.Files.Text(path); err == nil && c.first(path) && !hasOwnDelimiters {
				c.findings.block(value.Position{File: path}, "template", c.runner.Vars.Engine.CheckFile(text, path)...)
			}
		}
	case action.VarsFile:
		for _, path := range c.candidates(file, &task.Frame, "vars") {
			c.varsFile(path, task.At)
		}
	case action.TasksFile:
		for _, frame := range c.loopFrames(task) {
			c.includeTasks(task, frame, file, args.Get("apply"))
		}
	case action.Role:
		for _, frame := range c.loopFrames(task) {
			c.includeRole(task, frame, args.Clone())
		}
	}
}

// loopFrames returns a frame for each item of a task's loop, if those are the same
// on every host, and otherwise the task's own.
func (c *checker) loopFrames(task *playbook.Task) []*playbook.Frame {
	if task.Loop == nil || !slices.Contains([]string{"", "items", "list"}, task.Loop.Lookup) {
		return []*playbook.Frame{&task.Frame}
	}
	settings := c.settings(&task.Frame, nil)
	name := settings.Text(task.Loop.Var, "item")
	items, written := value.Items(task.Loop.Terms) // not evaluated, since fields that the include does not use may need a host
	if !written {
		items, _ = value.Items(settings.Value(&playbook.Setting{Value: task.Loop.Terms}))
	}
	if len(items) == 0 {
		return []*playbook.Frame{&task.Frame}
	}
	frames := make([]*playbook.Frame, len(items))
	for i, item := range items {
		frames[i] = new(task.Frame)
		frames[i].Params = append(slices.Clip(task.Params), value.DictOf(name, item))
	}
	return frames
}

func (c *checker) includeTasks(task *playbook.Task, frame *playbook.Frame, file, apply any) {
	paths := c.candidates(file, frame, "tasks")
	if _, written := file.(string); written {
		paths = []string{value.Str(file)}
	}
	if len(paths) == 0 {
		c.unfollowed(task)
	}
	for _, path := range paths {
		c.include(task, value.DictOf("file", path, "apply", apply))
	}
}

func (c *checker) includeRole(task *playbook.Task, frame *playbook.Frame, args *value.Dict) {
	apply, _ := args.Delete("apply")
	if resolved, ok := c.settings(frame, nil).Value(&playbook.Setting{Value: args}).(*value.Dict); ok {
		resolved.Set("apply", apply)
		c.include(task, resolved)
	} else {
		c.unfollowed(task)
	}
}

func (c *checker) unfollowed(task *playbook.Task) {
	c.findings.add(Finding{At: task.At, Kind: "include", Text: "not checked: what this includes is known only in a run"})
}

func (c *checker) include(task *playbook.Task, args *value.Dict) {
	if !c.first(task.At.String() + value.Repr(args)) {
		return
	}
	included, err := c.player.Loader.Include(task, args, nil)
	c.findings.block(task.At, "include", err)
	if err == nil {
		c.tasks(slices.Concat(included.Tasks, included.Handlers))
	}
}

var placeholder = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// candidates returns the files that name may come to. Where it depends on the
// host, as "setup-{{ ansible_os_family }}.yml" does, those are all that fit.
func (c *checker) candidates(name any, frame *playbook.Frame, folder string) []string {
	var paths []string
	if names, isList := value.Items(name); isList {
		for _, name := range names {
			paths = append(paths, c.candidates(name, frame, folder)...)
		}
		return paths
	}
	text := c.renderLenient(name, frame, nil)
	searchPath := frame.SearchPath(c.play.Dir)
	pattern := placeholder.ReplaceAllString(text, "*")
	if pattern == text {
		if path, err := loader.Find(searchPath, folder, text); err == nil {
			return []string{path}
		}
		return nil
	}
	if folder == "tasks" && strings.HasPrefix(pattern, "*") && frame.Role == nil {
		return nil // playbooks would fit as well
	}
	for _, dir := range searchPath {
		matches, _ := filepath.Glob(filepath.Join(dir, folder, pattern)) // a bad pattern fits nothing
		if len(matches) == 0 && !strings.HasPrefix(pattern, "*") {
			matches, _ = filepath.Glob(filepath.Join(dir, pattern))
		}
		paths = slices.DeleteFunc(matches, isFolder)
		if len(paths) > 0 {
			break
		}
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (c *checker) varsFile(path string, at value.Position) {
	if c.first(path) {
		variables, err := c.runner.Files.LoadVars(path)
		c.findings.block(at, "include", err)
		c.templates(variables)
	}
}
