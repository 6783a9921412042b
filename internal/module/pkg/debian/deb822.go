package debian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/aptsource"
	"example.com/drover/internal/resource/pkg/pgp"
)

type deb822Args struct {
	Name          string   `arg:"name,required" doc:"The source's name, which also names its files."`
	State         string   `arg:"state" choices:"absent,present" default:"present" doc:"Whether the source should exist."`
	Types         []string `arg:"types" choices:"deb,deb-src" default:"deb" doc:"The kinds of package to look for."`
	URIs          []string `arg:"uris" doc:"The addresses of the archive."`
	Suites        []string `arg:"suites" doc:"The releases, or a path that ends with a slash."`
	Components    []string `arg:"components" doc:"The sections of a suite, such as main."`
	Architectures []string `arg:"architectures" doc:"The architectures to look for."`
	Languages     []string `arg:"languages" doc:"The languages of descriptions to fetch."`
	Targets       []string `arg:"targets" doc:"The kinds of index to fetch."`
	SignedBy      string   `arg:"signed_by" doc:"The key: a URL, a path, fingerprints or an armored block."`
	Enabled       *bool    `arg:"enabled" doc:"Whether apt uses the source."`
	Trusted       *bool    `arg:"trusted" doc:"Trust the source whatever its signature."`
	AllowInsecure *bool    `arg:"allow_insecure" doc:"Accept the source unsigned."`
	AllowWeak     *bool    `arg:"allow_weak" doc:"Accept a weak signature."`
	AllowLapse    *bool    `arg:"allow_downgrade_to_insecure" doc:"Accept the source if it ceases to be signed."`
	ByHash        *bool    `arg:"by_hash" doc:"Fetch indexes by their hashes."`
	PDiffs        *bool    `arg:"pdiffs" doc:"Update indexes by their differences."`
	CheckDate     *bool    `arg:"check_date" doc:"Refuse a release that is dated in the future."`
	CheckValid    *bool    `arg:"check_valid_until" doc:"Refuse a release that has expired."`
	DateMaxFuture *int     `arg:"date_max_future" doc:"How many seconds ahead a release may be dated."`
	InReleasePath string   `arg:"inrelease_path" doc:"Where the InRelease file is, from its usual place."`
	Mode          any      `arg:"mode" default:"0644" doc:"The file's permissions."`
	InstallPython bool     `arg:"install_python_debian" doc:"For Ansible's own library, which Drover does not need."`
}

type deb822Result struct {
	module.Result
	*fileargs.Info
	Repo    *string `json:"repo"`
	Dest    string  `json:"dest"`
	KeyFile *string `json:"key_filename"`
}

func runDeb822(ctx context.Context, h resource.Host, args *deb822Args) (*deb822Result, error) {
	slug := args.slug()
	if slug == "" {
		return nil, fmt.Errorf("the name %q has no letter or digit to name a file with", args.Name)
	}
	r := &deb822Result{Dest: h.Root + aptsource.Folder + slug + ".sources"}
	keyStem := h.Root + "/etc/apt/keyrings/" + slug
	if args.State == "absent" {
		r.KeyFile = new(keyStem + ".gpg")
		return r, r.remove(h, r.Dest, keyStem+".asc", keyStem+".gpg")
	}
	signedBy := args.SignedBy
	if scheme, _, ok := strings.Cut(signedBy, "://"); ok && !strings.ContainsAny(scheme, " \n/") {
		key, err := aptsource.FetchSmall(ctx, h, strings.TrimSpace(signedBy), true)
		if err != nil {
			return nil, fmt.Errorf("Could not fetch signed_by key: %w", err)
		}
		signedBy = keyStem + ".gpg"
		if pgp.IsArmored(key) {
			signedBy = keyStem + ".asc"
		}
		r.KeyFile = &signedBy
		r.Changed, err = managed.EnsureText(ctx, h, signedBy, string(key), managed.Attributes{Mode: "0644"})
		if err != nil {
			return nil, err
		}
	}
	r.Repo = new(args.render(signedBy))
	changed, err := managed.EnsureText(ctx, h, r.Dest, *r.Repo, managed.Attributes{Mode: args.Mode})
	r.Changed = r.Changed || changed
	r.Info = fileargs.Describe(r.Dest)
	return r, err
}

func (r *deb822Result) remove(h resource.Host, paths ...string) (err error) {
	for _, path := range paths {
		if managed.Peek(path, false) != nil {
			r.Changed = true
			if !h.Check {
				err = errors.Join(err, managed.Remove(path))
			}
		}
	}
	return err
}

func (a *deb822Args) slug() string {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(a.Name), "_", " "))
	return strings.Map(func(r rune) rune {
		if aptsource.IsAlphanumeric(r) || r == '-' {
			return r
		}
		return -1
	}, strings.Join(words, "-"))
}

// render keeps Ansible's order and spelling, so that neither tool rewrites the other's file.
func (a *deb822Args) render(signedBy string) string {
	var text strings.Builder
	field := func(name string, words ...string) {
		content := strings.TrimSpace(strings.Join(words, " "))
		if !strings.Contains(content, "\n") {
			if content != "" {
				text.WriteString(name + ": " + content + "\n")
			}
			return
		}
		text.WriteString(name + ":\n")
		for line := range strings.Lines(content) {
			text.WriteString("    " + cmp.Or(strings.TrimSpace(line), ".") + "\n")
		}
	}
	flag := func(name string, set *bool) {
		switch {
		case set == nil:
		case *set:
			field(name, "yes")
		default:
			field(name, "no")
		}
	}
	flag("Allow-Downgrade-To-Insecure", a.AllowLapse)
	flag("Allow-Insecure", a.AllowInsecure)
	flag("Allow-Weak", a.AllowWeak)
	field("Architectures", a.Architectures...)
	flag("By-Hash", a.ByHash)
	flag("Check-Date", a.CheckDate)
	flag("Check-Valid-Until", a.CheckValid)
	field("Components", a.Components...)
	if a.DateMaxFuture != nil {
		field("Date-Max-Future", strconv.Itoa(*a.DateMaxFuture))
	}
	flag("Enabled", a.Enabled)
	field("Inrelease-Path", a.InReleasePath)
	field("Languages", a.Languages...)
	field("X-Repolib-Name", a.Name)
	flag("Pdiffs", a.PDiffs)
	field("Signed-By", signedBy)
	field("Suites", a.Suites...)
	field("Targets", a.Targets...)
	flag("Trusted", a.Trusted)
	field("Types", a.Types...)
	field("URIs", a.URIs...)
	return text.String()
}
