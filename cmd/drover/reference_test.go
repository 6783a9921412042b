package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/server"
)

const (
	refresh = "go test ./cmd/drover -run TestReference -update"
	// generated ends the part of a page that is written by hand.
	generated = "<!-- The rest is generated from the code: " + refresh + " -->\n"
)

func TestReferencePagesAreCurrent(t *testing.T) {
	references := map[string]string{
		"ansible-cfg.md": settingsReference(), "config-yml.md": daemonsReference(),
		"modules.md": modulesReference("Module", workspace.Builtin().Modules), "states.md": modulesReference("State", builtin.States()),
	}
	for name, reference := range references {
		path := filepath.Join("..", "..", "docs", "reference", name)
		page, err := os.ReadFile(path)
		introduction, _, found := strings.Cut(string(page), generated)
		if !found {
			t.Fatalf("%s lacks the line %q: %v", path, generated, err)
		}
		want := introduction + generated + reference
		if *update {
			err = os.WriteFile(path, []byte(want), 0o666)
		} else if diff := cmp.Diff(string(page), want); diff != "" {
			err = fmt.Errorf("%s is out of date; run %s\n%s", path, refresh, diff)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var prose = strings.NewReplacer("<", "&lt;", "*", `\*`, `\`, `\\`, "\n", " ").Replace

func code(separator string, texts ...string) string {
	if strings.Join(texts, "") == "" {
		return ""
	}
	return "`" + strings.Join(texts, "`"+separator+"`") + "`"
}

func settingsReference() string {
	var working, refused strings.Builder
	for _, s := range config.Settings() {
		keys, env, meaning := code("<br>", s.Keys...), code("<br>", s.Env...), prose(s.Doc)
		switch s.Support {
		case config.Works:
			if len(s.Choices) > 0 {
				meaning += " One of " + code(", ", s.Choices...) + "."
			}
			working.WriteString(row(keys, env, code("", s.Default), meaning))
		case config.Refused:
			refused.WriteString(row(keys, env, meaning))
		}
	}
	return "\n| In ansible.cfg | Environment | Default | Meaning |\n|---|---|---|---|\n" + working.String() +
		"\n## Settings that are refused\n\n| In ansible.cfg | Environment | Instead |\n|---|---|---|\n" + refused.String()
}

func daemonsReference() string {
	return moduleReference(module.Describe[server.Settings](module.Spec{Name: "Server", Summary: "Flags win over these."})) +
		moduleReference(module.Describe[agent.Settings](module.Spec{Name: "Agent", Summary: "Flags win over these."}))
}

func modulesReference(kind string, registry *module.Registry) string {
	modules := registry.All()
	var page strings.Builder
	page.WriteString("\n| " + kind + " | Purpose |\n|---|---|\n")
	for _, m := range modules {
		page.WriteString(row(fmt.Sprintf("[%s](#%s)", m.Name, strings.ToLower(strings.ReplaceAll(m.Name, ".", ""))), prose(m.Summary)))
	}
	for _, m := range modules {
		page.WriteString(moduleReference(m))
	}
	return page.String()
}

func moduleReference(m *module.Module) string {
	text := "\n## " + m.Name + "\n\n" + prose(m.Summary)
	if len(m.Aliases) > 0 {
		text += " Also called " + code(", ", m.Aliases...) + "."
	}
	if named := slices.DeleteFunc(slices.Clone(m.Positional), func(name string) bool { return name == module.RestParam }); len(named) > 0 {
		text += " Words without a key go to " + code(", ", named...) + "."
	}
	if m.NoCheckMode {
		text += " Check mode skips it."
	}
	if len(m.Lacks) > 0 {
		text += " Of Salt's arguments, it lacks " + code(", ", m.Lacks...) + "."
	}
	text += "\n"
	for i, p := range m.Documented() {
		if i == 0 {
			text += "\n| Option | Takes | Meaning |\n|---|---|---|\n"
		}
		text += row(code("", p.Name), prose(p.Traits()), prose(p.Doc))
	}
	return text
}
