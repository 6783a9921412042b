package account

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// States returns Salt's states for users, groups and SSH keys.
func States() []*module.Module {
	var at root
	return []*module.Module{
		module.State("user.present", "Have a user exist, as described.", at.userPresent),
		module.State("user.absent", "Remove a user.", at.userAbsent),
		module.State("group.present", "Have a group exist, as described.", at.groupPresent),
		module.State("group.absent", "Remove a group.", at.groupAbsent),
	}
}

func plain(described *value.Dict) *value.Dict { return value.From(described).(*value.Dict) }
