package play

import (
	"fmt"
	"regexp"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// A task whose module can run has a Finding of one of these kinds.
const (
	// Native needs no Ansible: it is built in, or is a program in its own right.
	Native = "native"
	// Bridged runs in Python on the host, with the controller's ansible-core.
	Bridged = "bridged"
)

var mentionsOmit = regexp.MustCompile(`\bomit\b`)

func (c *checker) module(task *playbook.Task, name string) {
	found, err := c.runner.Catalogue.Find(name, &task.Frame, c.play.Dir)
	c.findings.block(task.At, "module", err)
	if err != nil {
		return
	}
	if found.Builtin == nil {
		c.findings.block(task.At, "module", c.program(task, found, name))
		return
	}
	args, _ := task.Args(name) // any error was reported when the task was loaded
	args = args.Clone()
	if extra, ok := task.ExtraArgs.(*value.Dict); ok {
		args.Update(extra)
	}
	named := args.Clone()
	for _, key := range args.Keys() {
		if value.HasDeferred(key) || key == module.RawParams && value.HasDeferred(args.Get(module.RawParams)) {
			named.Delete(key) // it may come to anything
		}
	}
	if serving := c.runner.Catalogue.Serving(found, named, name, &task.Frame, c.play.Dir); serving.Builtin == nil {
		c.findings.block(task.At, "module", c.program(task, serving, name+", with an option that the built-in one lacks,"))
		return
	}
	for option, v := range named.Clone().Fields() {
		if found.Builtin.IgnoresUnknown && found.Builtin.Param(option) == nil {
			c.findings.add(Finding{At: task.At, Kind: "option", Text: name + " has no option " + option + ": it has no effect"})
		} else if template, ok := v.(*value.Template); ok && found.Builtin.Param(option) == nil && mentionsOmit.MatchString(template.Text) {
			named.Delete(option)
			c.findings.add(Finding{At: task.At, Kind: "option", Text: name + " has no option " + option + ": the task fails unless that comes to omit"})
		}
	}
	if err := found.Builtin.CheckNames(named); err != nil {
		c.findings.block(task.At, "option", err)
	} else {
		c.findings.add(Finding{At: task.At, Kind: Native, Text: name + " is native"})
	}
	if found.Action != nil {
		c.follow(task, found.Action.Refers, args)
	}
}

func (c *checker) program(task *playbook.Task, found taskexec.Found, subject string) error {
	content, err := c.runner.Files.Read(found.Program)
	if err != nil {
		return err
	}
	finding := Finding{At: task.At, Kind: Native, Text: subject + " is a program that needs no Ansible"}
	if !action.IsBridged(content) {
		err = action.CheckProgram(found.Program, content)
	} else {
		finding.Kind = Bridged
		finding.Text = subject + " is bridged: it needs Python on the host"
		if _, err = c.runner.Catalogue.Library.Ansible(); err != nil {
			err = fmt.Errorf("%s is written with Ansible's Python library, and %w", found.Program, err)
		}
	}
	if err == nil {
		c.findings.add(finding)
	}
	return err
}
