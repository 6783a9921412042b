package rpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/file/managed"
)

type repositoryArgs struct {
	Name     string `arg:"name,required" doc:"The repository's id."`
	State    string `arg:"state" choices:"absent,present" default:"present" doc:"Whether it should exist."`
	File     string `arg:"file" doc:"The file that holds it, without .repo; by default its id."`
	ReposDir string `arg:"reposdir,path" default:"/etc/yum.repos.d" doc:"The folder of that file."`
	repoSettings
	fileargs.Attributes
}

type repositoryResult struct {
	module.Result
	Repo  string      `json:"repo"`
	State string      `json:"state"`
	Diff  module.Diff `json:"diff"`
}

// section is one repository in a file. The first has no id, and holds what comes before the others.
type section struct{ id, text string }

func parseSections(text string) []section {
	sections, start, at := []section{{}}, 0, 0
	for line := range strings.Lines(text) {
		if id, _, ok := strings.Cut(strings.TrimPrefix(line, "\ufeff"), "]"); ok && strings.HasPrefix(id, "[") {
			sections, start = append(sections, section{id: id[1:]}), at
		}
		at += len(line)
		sections[len(sections)-1].text = text[start:at]
	}
	return sections
}

// settings reads a section's keys. An indented line continues the one before.
func (s section) settings() map[string]string {
	settings, key := map[string]string{}, ""
	_, body, _ := strings.Cut(s.text, "\n")
	for line := range strings.Lines(body) {
		switch text := strings.TrimSpace(line); {
		case text == "" || text[0] == '#' || text[0] == ';':
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			settings[key] += "\n" + text
		default:
			name, content, _ := strings.Cut(text, "=")
			key = strings.ToLower(strings.TrimSpace(name))
			settings[key] = strings.TrimSpace(content)
		}
	}
	return settings
}

func (a *repositoryArgs) section() section {
	given, _ := value.From(a.repoSettings).(*value.Dict)
	settings := map[string]string{}
	for key, v := range given.Fields() {
		settings[key] = value.Str(v)
		if flag, ok := v.(bool); ok {
			settings[key] = map[bool]string{true: "1", false: "0"}[flag]
		} else if items, ok := value.Items(v); ok {
			var words []string
			for _, item := range items {
				words = append(words, value.Str(item))
			}
			settings[key] = strings.Join(words, map[bool]string{true: "\n", false: " "}[key == "baseurl" || key == "gpgkey"])
		}
	}
	text := "[" + a.Name + "]\n"
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text += key + " = " + strings.ReplaceAll(settings[key], "\n", "\n\t") + "\n"
	}
	return section{a.Name, text + "\n"}
}

func (a *repositoryArgs) check() error {
	switch {
	case a.Name == "" || strings.ContainsAny(a.Name, "[]\r\n"):
		return fmt.Errorf("%q is not a valid id for a repository", a.Name)
	case a.State == "present" && a.BaseURL == nil && a.MirrorList == nil && a.Metalink == nil:
		return errors.New("state is present but any of the following are missing: baseurl, mirrorlist, metalink")
	case a.State == "present" && a.Description == nil:
		return errors.New("state is present but all of the following are missing: description")
	case !managed.Peek(a.ReposDir, true).IsFolder():
		return fmt.Errorf("Repo directory '%s' does not exist.", a.ReposDir)
	}
	return nil
}

// edit returns a file's new text, in which other repositories are as they were.
func (a *repositoryArgs) edit(text string) string {
	sections, wanted := parseSections(text), a.section()
	i := slices.IndexFunc(sections, func(s section) bool { return s.id == a.Name })
	switch {
	case a.State == "absent" && i < 0, a.State == "present" && i >= 0 && maps.Equal(sections[i].settings(), wanted.settings()):
		return text
	case a.State == "absent" && len(sections) == 2:
		return ""
	case a.State == "absent":
		sections = slices.Delete(sections, i, i+1)
	case i >= 0:
		sections[i] = wanted
	case text != "" && !strings.HasSuffix(text, "\n"):
		return text + "\n\n" + wanted.text
	default:
		return text + wanted.text
	}
	var edited strings.Builder
	for _, s := range sections {
		edited.WriteString(s.text)
	}
	return edited.String()
}

func runRepository(ctx context.Context, h tool.Host, args *repositoryArgs) (*repositoryResult, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	path := filepath.Join(args.ReposDir, cmp.Or(args.File, args.Name)+".repo")
	content, err := os.ReadFile(path)
	if err != nil && !managed.IsMissing(err) {
		return nil, managed.Failure("read", path, err)
	}
	text := args.edit(string(content))
	r := &repositoryResult{Repo: args.Name, State: args.State, Diff: module.Diff{Before: string(content), After: text, BeforeHeader: path, AfterHeader: path}}
	if text != "" {
		r.Changed, err = tool.EnsureFile(ctx, h, path, text, managed.Attributes(args.Attributes))
		return r, err
	}
	if r.Changed = len(content) > 0; r.Changed && !h.Check {
		return r, managed.Remove(path)
	}
	return r, nil
}
