package account

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// ownedBy returns the settings that give a file to a user.
func ownedBy(h resource.Host, user *passwd.User) *managed.Settings {
	return managed.Attributes{Owner: new(strconv.Itoa(user.UID)), Group: new(strconv.Itoa(user.GID))}.For(h)
}

// ensureHome creates the missing home of a user who exists, which no tool does.
func (e *userEditor) ensureHome(ctx context.Context, user *passwd.User) error {
	home := *cmp.Or(e.goal.Home, &user.Home)
	if _, err := managed.Stat(home, true); home == "" || !managed.IsMissing(err) {
		return nil
	}
	change := resource.Change{Subject: e.name, Property: HomeFolderProperty, New: home}
	return e.changes.Apply(e.host, change, func() error { return e.createHome(ctx, user, home) })
}

func (e *userEditor) createHome(ctx context.Context, user *passwd.User, home string) error {
	mode, err := e.homeMode()
	if err != nil {
		return err
	}
	if _, err := managed.MakeFolders(home); err != nil {
		return err
	}
	// The folder becomes the user's only once root has finished writing in it.
	private := managed.Attributes{Mode: int64(0o700)}.For(e.host)
	if _, err := private.Apply(ctx, home, true); err != nil {
		return err
	}
	settings := ownedBy(e.host, user)
	skeleton := *cmp.Or(e.goal.Skeleton, new(e.host.Root+"/etc/skel"))
	if err := copySkeleton(ctx, skeleton, home, settings); err != nil {
		return err
	}
	_, err = settings.WithMode(mode).Apply(ctx, home, true)
	return err
}

func (e *userEditor) homeMode() (int64, error) {
	if mode, err := strconv.ParseInt(setting(e.host, "HOME_MODE"), 8, 32); err == nil && e.goal.Umask == nil {
		return mode, nil
	}
	text := cmp.Or(setting(e.host, "UMASK"), "022")
	if e.goal.Umask != nil {
		text = *e.goal.Umask
	}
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
	found, err := file.Survey(skeleton, home, false)
	if err != nil {
		return err
	}
	for _, entry := range found {
		if err := copyEntry(ctx, entry, settings.WithMode(int64(entry.Mode))); err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(ctx context.Context, entry file.Entry, settings *managed.Settings) (err error) {
	switch entry.Kind {
	case file.Regular:
		return copyFile(ctx, entry.Path, entry.Name, settings)
	case file.Folder:
		_, err = managed.MakeFolders(entry.Name)
	case file.Link:
		err = managed.Symlink(entry.Target, entry.Name)
	}
	if err == nil {
		_, err = settings.Apply(ctx, entry.Name, false)
	}
	return err
}

func copyFile(ctx context.Context, from, to string, settings *managed.Settings) error {
	return file.Read(from, func(content io.Reader) error { return settings.Write(ctx, &managed.File{Path: to, Content: content}) })
}
