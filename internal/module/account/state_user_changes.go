package account

import (
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"
)

const redacted = "XXX-REDACTED-XXX"

// userKeys has Salt's names for each property: that in changes, and that in a dry run's comment.
var userKeys = map[resource.Property][2]string{
	account.UIDProperty:        {"uid", "uid"},
	account.GIDProperty:        {"gid", "gid"},
	account.HomeProperty:       {"home", "home"},
	account.HomeFolderProperty: {"home", "homeDoesNotExist"},
	account.ShellProperty:      {"shell", "shell"},
	account.MembershipProperty: {"groups", "groups"},
	account.PasswordProperty:   {"passwd", "passwd"},
	account.LockedProperty:     {"passwd", "password_lock"},
	account.LastChangeProperty: {"lstchg", "date"},
	account.MinDaysProperty:    {"min", "mindays"},
	account.MaxDaysProperty:    {"max", "maxdays"},
	account.WarnDaysProperty:   {"warn", "warndays"},
	account.InactiveProperty:   {"inact", "inactdays"},
	account.ExpiresProperty:    {"expire", "expire"},
}

// newValues returns what has changed, under one of the two names in userKeys.
func newValues(changes resource.Changes, naming int, groups []string) *value.Dict {
	values := value.NewDict(len(changes))
	for _, change := range changes {
		key := userKeys[change.Property][naming]
		switch {
		case change.Property == account.CommentProperty:
			before, after := splitComment(change.Old.(string)), splitComment(change.New.(string))
			for i, name := range []string{"fullname", "roomnumber", "workphone", "homephone", "other"} {
				if before[i] != after[i] {
					values.Set(name, after[i])
				}
			}
		case key == "groups":
			values.Set(key, value.Strings(groups))
		case key == "passwd":
			values.Set(key, redacted)
		default:
			values.Set(key, value.From(change.New))
		}
	}
	return values
}

func updated(h resource.Host, name string, changes resource.Changes) *value.Dict {
	groups := allGroupsOf(h, name)
	values := newValues(changes, 0, groups)
	if values.Has("gid") {
		values.Set("groups", value.Strings(groups))
	}
	return values
}

func foretold(changes resource.Changes, goal account.UserGoal) string {
	var lines strings.Builder
	for key, v := range newValues(changes, 1, goal.Groups).Fields() {
		fmt.Fprintf(&lines, "%s: %s\n", key, value.Str(v))
	}
	return lines.String()
}
