package file

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type anyPathArgs struct {
	Name string `arg:"name,required,path" doc:"The path."`
}

func existsState(_ context.Context, _ *module.Call, args *anyPathArgs) (*module.StateResult, error) {
	if managed.Peek(args.Name, true) == nil {
		return nil, fmt.Errorf("Specified path %s does not exist", args.Name)
	}
	return module.Unchanged("Path %s exists", args.Name), nil
}

func missingState(_ context.Context, _ *module.Call, args *anyPathArgs) (*module.StateResult, error) {
	if managed.Peek(args.Name, true) != nil {
		return nil, fmt.Errorf("Specified path %s exists", args.Name)
	}
	return module.Unchanged("Path %s is missing", args.Name), nil
}

type touchStateArgs struct {
	nameArgs
	timesArgs
	MakeDirs bool `arg:"makedirs" doc:"Create the folders above it."`
}

func touchState(ctx context.Context, call *module.Call, args *touchStateArgs) (*module.StateResult, error) {
	missing := fmt.Errorf("Directory not present to touch file %s", args.Name)
	if err := (access{}).needFolder(ctx, call, args.Name, args.MakeDirs, missing); err != nil {
		return nil, err
	}
	old := managed.Peek(args.Name, true)
	if _, err := ensure(ctx, call, args.Name, file.Goal{Kind: file.AnyKind, Follow: true, Times: args.times()}); err != nil {
		return nil, err
	}
	if old == nil {
		return changed(call, value.DictOf("new", args.Name), "Created empty file %s", "File %s is set to be created", args.Name), nil
	}
	kind := file.Regular
	if old.IsFolder() {
		kind = file.Folder
	}
	return changed(call, value.DictOf("touched", args.Name), "Updated times on %s %s", "Times set to be updated on %s %s", kind, args.Name), nil
}

type nodeArgs struct {
	nameArgs
	ownerArgs
	Type  string `arg:"ntype,required" choices:"p,c,b" doc:"A pipe, a character device or a block device."`
	Major int    `arg:"major" doc:"The device's major number."`
	Minor int    `arg:"minor" doc:"Its minor number."`
	Mode  any    `arg:"mode" default:"0600" doc:"The permissions, in octal."`
}

func nodeState(ctx context.Context, call *module.Call, args *nodeArgs) (*module.StateResult, error) {
	wanted, err := args.with(call, args.Mode)
	if err != nil {
		return nil, err
	}
	what, kind, device := "Fifo pipe", uint32(unix.S_IFIFO), uint64(0)
	if args.Type != "p" {
		what, kind, device = "Character device", unix.S_IFCHR, unix.Mkdev(uint32(args.Major), uint32(args.Minor))
	}
	if args.Type == "b" {
		what, kind = "Block device", unix.S_IFBLK
	}
	switch old := managed.Peek(args.Name, true); {
	case old == nil:
		if err := (access{}).makeFolder(ctx, call, folderOf(args.Name)); err != nil {
			return nil, err
		}
		if _, err := file.MakeNode(ctx, call.Host(), args.Name, kind, device, wanted.attributes); err != nil {
			return nil, err
		}
		created := value.DictOf("new", fmt.Sprintf("%s %s created.", what, args.Name))
		return call.Changes(created, "", fmt.Sprintf("%s %s is set to be created", what, args.Name)), nil
	case old.Type != kind:
		return nil, fmt.Errorf("File %s exists and is not a %s. Refusing to continue", args.Name, strings.ToLower(what))
	case old.Rdev != device:
		return nil, fmt.Errorf("%s %s exists and has a different major/minor %d/%d. Refusing to continue",
			what, args.Name, unix.Major(old.Rdev), unix.Minor(old.Rdev))
	}
	changes, err := wanted.apply(ctx, call, args.Name, true)
	if err != nil || changes.Len() == 0 {
		return module.Unchanged("%s %s is in the correct state", what, args.Name), err
	}
	return changed(call, changes, "%s %s updated", "%s %s is set to be updated", what, args.Name), nil
}

type decodeArgs struct {
	nameArgs
	Data     string `arg:"encoded_data" doc:"The content, encoded."`
	Pillar   string `arg:"contents_pillar" doc:"The key of the pillar that has it."`
	Encoding string `arg:"encoding_type" default:"base64" choices:"base64" doc:"The encoding."`
	Checksum string `arg:"checksum" default:"md5" doc:"The kind of digest that the changes show."`
}

func decodeState(ctx context.Context, call *module.Call, args *decodeArgs) (*module.StateResult, error) {
	if (args.Data == "") == (args.Pillar == "") {
		return nil, errors.New("Specify either the 'encoded_data' or 'contents_pillar' argument, and not both.")
	}
	if args.Pillar != "" {
		found, err := fromPillar(ctx, call, args.Pillar, ":")
		if err != nil {
			return nil, err
		}
		args.Data = value.Str(found)
	}
	content, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(args.Data), ""))
	if err != nil {
		return nil, fmt.Errorf("cannot decode the content of %s: %w", args.Name, err)
	}
	digest, err := managed.NewDigest(args.Checksum)
	if err != nil {
		return nil, err
	}
	digest.Write(content)
	sum := fmt.Sprintf("%x", digest.Sum(nil))
	var old any
	if oldSum, err := digestOf(args.Name, args.Checksum); err == nil {
		old = oldSum
	}
	if old == sum {
		return module.Unchanged("File is in the correct state."), nil
	}
	if _, err := (&installArgs{nameArgs: args.nameArgs, Follow: true}).install(ctx, call, file.MemorySource(content, 0), access{}); err != nil {
		return nil, err
	}
	return call.Changes(value.DictOf("old", old, "new", sum), "File was updated.", "File is set to be updated."), nil
}
