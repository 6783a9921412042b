package account

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"example.com/drover/internal/module/file"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// ownedBy returns the settings that give a file to a user.
func (t *userTask) ownedBy(user *passwd.User) *managed.Settings {
	return managed.Attributes{Owner: new(strconv.Itoa(user.UID)), Group: new(strconv.Itoa(user.GID))}.For(t.call.Host())
}

// ensureHome creates the missing home of a user who exists, which no tool does.
func (t *userTask) ensureHome(ctx context.Context, user *passwd.User) error {
	home := *cmp.Or(t.Home, &user.Home)
	if _, err := managed.Stat(home, true); home == "" || !managed.IsMissing(err) {
		return nil
	}
	if t.result.Changed = true; t.call.Check {
		return nil
	}
	mode, err := t.homeMode()
	if err != nil {
		return err
	}
	if _, err := managed.MakeFolders(home); err != nil {
		return err
	}
	// The folder becomes the user's only once root has finished writing in it.
	if _, err := (managed.Attributes{Mode: int64(0o700)}).For(t.call.Host()).Apply(ctx, home, true); err != nil {
		return err
	}
	settings := t.ownedBy(user)
	if err := copySkeleton(ctx, *cmp.Or(t.Skeleton, new(filepath.Join(string(t.db), "skel"))), home, settings); err != nil {
		return err
	}
	_, err = settings.WithMode(mode).Apply(ctx, home, true)
	return err
}

func (t *userTask) homeMode() (int64, error) {
	if mode, err := strconv.ParseInt(t.db.setting("HOME_MODE"), 8, 32); err == nil && t.Umask == nil {
		return mode, nil
	}
	text := *cmp.Or(t.Umask, new(cmp.Or(t.db.setting("UMASK"), "022")))
	umask, err := strconv.ParseInt(text, 8, 32)
	if err != nil {
		return 0, fmt.Errorf("the umask %q is not an octal number", text)
	}
	return 0o777 &^ umask, nil
}

func copySkeleton(ctx context.Context, skeleton, home string, settings *managed.Settings) error {
	if !managed.Peek(skeleton, true).IsFolder() { // /dev/null is the usual way to ask for none
		return nil
	}
	entries, err := file.Survey(skeleton, home, false)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = copyEntry(ctx, entries[i], settings.WithMode(int64(entries[i].Mode)))
	}
	return err
}

func copyEntry(ctx context.Context, entry file.Entry, settings *managed.Settings) (err error) {
	switch entry.Kind {
	case wire.Regular:
		return copyFile(ctx, entry.Path, entry.Name, settings)
	case wire.Folder:
		_, err = managed.MakeFolders(entry.Name)
	case wire.Link:
		err = managed.Symlink(entry.Target, entry.Name)
	}
	if err == nil {
		_, err = settings.Apply(ctx, entry.Name, false)
	}
	return err
}

func copyFile(ctx context.Context, from, to string, settings *managed.Settings) error {
	content, err := os.Open(from)
	if err != nil {
		return managed.Failure("read", from, err)
	}
	defer content.Close()
	return settings.Write(ctx, &managed.File{Path: to, Content: content})
}
