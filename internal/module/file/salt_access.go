package file

import (
	"context"
	"fmt"
	"strconv"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

func accessFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.set_mode path mode", "Set a file's permissions, and return them.", setMode),
		module.Function("file.chown path user group", "Set a file's owner and group.",
			func(ctx context.Context, call *module.Call, args *chownArgs) (any, error) {
				return setOwners(ctx, call, args.Path, &args.User, &args.Group)
			}),
		module.Function("file.chgrp path group", "Set a file's group.", func(ctx context.Context, call *module.Call, args *chgrpArgs) (any, error) {
			return setOwners(ctx, call, args.Path, nil, &args.Group)
		}),
	}
}

type modeArgs struct {
	pathArgs
	Mode string `arg:"mode,required" doc:"The permissions, in octal."`
}

func setMode(ctx context.Context, call *module.Call, args *modeArgs) (any, error) {
	status, err := existing(args.Path, true)
	if err != nil {
		return nil, err
	}
	mode, err := managed.ParseMode(args.Mode, status.Mode, status.IsFolder())
	if err != nil {
		return nil, err
	}
	changes, err := managed.Attributes{Mode: args.Mode}.For(call.Host()).Apply(ctx, args.Path, true)
	return module.Changed(len(changes) > 0, onlyIf(err, managed.Octal(mode))), err
}

type chgrpArgs struct {
	pathArgs
	Group string `arg:"group,required" doc:"The group, by name or number."`
}

type chownArgs struct {
	chgrpArgs
	User string `arg:"user,required" doc:"The owner, by name or number."`
}

func setOwners(ctx context.Context, call *module.Call, path string, user, group *string) (any, error) {
	if _, err := existing(path, true); err != nil {
		return nil, err
	}
	if err := accountsExist(user, group); err != nil {
		return nil, err
	}
	changes, err := managed.Attributes{Owner: user, Group: group}.For(call.Host()).Apply(ctx, path, true)
	return module.Changed(len(changes) > 0, nil), err
}

func accountsExist(user, group *string) error {
	isName := func(text *string) bool {
		if text == nil {
			return false
		}
		_, err := strconv.Atoi(*text)
		return err != nil
	}
	switch {
	case isName(user) && passwd.UserByName(*user) == nil:
		return fmt.Errorf("User does not exist: %s", *user)
	case isName(group) && passwd.GroupByName(*group) == nil:
		return fmt.Errorf("Group does not exist: %s", *group)
	}
	return nil
}
