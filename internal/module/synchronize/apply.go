package synchronize

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/file/tree"
)

// Fetch gets the content of some of a listing's items, and calls each for them in order.
type Fetch func(indexes []int, each func(index int, content io.Reader) error) error

// receiver is the side that changes.
type receiver struct {
	*Rules
	folder   string
	out      *tree.Writer
	owners   *tree.OwnerNames
	groups   []int
	uid, gid int // from --chown
	lines    []string
}

// Apply makes dest like the listing, which need not be trusted: nothing outside dest is changed.
func (r *Rules) Apply(ctx context.Context, call *module.Call, listing Listing, dest string, fetch Fetch) (*Result, error) {
	items := slices.Clone(listing.Items)
	rx := &receiver{Rules: r, folder: dest, owners: tree.NewOwnerNames()}
	if len(items) == 1 && items[0].Kind != wire.Folder && !strings.HasSuffix(dest, "/") && !managed.Peek(dest, true).IsFolder() {
		rx.folder = filepath.Dir(dest)
		items[0].Name = filepath.Base(dest)
	}
	err := rx.open(call)
	if err != nil {
		return nil, err
	}
	defer rx.out.Close()
	err = rx.receive(ctx, call.Check, items, fetch)
	if err == nil && (r.delete || r.deleteExcluded) {
		err = rx.prune(items)
	}
	if err == nil {
		err = rx.out.Finish()
	}
	result := &Result{Changed: len(rx.lines) > 0, Msg: managed.JoinLines(rx.lines), Lines: rx.lines}
	if call.Diff {
		result.Diff = map[string]string{"prepared": result.Msg}
	}
	return result, err
}

func (r *receiver) open(call *module.Call) (err error) {
	var chown managed.Attributes
	user, group, _ := strings.Cut(r.chown, ":")
	if user != "" {
		chown.Owner = &user
	}
	if group != "" {
		chown.Group = &group
	}
	r.uid, r.gid, err = chown.For(call.Host()).Owners()
	if err != nil && !call.Check {
		return err
	}
	r.groups, _ = os.Getgroups()
	if managed.Peek(r.folder, true) == nil && !call.Check {
		if above := filepath.Dir(filepath.Clean(r.folder)); managed.Peek(above, true) == nil {
			return fmt.Errorf("cannot create %s: %s does not exist", r.folder, above)
		}
		if _, err := managed.MakeFolders(r.folder); err != nil {
			return err
		}
		r.lines = append(r.lines, "cd+++++++++ ./")
	}
	r.out, err = tree.Open(r.folder, call.Check)
	return err
}

func (r *receiver) receive(ctx context.Context, dryRun bool, items []Item, fetch Fetch) error {
	var wanted []int
	entries, skipped := map[int]tree.Entry{}, map[string]bool{}
	for i, item := range items {
		if err := tree.CheckName(item.Name); err != nil || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		now := r.out.Peek(item.Name)
		if skipped[path.Dir(item.Name)] || now == nil && r.existingOnly || now != nil && !now.IsDir() && r.newOnly {
			skipped[item.Name] = true
			continue
		}
		e, err := r.entry(item, now)
		if err != nil {
			return err
		}
		if item.Kind == wire.Regular && !r.current(item, now) {
			if now == nil || !r.update || now.ModTime().UnixNano() <= item.Modified {
				wanted = append(wanted, i)
				entries[i] = e
				r.note(">f", item, e, now)
			}
		} else if err := r.place(item, e, now); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(r.folder, item.Name), err)
		}
	}
	if dryRun || len(wanted) == 0 {
		return nil
	}
	return fetch(wanted, func(i int, content io.Reader) error {
		if err := r.out.File(entries[i], content); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(r.folder, items[i].Name), err)
		}
		return nil
	})
}

func (r *receiver) entry(item Item, now fs.FileInfo) (tree.Entry, error) {
	e, isRoot := tree.Entry{Name: item.Name, UID: tree.Keep, GID: tree.Keep}, os.Geteuid() == 0
	if r.numeric {
		item.User, item.Group = "", ""
	}
	if r.owner && isRoot {
		e.UID = r.uid
		if e.UID == tree.Keep {
			e.UID = r.owners.User(item.User, item.UID)
		}
	}
	gid := r.gid
	if gid == tree.Keep {
		gid = r.owners.Group(item.Group, item.GID)
	}
	if r.group && (isRoot || slices.Contains(r.groups, gid)) {
		e.GID = gid
	}
	if r.times {
		e.Modified = time.Unix(0, item.Modified)
	}
	mode, err := r.modeOf(item.Mode&0o7777, item.Kind == wire.Folder)
	e.Mode = int(mode)
	if !r.perms {
		e.Mode &= 0o777 &^ int(managed.Umask())
		if now != nil && now.Mode()&fs.ModeSymlink == 0 {
			e.Mode = tree.Mode(now)
		}
	}
	return e, err
}

// current reports whether a file is up to date: by size and time as in rsync's quick check, or by checksum.
func (r *receiver) current(item Item, now fs.FileInfo) bool {
	switch {
	case now == nil || !now.Mode().IsRegular() || now.Size() != item.Size:
		return false
	case r.checksum:
		sum, err := managed.Checksum(filepath.Join(r.folder, item.Name), sha1.New())
		return err == nil && sum == item.SHA1
	}
	return r.sizeOnly || now.ModTime().Unix() == time.Unix(0, item.Modified).Unix()
}

// place creates a folder or link, or corrects the attributes of a file whose content is up to date.
func (r *receiver) place(item Item, e tree.Entry, now fs.FileInfo) (err error) {
	var changed bool
	kind := ".f"
	switch item.Kind {
	case wire.Folder:
		kind = ".d"
		if now == nil || !now.IsDir() {
			kind, now = "cd", nil
		}
		changed, err = r.out.Folder(e)
	case wire.Link:
		kind, now = "cL", nil
		changed, err = r.out.Symlink(e, item.Target)
	default:
		changed, err = r.out.Adjust(e, now)
	}
	if changed && (item.Name != "." || len(r.lines) == 0) {
		r.note(kind, item, e, now)
	}
	return err
}

func (r *receiver) note(kind string, item Item, e tree.Entry, now fs.FileInfo) {
	flags := []byte("+++++++++")
	if now != nil {
		uid, gid := tree.Owners(now)
		flags = []byte(".........")
		for i, differs := range []bool{
			r.checksum && kind == ">f", item.Kind == wire.Regular && item.Size != now.Size(), r.times && !e.SameTime(now),
			e.Mode != tree.Mode(now), e.UID != tree.Keep && e.UID != uid, e.GID != tree.Keep && e.GID != gid,
		} {
			if differs {
				flags[i] = "cstpog"[i]
			}
		}
	}
	suffix := map[wire.FileKind]string{wire.Folder: "/", wire.Link: " -> " + item.Target}[item.Kind]
	r.lines = append(r.lines, kind+string(flags)+" "+item.Name+suffix)
}

// prune removes, from each folder whose content was listed, what the listing lacks.
func (r *receiver) prune(items []Item) error {
	listed := map[string]bool{}
	for _, item := range items {
		listed[item.Name] = true
	}
	for _, item := range items {
		if now := r.out.Peek(item.Name); item.Kind == wire.Folder && now != nil && now.IsDir() && (r.recursive || item.Name == ".") {
			if _, err := r.clear(item.Name, listed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *receiver) clear(folder string, listed map[string]bool) (emptied bool, err error) {
	children, err := r.out.List(folder)
	emptied = err == nil
	for _, child := range children {
		name, suffix := path.Join(folder, child.Name()), ""
		isDeleted := !listed[name] && (r.deleteExcluded || !r.excludes(name, child.IsDir()))
		if isDeleted && child.IsDir() {
			suffix = "/"
			if err == nil {
				isDeleted, err = r.clear(name, listed)
			}
		}
		emptied = emptied && isDeleted
		if isDeleted && err == nil {
			r.lines = append(r.lines, "*deleting   "+name+suffix)
			err = r.out.Remove(name)
		}
	}
	return emptied, err
}
