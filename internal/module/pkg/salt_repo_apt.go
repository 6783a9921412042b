package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/aptsource"
)

type aptRepoArgs struct {
	aptKeyArgs
	PPA           string   `arg:"ppa" doc:"On Ubuntu, OWNER/NAME of an archive on Launchpad, in place of the line."`
	File          string   `arg:"file" doc:"The file for apt's line; by default /etc/apt/sources.list."`
	CleanFile     bool     `arg:"clean_file" doc:"If the line changes, drop all else from that file."`
	URI           string   `arg:"uri" doc:"The address, in place of the line's."`
	Dist          string   `arg:"dist" doc:"The suite, in place of the line's."`
	Comps         []string `arg:"comps" doc:"The components, in place of the line's."`
	Architectures []string `arg:"architectures" doc:"The architectures, in place of the line's."`
	SignedBy      string   `arg:"signedby" doc:"The keyring, in place of the line's."`
	Refresh       bool     `arg:"refresh" default:"true" doc:"Update apt's lists after a change."`
	RefreshDB     *bool    `arg:"refresh_db" doc:"The older name of refresh."`
}

type aptRepositories struct {
	*repoArgs
	call *module.Call
	host resource.Host
}

// aptRepository is a repository's name, resolved into source entries.
type aptRepository struct {
	name    string
	archive *aptsource.PPA
	// spellings are the alternative entries that may stand for it. There are none if the name is not a
	// valid source.
	spellings []aptsource.Entry
}

func (r *aptRepositories) resolve(name string) (repo aptRepository, err error) {
	if r.PPA != "" && aptsource.IsUbuntu(r.host) {
		name = "ppa:" + strings.TrimPrefix(r.PPA, "ppa:")
	}
	repo.name = name
	lines := []string{name}
	if aptsource.IsUbuntu(r.host) {
		repo.archive, err = aptsource.ParsePPA(r.host, name, "")
	}
	if repo.archive != nil {
		lines = repo.archive.Sources()
	}
	for _, line := range lines {
		if e, isEntry := aptsource.ParseLine(line).Entry(); isEntry {
			repo.spellings = append(repo.spellings, e)
		}
	}
	return repo, err
}

// override applies the arguments that replace parts of a line.
func (r *aptRepositories) override(e aptsource.Entry) aptsource.Entry {
	e.URI, e.Suite = cmp.Or(r.URI, e.URI), cmp.Or(r.Dist, e.Suite)
	e.Enabled = *cmp.Or(r.enabled(), &e.Enabled)
	if comps := module.SplitNames(r.Comps...); len(comps) > 0 {
		e.Components = comps
	}
	if r.Comments != nil {
		e.Comment = strings.Join(strings.Fields(strings.Join(r.Comments, " ")), " ")
	}
	return e.WithOption("arch", strings.Join(module.SplitNames(r.Architectures...), ",")).WithOption("signed-by", r.SignedBy)
}

func describeEntry(e aptsource.Entry) *value.Dict {
	return value.DictOf(
		"comps", value.Strings(e.Components), "disabled", !e.Enabled, "dist", e.Suite, "type", e.Type, "uri", e.URI, "line", e.Line().String(),
		"architectures", value.Strings(module.SplitNames(e.Option("arch"))), "signedby", e.Option("signed-by"),
	)
}

func describePlaced(p aptsource.Placed) *value.Dict {
	described := describeEntry(p.Entry)
	described.Set("file", p.File.Path)
	return described
}

func (r *aptRepositories) list() (*value.Dict, error) {
	sources, err := aptsource.Read(r.host)
	byURI := value.NewDict(0)
	for _, p := range sources.All() {
		others, _ := value.Items(byURI.Get(p.URI))
		byURI.Set(p.URI, value.NewList(append(others, describePlaced(p))...))
	}
	return byURI, err
}

func (r *aptRepositories) get(name string) (*value.Dict, error) {
	repo, err := r.resolve(name)
	sources, readErr := aptsource.Read(r.host)
	if found := sources.Find(repo.spellings...); found != nil {
		return describePlaced(*found), nil
	}
	return value.NewDict(0), cmp.Or(err, readErr)
}

func (r *aptRepositories) ensure(ctx context.Context, name string) (*value.Dict, error) {
	repo, err := r.resolve(name)
	sources, readErr := aptsource.Read(r.host)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	if len(repo.spellings) == 0 {
		return nil, errors.New("it is not a well formatted definition: write deb URI SUITE COMPONENT..., or on Ubuntu ppa:OWNER/NAME")
	}
	wanted := r.override(repo.spellings[0])
	old := cmp.Or(sources.Find(wanted), sources.Find(repo.spellings...))
	changes := value.DictOf("repo", repo.name)
	if old != nil {
		wanted = r.mergeWithExisting(wanted, old.Entry, repo)
		changes = entryChanges(old.Entry, wanted)
	}
	if changes.Len() == 0 && r.lacksKeyring(wanted) {
		changes.Set("signedby", oldAndNew("", wanted.Option("signed-by")))
	}
	if changes.Len() == 0 || r.host.Check {
		return changes, nil
	}
	if err := r.trust(ctx, repo, wanted); err != nil {
		return nil, err
	}
	path := r.File
	if path == "" && old == nil && repo.archive != nil {
		path = fmt.Sprintf("%s%s-ubuntu-%s-%s.list", r.host.Root+aptsource.Folder, repo.archive.Owner, repo.archive.Name, repo.archive.Codename)
	}
	if err := sources.Put(wanted, old, path, r.CleanFile && r.File != ""); err != nil {
		return nil, err
	}
	return changes, r.save(ctx, sources)
}

// mergeWithExisting returns wanted, with the parts that the arguments do not specify taken from the
// existing entry.
func (r *aptRepositories) mergeWithExisting(wanted, old aptsource.Entry, repo aptRepository) aptsource.Entry {
	if repo.archive != nil {
		return r.override(aptsource.Entry{
			Type: old.Type, URI: old.URI, Suite: old.Suite, Options: old.Options, Components: old.Components, Comment: old.Comment, Enabled: true,
		})
	}
	if r.Comments == nil {
		wanted.Comment = old.Comment
	}
	return wanted
}

func entryChanges(old, wanted aptsource.Entry) *value.Dict {
	changes := value.NewDict(0)
	if old.Equals(wanted) && old.Enabled == wanted.Enabled && old.Comment == wanted.Comment {
		return changes
	}
	before := describeEntry(old)
	for key, v := range describeEntry(wanted).Fields() {
		if !value.Equal(before.Get(key), v) {
			changes.Set(key, oldAndNew(before.Get(key), v))
		}
	}
	return changes
}

func (r *aptRepositories) save(ctx context.Context, sources *aptsource.List) error {
	if err := sources.Save(ctx); err != nil || !*cmp.Or(r.RefreshDB, &r.Refresh) {
		return err
	}
	return apt.New(r.host, new(managerArgs).aptOptions(pkg.Options{})).Refresh(ctx)
}

func (r *aptRepositories) remove(ctx context.Context, name string) (*value.Dict, error) {
	repo, err := r.resolve(name)
	sources, readErr := aptsource.Read(r.host)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	changes := value.NewDict(0)
	for _, e := range repo.spellings {
		removed := sources.Remove(e)
		if repo.archive != nil {
			e.Type = "deb-src"
			if sources.Remove(e) {
				removed = true
			}
		}
		if removed {
			changes.Set("repo", repo.name)
		}
	}
	if changes.Len() == 0 || r.host.Check {
		return changes, nil
	}
	if err := r.save(ctx, sources); err != nil || len(r.KeyID) == 0 {
		return changes, err
	}
	changes.Set("keyid", r.KeyID[0])
	return changes, r.distrust(ctx)
}
