package redhat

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
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/rpm"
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

// formatSetting spells a value for a .repo file, where each URL has a line of its own.
func formatSetting(key string, v any) string {
	switch v {
	case true:
		return "1"
	case false:
		return "0"
	}
	items, isList := value.Items(v)
	if !isList {
		return value.Str(v)
	}
	var words []string
	for _, item := range items {
		words = append(words, value.Str(item))
	}
	if key == "baseurl" || key == "gpgkey" {
		return strings.Join(words, "\n")
	}
	return strings.Join(words, " ")
}

func (a *repositoryArgs) section() rpm.Section {
	given, _ := value.From(a.repoSettings).(*value.Dict)
	settings := map[string]string{}
	for key, v := range given.Fields() {
		settings[key] = formatSetting(key, v)
	}
	text := "[" + a.Name + "]\n"
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text += key + " = " + strings.ReplaceAll(settings[key], "\n", "\n\t") + "\n"
	}
	return rpm.Section{ID: a.Name, Text: text + "\n"}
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
	sections := rpm.ParseSections(text)
	wanted := a.section()
	i := slices.IndexFunc(sections, func(s rpm.Section) bool { return s.ID == a.Name })
	switch {
	case a.State == "absent" && i < 0, a.State == "present" && i >= 0 && maps.Equal(sections[i].Settings(), wanted.Settings()):
		return text
	case a.State == "absent" && len(sections) == 2:
		return ""
	case a.State == "absent":
		sections = slices.Delete(sections, i, i+1)
	case i >= 0:
		sections[i] = wanted
	case text != "" && !strings.HasSuffix(text, "\n"):
		return text + "\n\n" + wanted.Text
	default:
		return text + wanted.Text
	}
	var edited strings.Builder
	for _, s := range sections {
		edited.WriteString(s.Text)
	}
	return edited.String()
}

func runRepository(ctx context.Context, h resource.Host, args *repositoryArgs) (*repositoryResult, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	path := filepath.Join(args.ReposDir, cmp.Or(args.File, args.Name)+".repo")
	content, err := os.ReadFile(path)
	if err != nil && !managed.IsMissing(err) {
		return nil, managed.Failure("read", path, err)
	}
	text := args.edit(string(content))
	r := &repositoryResult{Repo: args.Name, State: args.State}
	r.Diff = module.Diff{Before: string(content), After: text, BeforeHeader: path, AfterHeader: path}
	if text != "" {
		r.Changed, err = managed.EnsureText(ctx, h, path, text, managed.Attributes(args.Attributes))
		return r, err
	}
	r.Changed = len(content) > 0
	if r.Changed && !h.Check {
		return r, managed.Remove(path)
	}
	return r, nil
}
