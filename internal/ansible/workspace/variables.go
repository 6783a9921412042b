package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/sys/passwd"
)

func extraVars(files *loader.Loader, typed []string) ([]*value.Dict, error) {
	var all []*value.Dict
	for _, text := range typed {
		var parsed any
		var err error
		text = strings.TrimSpace(text)
		switch {
		case text == "":
			continue
		case text[0] == '@':
			parsed, err = files.LoadVars(passwd.ExpandHome(text[1:]))
		case text[0] == '{' || text[0] == '[':
			parsed, err = files.Parse(text, "-e")
		default:
			parsed, err = words.ParseArgs(text, false, value.Position{File: "-e"})
		}
		if err != nil {
			return nil, err
		}
		variables, ok := parsed.(*value.Dict)
		if !ok || variables.Has(words.RawParams) {
			return nil, fmt.Errorf("-e takes name=value, a JSON or YAML dictionary, or @FILE; check %s", value.Repr(text[:min(len(text), 20)]))
		}
		files.Vouch(variables)
		all = append(all, variables)
	}
	return all, nil
}

// runVariables returns the variables that describe the run itself.
func runVariables(o *Options, library *python.Library) *value.Dict {
	cfg := o.Config
	version := value.DictOf("string", cfg.AnsibleVersion, "full", cfg.AnsibleVersion)
	parts := strings.Split(cfg.AnsibleVersion+".0.0", ".")
	for i, name := range []string{"major", "minor", "revision"} {
		number, _ := value.ToInt(parts[i]) // a part such as "0rc1" counts as 0
		version.Set(name, number)
	}
	tags, sources := cfg.TagsRun, o.Sources
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	if len(sources) == 0 {
		sources = cfg.Inventory
	}
	absolute := make([]string, len(sources))
	for i, source := range sources {
		if loader.Exists(source) {
			source, _ = filepath.Abs(source) // it exists, so there is a working folder
		}
		absolute[i] = source
	}
	configFile, _ := cfg.Get("CONFIG_FILE")
	run := value.DictOf(
		"ansible_version", version, "ansible_check_mode", o.Check, "ansible_diff_mode", o.Diff, "ansible_forks", cfg.Forks,
		"ansible_verbosity", cfg.Verbosity, "ansible_run_tags", tags, "ansible_skip_tags", cfg.TagsSkip,
		"ansible_inventory_sources", absolute, "ansible_config_file", configFile,
		"ansible_playbook_python", playbookPython(library),
	)
	if o.Limit != "" {
		run.Set("ansible_limit", o.Limit)
	}
	return run
}

// playbookPython returns the controller's Python: the one that has Ansible, if any does.
func playbookPython(library *python.Library) string {
	python, _ := library.Interpreter() // without one, the usual path makes the clearest error
	return cmp.Or(python, "/usr/bin/python3")
}
