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
		module.State("ssh_auth.present", "Let a key log in as a user.", authPresent),
		module.State("ssh_auth.absent", "Keep a key from logging in as a user.", authAbsent),
		module.State("ssh_auth.manage", "Let these keys log in as a user, and no others.", authManage),
		module.State("ssh_known_hosts.present", "Have a host's key in a known_hosts file.", knownPresent),
		module.State("ssh_known_hosts.absent", "Remove a host's keys from a known_hosts file.", knownAbsent),
	}
}

func plain(described *value.Dict) *value.Dict { return value.From(described).(*value.Dict) }
