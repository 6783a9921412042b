package synchronize

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/file/tree"
)

// maxItems bounds a listing, which is one message.
const maxItems = 250_000

var errTooManyItems = fmt.Errorf("there are more than %d files to synchronize: send an archive instead", maxItems)

// Listing is what the sending side has, each folder before its content.
type Listing struct {
	// Base is the folder, on the sending side, to which the names are relative.
	Base  string `json:"base"`
	Items []Item `json:"items"`
}

// Item is a file, folder or link. It has a checksum only if the rules compare content.
type Item struct {
	wire.File
	Modified int64  `json:"modified"` // nanoseconds
	UID      int    `json:"uid"`
	GID      int    `json:"gid"`
	User     string `json:"user,omitempty"`
	Group    string `json:"group,omitempty"`
}

// Path returns where an item is on the sending side.
func (l Listing) Path(index int) string { return filepath.Join(l.Base, l.Items[index].Name) }

type lister struct {
	*Rules
	Listing
	owners *tree.OwnerNames
}

// List lists src, without what is excluded.
func (r *Rules) List(src string) (Listing, error) {
	l := &lister{Rules: r, owners: tree.NewOwnerNames()}
	name := "."
	l.Base = src
	if !strings.HasSuffix(src, "/") && path.Base(src) != ".." {
		l.Base, name = path.Dir(src), path.Base(src)
	}
	err := l.add(name, nil)
	return l.Listing, err
}

func (l *lister) add(name string, above []*managed.Status) error {
	at := filepath.Join(l.Base, name)
	status, err := managed.Stat(at, l.copyLinks || name == ".")
	if err != nil || name != "." && l.excludes(name, status.IsFolder()) {
		return err
	}
	item := Item{File: wire.File{Name: name, Mode: status.Mode}, Modified: status.Modified.UnixNano(), UID: status.UID, GID: status.GID}
	item.User, item.Group = l.owners.Names(status.UID, status.GID)
	switch {
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %q is not UTF-8, and cannot be sent: rename or exclude it", at)
	case len(l.Items) == maxItems:
		return errTooManyItems
	case status.IsFolder() && !l.recursive && !l.dirs, status.IsLink() && !l.links:
		return nil
	case status.IsFolder():
		item.Kind = wire.Folder
	case status.IsLink():
		item.Kind = wire.Link
		item.Target, err = os.Readlink(at)
	case !status.IsRegular():
		return fmt.Errorf("%s is a device, pipe or socket, which cannot be copied: exclude it", at)
	default:
		item.Size = status.Size
		if l.checksum {
			item.SHA1, err = managed.Checksum(at, sha1.New())
		}
	}
	l.Items = append(l.Items, item)
	if err != nil || !status.IsFolder() || !l.recursive && name != "." {
		return err
	}
	if slices.ContainsFunc(above, status.SameFile) {
		return fmt.Errorf("%s leads back to a folder above it: exclude it, or turn off copy_links", at)
	}
	children, err := os.ReadDir(at)
	for _, child := range children {
		if err := l.add(path.Join(name, child.Name()), append(above, status)); err != nil {
			return err
		}
	}
	return managed.Failure("list", at, err)
}
