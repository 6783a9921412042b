package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/drover/internal/ansible/lookup"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/value"
)

// Finding is something that Check has to say of a playbook.
type Finding struct {
	At   value.Position
	Kind string // module, option, template, plugin, keyword, include or playbook; or Native or Bridged
	Text string
	// Blocking is set if a run that gets there fails.
	Blocking bool
}

// Check lists what in some playbooks cannot be run, without touching a host.
// It follows includes as far as they can be known, and goes on past a play,
// role or task that cannot be read.
func (p *Player) Check(ctx context.Context, names ...string) ([]Finding, error) {
	found := findingSet{}
	p.Loader.Faulty = func(at value.Position, err error) { found.block(at, "playbook", err) }
	defer func() { p.Loader.Faulty = nil }()
	books, err := p.Load(names...)
	if err != nil {
		return nil, err
	}
	for _, book := range books {
		for _, play := range book.Plays {
			c := &checker{playScope: p.newPlayScope(ctx, play), findings: found, seen: map[string]bool{}}
			c.wholePlay()
		}
	}
	found.unloaded(p.Runner.Catalogue.Library)
	findings := make([]Finding, 0, len(found))
	for finding := range found {
		finding.Text = p.Runner.Secrets.Text(finding.Text)
		findings = append(findings, finding)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.Text, b.Text))
	})
	return findings, ctx.Err()
}

type findingSet map[Finding]bool

func (s findingSet) add(finding Finding) { s[finding] = true }

type checker struct {
	*playScope
	findings findingSet
	seen     map[string]bool // roles and files
}

func (c *checker) first(key string) bool {
	defer func() { c.seen[key] = true }()
	return !c.seen[key]
}

var leadingPosition = regexp.MustCompile(`^([^\n]+?):(\d+): `)

// block notes an error, at the position that it begins with if it has one.
func (s findingSet) block(at value.Position, kind string, errs ...error) {
	for _, err := range errs {
		if err == nil {
			continue
		}
		finding := Finding{At: at, Kind: kind, Text: err.Error(), Blocking: true}
		if match := leadingPosition.FindStringSubmatch(finding.Text); match != nil && filepath.IsAbs(match[1]) {
			line, _ := value.ToInt(match[2]) // it is all digits
			finding.At = value.Position{File: match[1], Line: int(line)}
			finding.Text = finding.Text[len(match[0]):]
		}
		if errors.Is(err, lookup.ErrWithheld) || errors.Is(err, vault.ErrWithheld) {
			finding.Text = "not checked: " + finding.Text
			finding.Blocking = false
		}
		s.add(finding)
	}
}

func (c *checker) wholePlay() {
	play := c.play
	_, err := c.strategy()
	c.findings.block(play.At, "keyword", err)
	c.templates(play.Name, play.Hosts, play.PlayVars, value.NewList(play.VarsFiles...))
	for _, path := range c.candidates(value.NewList(play.VarsFiles...), &play.Frame, "vars") {
		c.varsFile(path, play.At)
	}
	c.chosenForHosts()
	for _, host := range c.runner.Inventory.Hosts() {
		layers, err := c.runner.Inventory.Layers(host, []string{play.Dir})
		c.findings.block(play.At, "include", err)
		for _, layer := range layers {
			if c.first(fmt.Sprintf("%p", layer.Vars)) {
				c.templates(layer.Vars)
			}
		}
	}
	c.tasks(slices.Concat(play.AllTasks(), play.Handlers))
}

func (c *checker) tasks(tasks []*playbook.Task) {
	playbook.Walk(tasks, func(task *playbook.Task) {
		if c.ctx.Err() != nil {
			return
		}
		for _, role := range task.Role.Chain() {
			c.role(role)
		}
		c.keywords(task)
		if name, written := task.Module.(string); written {
			c.module(task, name)
		}
	})
}

func (c *checker) role(role *playbook.Role) {
	c.templates(role.Params, role.EntryVars)
	if c.first(role.Path) {
		for _, variables := range slices.Concat(role.Defaults, role.Vars) {
			c.templates(variables)
		}
	}
}

func (c *checker) keywords(task *playbook.Task) {
	for name, v := range task.Source.Fields() {
		if !slices.Contains([]string{"when", "changed_when", "failed_when", "until"}, name) {
			c.templates(v)
		}
	}
	for _, variables := range task.Vars {
		c.templates(variables)
		c.chosenIn(variables, task.At)
	}
	for _, setting := range task.Environment {
		c.templates(setting.Value)
	}
	for _, condition := range slices.Concat(task.When, task.ChangedWhen, task.FailedWhen, task.Until, breakWhen(task)) {
		c.condition(condition.Value, condition.At)
	}
	if task.Loop != nil && task.Loop.Lookup != "" {
		c.expression("query("+value.Repr(task.Loop.Lookup)+")", task.Loop.At)
	}
	c.chosenByKeyword("ansible_connection", task.Connection)
	c.chosenByKeyword("ansible_become_method", task.BecomeMethod)
}

func breakWhen(task *playbook.Task) []playbook.Condition {
	if task.Loop == nil {
		return nil
	}
	return task.Loop.BreakWhen
}

func (c *checker) condition(v any, at value.Position) {
	c.findings.block(at, "template", c.runner.Vars.Engine.CheckCondition(v, at))
	c.expression(v, at)
}

func (c *checker) expression(v any, at value.Position) {
	if text, written := v.(string); written && text != "" {
		c.findings.block(at, "template", c.runner.Vars.Engine.Check(text, true, at)...)
	}
	c.templates(v)
}

func (c *checker) templates(values ...any) {
	for _, v := range values {
		switch v := v.(type) {
		case *value.Template:
			c.findings.block(v.At, "template", c.runner.Vars.Engine.Check(v.Text, false, v.At)...)
		case *value.List:
			c.templates(v.Items...)
		case *value.Dict:
			for key, item := range v.All() {
				c.templates(key, item)
			}
		}
	}
}
