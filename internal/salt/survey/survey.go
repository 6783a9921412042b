// Package survey lists what in a state tree Drover cannot run. It renders nothing, since templates run
// commands, and so it sees every branch of them, but no name that they compute.
package survey

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
)

// Finding is one thing that a survey has seen.
type Finding struct {
	At value.Position
	// Kind is state, argument, function, template, renderer or python; or Native.
	Kind, Text string
	// Blocking is set if a run on Linux that gets there fails.
	Blocking bool
}

// Native is the kind of finding for a state that Drover has.
const Native = "native"

// Survey holds what Drover has.
type Survey struct {
	States, Functions *module.Registry

	jinja    *jinja.Environment
	findings []Finding
}

// IsStateTree reports whether a path is an sls file, or a folder that has one at any depth.
func IsStateTree(path string) (found bool) {
	_ = walk(path, func(file string) error { // what cannot be read holds none
		if found = filepath.Ext(file) == ".sls"; found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// walk visits the files at or below a path, but for hidden ones.
func walk(path string, visit func(file string) error) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path += "/" // it may be a link
	}
	return filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		switch isHidden := file != path && strings.HasPrefix(filepath.Base(file), "."); {
		case err != nil:
			return err
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || entry.IsDir():
			return nil
		}
		return visit(file)
	})
}

// Run surveys some files and folders.
func (s *Survey) Run(paths ...string) ([]Finding, error) {
	options := sls.JinjaOptions()
	options.Parsers = map[string]jinja.Parser{}
	for _, format := range []string{"yaml", "json", "text"} {
		options.Parsers[format] = func(context.Context, jinja.Rendered) (any, error) { return nil, nil }
		options.Filters["load_"+format] = jinja.Filter{}
	}
	s.jinja = jinja.NewEnvironment(options)
	for _, path := range paths {
		if err := walk(path, s.file); err != nil {
			return nil, err
		}
	}
	return s.findings, nil
}

func (s *Survey) block(at value.Position, kind, format string, args ...any) {
	s.findings = append(s.findings, Finding{at, kind, fmt.Sprintf(format, args...), true})
}

// extensionFolder matches where a tree keeps Python for Salt to load.
var extensionFolder = regexp.MustCompile(`(^|/)_(modules|states|grains|renderers|utils|beacons|returners)/`)

func (s *Survey) file(path string) error {
	ending := filepath.Ext(path)
	if ending == ".py" && extensionFolder.MatchString(path) {
		s.block(value.Position{File: path}, "python", "Drover does not load Salt's Python modules")
	}
	if !slices.Contains([]string{".sls", ".jinja", ".jinja2", ".j2"}, ending) {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	renderers, text := []string{"jinja"}, textfile.Decode(content)
	if ending == ".sls" {
		renderers, text = sls.Pipeline(text, sls.DefaultRenderers)
	}
	for _, name := range renderers {
		if !sls.HasRenderer(name) {
			s.block(value.Position{File: path, Line: 1}, "renderer", "Drover does not have the renderer %s", name)
			return nil
		}
	}
	if slices.Contains(renderers, "jinja") {
		s.template(path, text)
	}
	if ending == ".sls" {
		first := len(s.findings)
		s.declarations(path, text)
		s.dropIfPillar(path, first)
	}
	return nil
}

var (
	// tag matches one of Jinja's, or a comment.
	tag = regexp.MustCompile(`(?s)\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}`)
	// functionUse matches salt['a.b'] and salt.a.b(. Its second group is set where a template only asks whether there is one.
	functionUse = regexp.MustCompile(`\bsalt(?:\[\s*['"](\w+\.\w+)['"]\s*\](\s*\|\s*d(?:efault)?\b|\s+is\s)?|\.(\w+\.\w+)\()`)
)

func (s *Survey) template(path, text string) {
	for _, err := range s.jinja.Check(jinja.FileKind, text, value.Position{File: path}, func(_, _ string) error { return nil }) {
		at, _, reason := jinja.Locate(err)
		s.block(at, "template", "%v", reason)
	}
	line, counted := 1, 0
	for _, span := range tag.FindAllStringIndex(text, -1) {
		code := text[span[0]:span[1]]
		line, counted = line+strings.Count(text[counted:span[0]], "\n"), span[0]
		for _, use := range functionUse.FindAllStringSubmatch(code, -1) {
			if !strings.HasPrefix(code, "{#") && use[2] == "" {
				s.function(value.Position{File: path, Line: line}, use[1]+use[3])
			}
		}
	}
}

func (s *Survey) function(at value.Position, name string) {
	if !strings.Contains(name, computed) && !s.Functions.Find(name).IsFunction() {
		s.lacking(at, "function", name)
	}
}

// otherSystems matches the modules that only Windows, macOS and the BSDs have.
var otherSystems = regexp.MustCompile(`^(win_\w+|mac\w+|chocolatey|reg|lgpo\w*|sysrc|rcctl|ports|launchctl|dsc)\.`)

func (s *Survey) lacking(at value.Position, kind, name string) {
	if otherSystems.MatchString(name) {
		s.findings = append(s.findings, Finding{At: at, Kind: kind, Text: "the " + kind + " " + name + " is for another system than Linux"})
		return
	}
	if kind == "state" && name == "git.config" { // formulas keep it in a branch for releases before 2015.8
		s.findings = append(s.findings, Finding{At: at, Kind: kind, Text: "the state " + name + " is for an older Salt than 3006"})
		return
	}
	s.block(at, kind, "Drover does not have the %s %s", kind, name)
}
