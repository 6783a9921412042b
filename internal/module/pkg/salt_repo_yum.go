package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/rpm"
)

type yumRepositories struct {
	*repoArgs
	host resource.Host
}

func (r *yumRepositories) find(id string) (*rpm.Repository, error) {
	all, err := rpm.ReadRepositories(r.host.Root + r.BaseDir)
	if i := slices.IndexFunc(all, func(repo rpm.Repository) bool { return repo.ID == id }); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

func describeSection(section rpm.Section) *value.Dict {
	described := value.NewDict(0)
	settings := section.Settings()
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		described.Set(key, settings[key])
	}
	if comments := section.Comments(); comments != nil {
		described.Set("comments", value.Strings(comments))
	}
	return described
}

func (r *yumRepositories) list() (*value.Dict, error) {
	all, err := rpm.ReadRepositories(r.host.Root + r.BaseDir)
	byID := value.NewDict(len(all))
	for _, repo := range all {
		described := describeSection(repo.Section)
		described.Set("file", repo.Path)
		byID.Set(repo.ID, described)
	}
	return byID, err
}

func (r *yumRepositories) get(id string) (*value.Dict, error) {
	repo, err := r.find(id)
	if repo == nil {
		return value.NewDict(0), err
	}
	return describeSection(repo.Section), nil
}

// spellSetting writes a value for a .repo file, where each URL has a line of its own.
func spellSetting(key string, v any) string {
	items, isList := value.Items(v)
	switch {
	case v == nil:
		return ""
	case v == true:
		return "1"
	case v == false:
		return "0"
	case !isList:
		items = []any{v}
	}
	var lines []string
	for _, item := range items {
		for line := range strings.Lines(value.Str(item)) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	lines = filter(lines, func(line string) bool { return line != "" })
	if isList && key != "baseurl" && key != "gpgkey" {
		return strings.Join(lines, " ")
	}
	return strings.Join(lines, "\n")
}

// wanted returns the settings that the arguments give. baseurl and mirrorlist exclude each other, so
// giving one clears the other.
func (r *yumRepositories) wanted() (settings []rpm.Setting, err error) {
	given := value.NewDict(0)
	given.Update(r.Settings)
	if r.HumanName != "" {
		given.Set("name", r.HumanName)
	}
	if enabled := r.enabled(); enabled != nil {
		given.Set("enabled", *enabled)
	}
	hasBase := value.Truthy(given.Get("baseurl"))
	hasMirrors := value.Truthy(given.Get("mirrorlist"))
	switch {
	case hasBase && hasMirrors:
		return nil, errors.New("Only one of 'mirrorlist' and 'baseurl' can be specified")
	case hasBase:
		given.Set("mirrorlist", nil)
	case hasMirrors:
		given.Set("baseurl", nil)
	}
	for key, v := range given.Fields() {
		if strings.ContainsAny(key, "=[\r\n") {
			return nil, fmt.Errorf("%q is not a setting's name", key)
		}
		settings = append(settings, rpm.Setting{Key: strings.ToLower(key), Value: spellSetting(key, v)})
	}
	return settings, nil
}

// isSame compares two values of a setting. dnf accepts several spellings of yes and of no.
func isSame(current, wanted string) bool {
	meaning, err := value.ToBool(current)
	return current == wanted || err == nil && current != "" && wanted == spellSetting("", meaning)
}

func (r *yumRepositories) ensure(ctx context.Context, id string) (*value.Dict, error) {
	if id == "" || strings.ContainsAny(id, "[]/ \r\n") {
		return nil, fmt.Errorf("%q is not a valid id for a repository", id)
	}
	old, err := r.find(id)
	settings, settingsErr := r.wanted()
	if err := cmp.Or(err, settingsErr); err != nil {
		return nil, err
	}
	blank := rpm.Repository{Section: rpm.Section{ID: id, Text: "[" + id + "]\n\n"}, Path: filepath.Join(r.host.Root+r.BaseDir, id+".repo")}
	repo := *cmp.Or(old, &blank)
	if old != nil && old.Settings()["enabled"] == "" { // a repository is enabled unless it says otherwise
		settings = filter(settings, func(s rpm.Setting) bool { return s != rpm.Setting{Key: "enabled", Value: "1"} })
	}
	changes := r.edit(&repo, settings)
	now := repo.Settings()
	switch {
	case changes.Len() == 0 && old != nil:
		return changes, nil
	case now["baseurl"]+now["mirrorlist"]+now["metalink"] == "":
		return nil, errors.New("either a baseurl or a mirrorlist needs to be given")
	case old == nil:
		changes = value.DictOf("repo", id)
	}
	if err := repo.Save(ctx, r.host); err != nil {
		return nil, err
	}
	return changes, nil
}

func (r *yumRepositories) edit(repo *rpm.Repository, settings []rpm.Setting) *value.Dict {
	changes := value.NewDict(0)
	before := describeSection(repo.Section)
	for _, setting := range settings {
		if !isSame(before.Text(setting.Key), setting.Value) {
			repo.Section = repo.With(setting)
			changes.Set(setting.Key, oldAndNew(before.Get(setting.Key), describeSection(repo.Section).Get(setting.Key)))
		}
	}
	var comments []string
	for line := range strings.Lines(strings.Join(r.Comments, "\n")) {
		comments = append(comments, strings.TrimSpace(strings.TrimLeft(line, "#")))
	}
	if r.Comments != nil && !slices.Equal(comments, repo.Comments()) {
		repo.Section = repo.WithComments(comments)
		changes.Set("comments", oldAndNew(before.Get("comments"), value.Strings(comments)))
	}
	return changes
}

func (r *yumRepositories) remove(ctx context.Context, id string) (*value.Dict, error) {
	repo, err := r.find(id)
	if repo == nil {
		return nil, err
	}
	repo.Text = ""
	if err := repo.Save(ctx, r.host); err != nil {
		return nil, err
	}
	return value.DictOf("repo", id), nil
}
