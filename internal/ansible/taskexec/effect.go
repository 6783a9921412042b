package taskexec

import (
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// onlyReads reports whether a call leaves its host as it is.
func (c *call) onlyReads() bool {
	if alwaysDry := c.request.Call.Check && !c.runner.Check; alwaysDry {
		return true
	}
	if c.found.Builtin == nil {
		return strings.HasSuffix(c.request.Module, "_facts") || strings.HasSuffix(c.request.Module, "_info")
	}
	return c.found.Builtin.Effect == module.Reads || c.found.Builtin.Name == "slurp" && c.Task.Register != ""
}

// effect says what repeating a call would do.
func (c *call) effect() resume.Effect {
	args := c.request.Args
	if c.found.Builtin == nil || c.request.Call.Async != nil {
		return resume.Command
	}
	switch m := c.found.Builtin; m.Effect {
	case module.Acts:
		return resume.Command
	case module.RunsCommand:
		isGuarded := m.Param("creates") != nil && (value.Truthy(args.Get("creates")) || value.Truthy(args.Get("removes")))
		if neverChanges(c.Task) {
			return resume.Ensure
		}
		if isGuarded {
			return resume.Idempotent
		}
		return resume.Command
	case module.Requests:
		if !slices.Contains([]string{"", "GET", "HEAD", "OPTIONS"}, strings.ToUpper(args.Text("method"))) {
			return resume.Command
		}
		return resume.Ensure
	case module.Restarts:
		if slices.Contains([]string{"restarted", "reloaded"}, args.Text("state")) {
			return resume.Restart
		}
		return resume.Ensure
	case module.Ensures:
		if !slices.Contains([]string{"absent", "touch", "remounted"}, args.Text("state")) {
			return resume.Ensure
		}
	}
	return resume.Idempotent
}

// subject identifies what a call acts on, or is "".
func (c *call) subject() resume.Digest {
	if c.found.Builtin == nil {
		return ""
	}
	for _, name := range []string{"path", "dest", "name"} {
		if text := c.request.Args.Text(name); text != "" {
			return resume.Identify(c.request.Worker.Name, strings.TrimSuffix(strings.TrimSuffix(text, "/"), ".service"))
		}
	}
	return ""
}

func neverChanges(task *playbook.Task) bool {
	return slices.ContainsFunc(task.ChangedWhen, func(c playbook.Condition) bool { return c.Value == false })
}

// MayBeCommand reports whether some call of a module is not idempotent.
func (c *Catalogue) MayBeCommand(name string) bool {
	m := c.Modules.Find(name)
	return m == nil || slices.Contains([]module.Effect{module.Restarts, module.Requests, module.RunsCommand, module.Acts}, m.Effect)
}
