package file

import (
	"context"
	"errors"
	"hash"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

type checksumArgs struct {
	Algorithm string `arg:"checksum_algorithm" alias:"checksum,checksum_algo" choices:"md5,sha1,sha224,sha256,sha384,sha512" default:"sha1" doc:"The kind of checksum."`
}

func (a checksumArgs) newHash() hash.Hash {
	digest, _ := managed.NewDigest(a.Algorithm) // the choices are the names that it knows
	return digest
}

type statArgs struct {
	Path        string `arg:"path,required,path" alias:"dest,name" doc:"The file to describe."`
	Follow      bool   `arg:"follow" doc:"Describe what a link leads to."`
	GetChecksum bool   `arg:"get_checksum" default:"true" doc:"Give a checksum of the content."`
	GetMime     bool   `arg:"get_mime" alias:"mime,mime_type,mime-type" default:"true" doc:"Give the type and character set, if the file program is installed."`
	GetFlags    bool   `arg:"get_attributes" alias:"attr,attributes" default:"true" doc:"Give the flags that lsattr shows."`
	GetLabel    bool   `arg:"get_selinux_context" doc:"Give the SELinux context."`
	checksumArgs
}

// description is what both stat and find say of a file.
type description struct {
	Path       string  `json:"path"`
	Mode       string  `json:"mode"`
	IsFolder   bool    `json:"isdir"`
	IsChar     bool    `json:"ischr"`
	IsBlock    bool    `json:"isblk"`
	IsRegular  bool    `json:"isreg"`
	IsPipe     bool    `json:"isfifo"`
	IsLink     bool    `json:"islnk"`
	IsSocket   bool    `json:"issock"`
	UID        int     `json:"uid"`
	GID        int     `json:"gid"`
	Size       int64   `json:"size"`
	Inode      uint64  `json:"inode"`
	Device     uint64  `json:"dev"`
	Links      uint64  `json:"nlink"`
	Accessed   float64 `json:"atime"`
	Modified   float64 `json:"mtime"`
	Changed    float64 `json:"ctime"`
	UserWrite  bool    `json:"wusr"`
	UserRead   bool    `json:"rusr"`
	UserRun    bool    `json:"xusr"`
	GroupWrite bool    `json:"wgrp"`
	GroupRead  bool    `json:"rgrp"`
	GroupRun   bool    `json:"xgrp"`
	OtherWrite bool    `json:"woth"`
	OtherRead  bool    `json:"roth"`
	OtherRun   bool    `json:"xoth"`
	SetUID     bool    `json:"isuid"`
	SetGID     bool    `json:"isgid"`
	Checksum   string  `json:"checksum,omitempty"`
}

func describe(path string, s *managed.Status) description {
	has := func(bit uint32) bool { return s.Mode&bit != 0 }
	mode := managed.Octal(s.Mode)
	return description{
		Path: path, Mode: mode[len(mode)-4:], UID: s.UID, GID: s.GID, Size: s.Size, Inode: s.Inode, Device: s.Device, Links: s.Links,
		IsFolder: s.IsFolder(), IsRegular: s.IsRegular(), IsLink: s.IsLink(),
		IsChar: s.Type == unix.S_IFCHR, IsBlock: s.Type == unix.S_IFBLK, IsPipe: s.Type == unix.S_IFIFO, IsSocket: s.Type == unix.S_IFSOCK,
		Accessed: seconds(s.Accessed), Modified: seconds(s.Modified), Changed: seconds(s.Changed),
		UserRead: has(0o400), UserWrite: has(0o200), UserRun: has(0o100),
		GroupRead: has(0o040), GroupWrite: has(0o020), GroupRun: has(0o010),
		OtherRead: has(0o004), OtherWrite: has(0o002), OtherRun: has(0o001),
		SetUID: has(0o4000), SetGID: has(0o2000),
	}
}

type statDetails struct {
	description
	Blocks     int64  `json:"blocks"`
	BlockSize  int64  `json:"block_size"`
	DeviceType uint64 `json:"device_type"`
	Readable   bool   `json:"readable"`
	Writeable  bool   `json:"writeable"`
	Executable bool   `json:"executable"`
	LinkSource string `json:"lnk_source,omitempty"`
	LinkTarget string `json:"lnk_target,omitempty"`
	Owner      string `json:"pw_name,omitempty"`
	Group      string `json:"gr_name,omitempty"`
	MimeType   string `json:"mimetype,omitempty"`
	Charset    string `json:"charset,omitempty"`
	*inodeFlags
	Label []any `json:"selinux_context,omitempty"`
}

type statResult struct {
	module.Result
	Stat struct {
		Exists bool `json:"exists"`
		*statDetails
	} `json:"stat"`
}

func runStat(ctx context.Context, call *module.Call, args *statArgs) (*statResult, error) {
	result := &statResult{}
	path := args.Path
	status, err := managed.Stat(path, args.Follow)
	if errors.Is(err, fs.ErrNotExist) {
		return result, nil
	} else if err != nil {
		return nil, err
	}
	d := &statDetails{
		description: describe(path, status), Blocks: status.Blocks, BlockSize: status.BlockSize, DeviceType: status.Rdev,
		Readable: unix.Access(path, unix.R_OK) == nil, Writeable: unix.Access(path, unix.W_OK) == nil, Executable: unix.Access(path, unix.X_OK) == nil,
		Owner: userName(status.UID), Group: groupName(status.GID),
	}
	if status.IsLink() {
		d.LinkSource = managed.RealPath(path)
		d.LinkTarget, _ = os.Readlink(path)
	}
	if args.GetChecksum && status.IsRegular() && d.Readable {
		d.Checksum, _ = managed.Checksum(path, args.newHash()) // much of /proc and /sys only seems readable
	}
	if args.GetMime {
		d.MimeType, d.Charset = mimeOf(ctx, call, path)
	}
	if args.GetFlags {
		d.inodeFlags = new(inodeFlags(managed.ReadFlags(path)))
	}
	if args.GetLabel {
		d.Label = labelOf(path, args.Follow)
	}
	result.Stat.Exists, result.Stat.statDetails = true, d
	return result, nil
}

func userName(uid int) string {
	if user := passwd.UserByID(uid); user != nil {
		return user.Name
	}
	return ""
}

func groupName(gid int) string {
	if group := passwd.GroupByID(gid); group != nil {
		return group.Name
	}
	return ""
}

func labelOf(path string, follow bool) []any {
	label := managed.Label(path, follow)
	if label == "" {
		return make([]any, 3)
	}
	var parts []any
	for _, part := range managed.LabelParts(label) {
		parts = append(parts, part)
	}
	return parts
}

// mimeOf returns what the file program says, running it only if that depends on
// the content.
func mimeOf(ctx context.Context, call *module.Call, path string) (mimeType, charset string) {
	const unknown = "unknown"
	status := managed.Peek(path, false)
	if _, err := call.FindTool("file"); err != nil || status == nil || managed.Peek(path, true) == nil {
		return unknown, unknown
	}
	if kind := inodeKind(status); kind != "" {
		return "inode/" + kind, "binary"
	}
	output, _ := call.RunTool(ctx, "file", "--brief", "--mime-type", "--mime-encoding", "--", path)
	mimeType, charset, found := strings.Cut(strings.TrimSpace(output.Stdout), "; charset=")
	if !found {
		return unknown, unknown
	}
	return mimeType, charset
}

func inodeKind(status *managed.Status) string {
	switch status.Type {
	case unix.S_IFDIR:
		return "directory"
	case unix.S_IFLNK:
		return "symlink"
	case unix.S_IFCHR:
		return "chardevice"
	case unix.S_IFBLK:
		return "blockdevice"
	case unix.S_IFIFO:
		return "fifo"
	case unix.S_IFSOCK:
		return "socket"
	}
	if status.Size == 0 {
		return "x-empty"
	}
	return ""
}

// inodeFlags is managed.Flags as a result has it.
type inodeFlags struct {
	Version *string  `json:"version"`
	Names   []string `json:"attributes"`
	Letters string   `json:"attr_flags"`
}
