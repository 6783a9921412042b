package file

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

func inspectFunctions() []*module.Module {
	return []*module.Module{
		pathTest("file.file_exists", "Return whether a path leads to a regular file.", true, (*managed.Status).IsRegular),
		pathTest("file.directory_exists", "Return whether a path leads to a folder.", true, (*managed.Status).IsFolder),
		pathTest("file.is_link", "Return whether a path is a symbolic link.", false, (*managed.Status).IsLink),
		property("file.get_mode", "Return a file's permissions, in octal.", func(s *managed.Status) any { return managed.Octal(s.Mode) }),
		property("file.get_user", "Return the name of a file's owner.", func(s *managed.Status) any { return userOrID(s.UID) }),
		property("file.get_group", "Return the name of a file's group.", func(s *managed.Status) any { return groupOrID(s.GID) }),
		property("file.get_uid", "Return the number of a file's owner.", func(s *managed.Status) any { return s.UID }),
		property("file.get_gid", "Return the number of a file's group.", func(s *managed.Status) any { return s.GID }),
		module.Function("file.stats path hash_type follow_symlinks", "Describe a file.", stats),
		module.Function("file.read path binary", "Return a file's content.", read),
		module.Function("file.readlink path canonicalize", "Return where a symbolic link leads.", readlink),
		module.Function("file.readdir path", "List a folder, with . and .. first.", readdir),
		module.Function("file.get_hash path form", "Return a file's digest.", getHash),
		module.Function("file.get_sum path form", "The same as file.get_hash.", getHash),
		module.Function("file.check_hash path file_hash", "Return whether a file has a digest.", checkHash),
	}
}

func pathTest(name, summary string, follow bool, is func(*managed.Status) bool) *module.Module {
	return module.Function(name+" path", summary, func(_ context.Context, _ *module.Call, args *pathArgs) (any, error) {
		return is(managed.Peek(args.Path, follow)), nil
	})
}

type followArgs struct {
	pathArgs
	Follow bool `arg:"follow_symlinks" default:"true" doc:"Describe what a link leads to."`
}

func property(name, summary string, of func(*managed.Status) any) *module.Module {
	return module.Function(name+" path follow_symlinks", summary, func(_ context.Context, _ *module.Call, args *followArgs) (any, error) {
		status, err := existing(args.Path, args.Follow)
		if err != nil {
			return nil, err
		}
		return of(status), nil
	})
}

// userOrID returns a user's name, or the number if no user has it.
func userOrID(uid int) any {
	if user := passwd.UserByID(uid); user != nil {
		return user.Name
	}
	return uid
}

func groupOrID(gid int) any {
	if group := passwd.GroupByID(gid); group != nil {
		return group.Name
	}
	return gid
}

// kindOf returns the name that file.stats has for a kind of file, and the letter that file.find has.
func kindOf(s *managed.Status) (name, letter string) {
	kind := map[uint32][2]string{
		unix.S_IFREG: {"file", "f"}, unix.S_IFDIR: {"dir", "d"}, unix.S_IFLNK: {"link", "l"}, unix.S_IFCHR: {"char", "c"},
		unix.S_IFBLK: {"block", "b"}, unix.S_IFIFO: {"pipe", "p"}, unix.S_IFSOCK: {"socket", "s"},
	}[s.Type]
	return kind[0], kind[1]
}

type statsArgs struct {
	followArgs
	HashType string `arg:"hash_type" doc:"Add a digest of this kind, as sum."`
}

func stats(_ context.Context, _ *module.Call, args *statsArgs) (any, error) {
	isDangling := managed.Peek(args.Path, true) == nil
	s, err := existing(args.Path, args.Follow && !isDangling)
	if err != nil {
		return nil, err
	}
	kind, _ := kindOf(s)
	described := value.DictOf("inode", s.Inode, "uid", s.UID, "gid", s.GID, "group", groupOrID(s.GID), "user", userOrID(s.UID),
		"atime", float64(s.Accessed.UnixMicro())/1e6, "mtime", float64(s.Modified.UnixMicro())/1e6, "ctime", float64(s.Changed.UnixMicro())/1e6,
		"size", s.Size, "mode", managed.Octal(s.Mode), "type", kind, "target", managed.RealPath(args.Path))
	if args.HashType != "" && s.IsRegular() {
		sum, err := digestOf(args.Path, args.HashType)
		described.Set("sum", sum)
		return described, err
	}
	return described, nil
}

type readArgs struct {
	pathArgs
	Binary bool `arg:"binary" doc:"Has no effect: the bytes are returned as they are."`
}

func read(_ context.Context, _ *module.Call, args *readArgs) (any, error) {
	return contentOf(args.Path)
}

type readlinkArgs struct {
	pathArgs
	Canonicalize bool `arg:"canonicalize" doc:"Follow every link, and return an absolute path."`
}

func readlink(_ context.Context, _ *module.Call, args *readlinkArgs) (any, error) {
	if !managed.Peek(args.Path, false).IsLink() {
		return nil, fmt.Errorf("A valid link was not specified: %s", args.Path)
	}
	if args.Canonicalize {
		return managed.RealPath(args.Path), nil
	}
	return os.Readlink(args.Path)
}

func readdir(_ context.Context, _ *module.Call, args *pathArgs) (any, error) {
	entries, err := os.ReadDir(args.Path)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, managed.Failure("list", args.Path, err)
}

func digestOf(path, form string) (string, error) {
	digest, err := managed.NewDigest(form)
	if err != nil {
		return "", err
	}
	if _, err := regular(path); err != nil {
		return "", err
	}
	return managed.Checksum(path, digest)
}

type hashArgs struct {
	pathArgs
	Form      string `arg:"form" default:"sha256" doc:"The kind of digest: md5, sha1, sha224, sha256, sha384 or sha512."`
	ChunkSize int    `arg:"chunk_size" doc:"Has no effect."`
}

func getHash(_ context.Context, _ *module.Call, args *hashArgs) (any, error) {
	return digestOf(args.Path, args.Form)
}

type checkHashArgs struct {
	pathArgs
	Hash string `arg:"file_hash,required" doc:"The digest, alone or as sha256:DIGEST."`
}

func checkHash(_ context.Context, _ *module.Call, args *checkHashArgs) (any, error) {
	form, want, isNamed := strings.Cut(strings.Replace(args.Hash, "=", ":", 1), ":")
	if !isNamed {
		bits := 8 * hex.DecodedLen(len(form))
		form, want = "sha"+strconv.Itoa(bits), form
		if older := map[int]string{128: "md5", 160: "sha1"}[bits]; older != "" {
			form = older
		}
	}
	got, err := digestOf(args.Path, form)
	return strings.EqualFold(got, want), err
}
