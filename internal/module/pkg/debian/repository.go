package debian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/aptsource"
)

// RetryArgs control the retries when updating the package lists.
type RetryArgs struct {
	Retries  int `arg:"update_cache_retries" default:"5" doc:"How many times to try to update the lists."`
	MaxDelay int `arg:"update_cache_retry_max_delay" default:"12" doc:"The most seconds between two tries; the wait doubles up to this."`
}

// Options returns apt's defaults, with these retries.
func (a RetryArgs) Options(shared pkg.Options) apt.Options {
	options := apt.Defaults(shared)
	options.RefreshTries = a.Retries
	options.RefreshMaxDelay = time.Duration(a.MaxDelay) * time.Second
	return options
}

type repositoryArgs struct {
	Repo          string `arg:"repo,required" doc:"A line for sources.list, or ppa:OWNER/NAME."`
	State         string `arg:"state" choices:"absent,present" default:"present" doc:"Whether apt should use the source."`
	Filename      string `arg:"filename" doc:"The file in sources.list.d for a new source, without .list; by default it is named after the address."`
	Mode          any    `arg:"mode" default:"0644" doc:"The permissions of a new file."`
	Codename      string `arg:"codename" doc:"The Ubuntu release to take from a PPA, if not the host's own."`
	ValidateCerts bool   `arg:"validate_certs" default:"true" doc:"Check certificates when fetching a PPA's key."`
	UpdateCache   bool   `arg:"update_cache" alias:"update-cache" default:"true" doc:"Update the lists of packages after a change, and undo the change if that fails."`
	RetryArgs
	InstallPythonApt bool `arg:"install_python_apt" doc:"For Ansible's own library, which Drover does not need."`
}

type repositoryResult struct {
	module.Result
	Repo    string        `json:"repo"`
	State   string        `json:"state"`
	Added   []string      `json:"sources_added"`
	Removed []string      `json:"sources_removed"`
	Diff    []module.Diff `json:"diff"`
}

func runRepository(ctx context.Context, call *module.Call, h resource.Host, args *repositoryArgs) (*repositoryResult, error) {
	archive, err := aptsource.ParsePPA(h, args.Repo, args.Codename)
	if err != nil {
		return nil, err
	}
	files, err := args.edit(h, archive)
	if err != nil {
		return nil, err
	}
	r := &repositoryResult{Result: module.Result{Changed: len(files) > 0}, Repo: args.Repo, State: args.State}
	for _, f := range files {
		diff := module.Diff{Before: f.Original, After: f.Text(), BeforeHeader: f.Path, AfterHeader: f.Path}
		if f.Original == "" {
			r.Added = append(r.Added, f.Path)
			diff.BeforeHeader = "/dev/null"
		} else if len(f.Lines) == 0 {
			r.Removed = append(r.Removed, f.Path)
			diff.AfterHeader = "/dev/null"
		}
		if call.Diff {
			r.Diff = append(r.Diff, diff)
		}
	}
	if !r.Changed || h.Check {
		return r, nil
	}
	if archive != nil && args.State == "present" {
		if err := archive.Trust(ctx, h, args.ValidateCerts); err != nil {
			return nil, err
		}
	}
	if err := args.save(ctx, h, files); err != nil {
		return nil, err
	}
	return r, nil
}

// edit returns the files that must change, with their new lines.
func (a *repositoryArgs) edit(h resource.Host, archive *aptsource.PPA) ([]*aptsource.File, error) {
	line := aptsource.ParseLine(a.Repo)
	spellings, name := []string{line.Source}, aptsource.SuggestedName(line.Source)
	if archive != nil {
		spellings = archive.Sources()
		name = aptsource.Underscored(a.Repo + "_" + archive.Codename)
	} else if !line.Enabled {
		return nil, fmt.Errorf("Invalid repository string: %s", a.Repo)
	}
	files, err := aptsource.ReadFiles(h)
	if err != nil {
		return nil, err
	}
	for _, source := range spellings {
		for _, f := range files {
			if a.State == "present" && f.Has(source) {
				return nil, nil
			}
			if a.State == "absent" && f.Has(source) {
				f.Remove(source)
			}
		}
	}
	if a.State == "present" && !slices.ContainsFunc(files, func(f *aptsource.File) bool { return f.Enable(spellings[0]) }) {
		path := cmp.Or(a.Filename, name) + ".list"
		if !strings.HasPrefix(path, "/") {
			path = h.Root + aptsource.Folder + path
		}
		f, err := aptsource.ReadFile(path)
		if err != nil {
			return nil, err
		}
		f.Lines = append(f.Lines, aptsource.Line{Source: spellings[0], Enabled: true})
		return []*aptsource.File{f}, nil
	}
	return slices.DeleteFunc(files, func(f *aptsource.File) bool { return !f.Changed }), nil
}

// save writes the files. If apt then cannot update, it restores them, because one bad source makes
// every later update fail.
func (a *repositoryArgs) save(ctx context.Context, h resource.Host, files []*aptsource.File) (err error) {
	for _, f := range files {
		err = errors.Join(err, f.Write(ctx, h, f.Text(), a.Mode))
	}
	if err == nil && a.UpdateCache {
		err = apt.New(h, a.Options(pkg.Options{})).Refresh(ctx)
	}
	if err != nil {
		for _, f := range files {
			err = errors.Join(err, f.Write(context.WithoutCancel(ctx), h, f.Original, a.Mode))
		}
	}
	return err
}
