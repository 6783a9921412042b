package fileops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func copyFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.copy src dst recurse remove_existing", "Copy a file or a folder, with its owner and permissions.", copyPath),
		module.Function("file.rename src dst", "Rename a file or folder within one file system.", rename),
		module.Function("file.move src dst", "Move a file or folder, into dst if that is a folder.", move),
	}
}

type pairArgs struct {
	Source string `arg:"src,required,path" doc:"The absolute path of the original."`
	Dest   string `arg:"dst,required,path" doc:"The new absolute path."`
}

func (a *pairArgs) examine(follow bool) (*managed.Status, error) {
	if err := absolute(a.Source, a.Dest); err != nil {
		return nil, err
	}
	return existing(a.Source, follow)
}

// apart refuses a copy that would never end, or would remove its own source.
func (a *pairArgs) apart() error {
	source, dest := strings.TrimSuffix(managed.RealPath(a.Source), "/")+"/", strings.TrimSuffix(managed.RealPath(a.Dest), "/")+"/"
	if strings.HasPrefix(dest, source) || strings.HasPrefix(source, dest) {
		return fmt.Errorf("cannot copy %s to %s: they are the same, or one is inside the other", a.Source, a.Dest)
	}
	return nil
}

type copyArgs struct {
	pairArgs
	Recurse        bool `arg:"recurse" doc:"Copy a folder, with all that is in it."`
	RemoveExisting bool `arg:"remove_existing" doc:"With a folder, first remove what is at dst."`
}

func copyPath(ctx context.Context, call *module.Call, args *copyArgs) (any, error) {
	source, err := args.examine(true)
	if err != nil {
		return nil, err
	}
	if source.IsFolder() && !args.Recurse {
		return nil, errors.New("Cannot copy a directory without recurse=True")
	}
	if !source.IsFolder() && managed.Peek(args.Dest, true).IsFolder() {
		return nil, fmt.Errorf("%s is a folder: end dst with the new file's name", args.Dest)
	}
	if err := args.apart(); err != nil {
		return nil, err
	}
	return call.Change(true, func() error {
		if source.IsFolder() && args.RemoveExisting {
			if err := managed.Remove(args.Dest); err != nil {
				return err
			}
		}
		return duplicate(ctx, call, managed.RealPath(args.Source), args.Dest)
	})
}

// duplicate copies a tree with its modes, its files' times and, for root, its owners. Links stay links.
func duplicate(ctx context.Context, call *module.Call, from, to string) error {
	status, err := existing(from, false)
	if err != nil {
		return err
	}
	attributes := managed.Attributes{Mode: managed.Octal(status.Mode)}
	if os.Geteuid() == 0 {
		attributes.Owner, attributes.Group = new(strconv.Itoa(status.UID)), new(strconv.Itoa(status.GID))
	}
	switch {
	case status.IsFolder():
		return duplicateFolder(ctx, call, from, to, attributes)
	case status.IsLink():
		target, err := os.Readlink(from)
		if err == nil {
			err = managed.Symlink(target, to)
		}
		if attributes.Mode = nil; err == nil {
			_, err = attributes.For(call.Host()).Apply(ctx, to, false)
		}
		return err
	case !status.IsRegular():
		return fmt.Errorf("cannot copy %s, which is not a file, folder or link", from)
	}
	// Its owner may have put a link in its place since.
	content, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return managed.Failure("read", from, err)
	}
	defer content.Close()
	if err := attributes.For(call.Host()).Write(ctx, &managed.File{Path: to, Content: content}); err != nil {
		return err
	}
	return managed.SetTimes(to, false, status.Accessed, status.Modified)
}

func duplicateFolder(ctx context.Context, call *module.Call, from, to string, attributes managed.Attributes) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return managed.Failure("list", from, err)
	}
	isNew := !managed.Peek(to, true).IsFolder()
	if isNew {
		if _, err := managed.MakeFolders(filepath.Dir(filepath.Clean(to))); err != nil {
			return err
		}
		if err := managed.CreatePrivate(filepath.Clean(to), true); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := duplicate(ctx, call, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	if isNew {
		_, err = attributes.For(call.Host()).Apply(ctx, filepath.Clean(to), false)
	}
	return err
}

func rename(_ context.Context, call *module.Call, args *pairArgs) (any, error) {
	if _, err := args.examine(false); err != nil {
		return nil, err
	}
	return call.Change(true, func() error { return managed.Rename(args.Source, args.Dest) })
}

func move(ctx context.Context, call *module.Call, args *pairArgs) (any, error) {
	if _, err := args.examine(false); err != nil {
		return nil, err
	}
	from, to := strings.TrimRight(args.Source, "/"), args.Dest
	if managed.Peek(to, true).IsFolder() {
		if to = filepath.Join(to, filepath.Base(from)); managed.Peek(to, false) != nil {
			return nil, fmt.Errorf("Destination path '%s' already exists", to)
		}
	}
	return call.Change(value.DictOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", args.Source, args.Dest)), func() error {
		if err := managed.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		if managed.Peek(from, false).IsFolder() {
			if err := args.apart(); err != nil {
				return err
			}
		}
		if err := duplicate(ctx, call, from, to); err != nil {
			return err
		}
		return managed.Remove(from)
	})
}
