package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/draft"
)

// installInfo is where ansible-galaxy keeps a role's version.
const installInfo = "meta/.galaxy_install_info"

// Installer puts requirements in place, with what they depend on.
type Installer struct {
	RolesDir, CollectionsDir string
	// HasRole and HasCollection report whether one is installed anywhere.
	HasRole, HasCollection func(name string) bool
	// Force replaces what is listed and installed already. NoDeps leaves dependencies out.
	Force, NoDeps bool
	Say, Warn     func(text string)

	seen map[string]bool
}

// Install installs each requirement. It continues after a failure, and returns all the errors.
func (in *Installer) Install(ctx context.Context, listed []*Requirement) error {
	in.seen = map[string]bool{}
	var failures []error
	// Requirements that name only Galaxy are checked last, since another source may install them.
	var wanted []*Requirement
	queue := slices.Clone(listed) // dependencies are appended
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		r := queue[i]
		for _, key := range r.unknownKeys {
			in.Warn(r.At.Errorf("%s has no meaning in a requirements file, and is passed over", key).Error())
		}
		if r.origin == fromGalaxy {
			wanted = append(wanted, r)
			continue
		}
		needs, err := in.install(ctx, r, in.Force && i < len(listed))
		if err != nil {
			failures = append(failures, r.At.Errorf("%s: %w", r.shown(), err))
		} else if !in.NoDeps {
			queue = append(queue, needs...)
		}
	}
	for _, r := range wanted {
		has := in.HasRole
		if r.IsCollection {
			has = in.HasCollection
		}
		if !has(r.Name) && in.firstVisit("galaxy "+r.Name) {
			const format = "%s is only named, and Drover does not ask Galaxy: give its git URL or archive, or install it with ansible-galaxy"
			failures = append(failures, r.At.Errorf(format, r.Name))
		}
	}
	return errors.Join(append(failures, ctx.Err())...)
}

// firstVisit reports whether key is new, and records it.
func (in *Installer) firstVisit(key string) bool {
	isNew := !in.seen[key]
	in.seen[key] = true
	return isNew
}

func (in *Installer) install(ctx context.Context, r *Requirement, force bool) (needs []*Requirement, err error) {
	dest := filepath.Join(in.RolesDir, r.Name)
	if !in.firstVisit(fmt.Sprint(r.IsCollection, r.Name, cmp.Or(r.Name, r.Source+"#"+r.within))) {
		return nil, nil
	}
	if !r.IsCollection && exists(dest) && !force {
		in.Say(fmt.Sprintf("%s is installed already%s", r.Name, otherVersion(roleVersion(dest), r.Version)))
		return roleNeeds(dest)
	}
	scratch, err := draft.Folder("", "install")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	tree, err := r.fetch(ctx, scratch)
	if err != nil {
		return nil, err
	}
	from := fetched{tree, r.origin == fromFolder}
	if r.IsCollection {
		return in.installCollections(from, filepath.Join(tree, r.within), force)
	} else if !isRole(tree) {
		return nil, errors.New("it is not a role: it has no tasks, meta, defaults or library")
	}
	if err := in.place(from, tree, dest, func(dir string) error { return noteVersion(dir, r.Version) }); err != nil {
		return nil, err
	}
	in.Say(strings.TrimSpace(r.Name+" "+r.Version) + " is installed in " + dest)
	return roleNeeds(dest)
}

// exists, unlike loader.Exists, counts a dangling link: only --force may replace one.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRole(dir string) bool {
	return slices.ContainsFunc([]string{"tasks", "meta", "defaults", "library"}, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// document loads the first of the named files that exists in dir. It returns nil if none does.
func document(dir string, names ...string) (*value.Dict, error) {
	for _, name := range names {
		if path := filepath.Join(dir, name); exists(path) {
			return loader.NewLoader(nil, nil).LoadVars(path)
		}
	}
	return nil, nil
}

func roleVersion(dir string) string {
	info, _ := document(dir, installInfo) // on an error, the version is unknown
	return text(info, "version")
}

func otherVersion(have, want string) string {
	if want == "" || have == want {
		return ""
	}
	return fmt.Sprintf(", but not as version %s: --force replaces it", want)
}

func noteVersion(dir, version string) error {
	root, err := os.OpenRoot(dir) // the role's links must not lead the write elsewhere
	if err != nil {
		return err
	}
	defer root.Close()
	content, _ := value.DictOf("version", version).MarshalJSON() // text always encodes
	return errors.Join(root.MkdirAll("meta", 0o755), root.WriteFile(installInfo, append(content, '\n'), 0o644))
}

// roleNeeds returns the dependencies of the role in dir, except those that are the playbook's own roles.
func roleNeeds(dir string) (needs []*Requirement, err error) {
	meta, err := document(dir, "meta/main.yml", "meta/main.yaml")
	entries, _ := value.Items(meta.Get("dependencies"))
	for _, entry := range entries {
		r, unusable := parseRole(entry, meta.PositionOf("dependencies")) // such as one whose name is a template
		if unusable == nil && (r.origin == fromGit || strings.Contains(r.Source, "://") || r.origin == fromGalaxy && strings.Count(r.Source, ".") == 1) {
			needs = append(needs, r)
		}
	}
	if more := filepath.Join(dir, "meta", "requirements.yml"); err == nil && exists(more) {
		listed, err := Read(loader.NewLoader(nil, nil), more)
		return append(needs, listed...), err
	}
	return needs, err
}

var collectionPart = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// installCollections installs the collection in dir, or else those in its folders.
func (in *Installer) installCollections(from fetched, dir string, force bool) (needs []*Requirement, err error) {
	dirs := []string{dir}
	if info, err := collectionInfo(dir); info == nil && err == nil {
		entries, _ := os.ReadDir(dir) // a folder that cannot be read has no collections
		dirs = nil
		for _, entry := range entries {
			if info, err := collectionInfo(filepath.Join(dir, entry.Name())); entry.IsDir() && (info != nil || err != nil) {
				dirs = append(dirs, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(dirs) == 0 {
		return nil, errors.New("it is not a collection: it has no galaxy.yml or MANIFEST.json")
	}
	for _, dir := range dirs {
		more, err := in.installCollection(from, dir, force)
		needs = append(needs, more...)
		if err != nil {
			return nil, err
		}
	}
	return needs, nil
}

func collectionInfo(dir string) (*value.Dict, error) {
	if manifest, err := document(dir, "MANIFEST.json"); manifest != nil || err != nil {
		return manifest.Dict("collection_info"), err
	}
	return document(dir, "galaxy.yml")
}

func (in *Installer) installCollection(from fetched, dir string, force bool) (needs []*Requirement, err error) {
	info, err := collectionInfo(dir)
	namespace := text(info, "namespace")
	name := text(info, "name")
	version := text(info, "version")
	if err != nil || !collectionPart.MatchString(namespace) || !collectionPart.MatchString(name) {
		return nil, cmp.Or(err, fmt.Errorf("%q is not a collection's name", namespace+"."+name))
	}
	dest := filepath.Join(in.CollectionsDir, "ansible_collections", namespace, name)
	if exists(dest) && !force {
		have, _ := collectionInfo(dest) // on an error, the version is unknown
		in.Say(fmt.Sprintf("%s.%s is installed already%s", namespace, name, otherVersion(text(have, "version"), version)))
	} else if err := in.place(from, dir, dest, func(string) error { return nil }); err != nil {
		return nil, err
	} else {
		in.Say(fmt.Sprintf("%s.%s %s is installed in %s", namespace, name, version, dest))
	}
	for source, version := range info.Dict("dependencies").Fields() {
		r, err := parseCollection(value.DictOf("name", source, "version", version), value.Position{File: "the dependencies of " + namespace + "." + name})
		if err != nil {
			return nil, err
		}
		needs = append(needs, r)
	}
	return needs, nil
}
