package tree

import "example.com/drover/internal/sys/passwd"

// OwnerNames maps between the names and numbers of owners, asking once for each.
type OwnerNames struct {
	users, groups         map[string]int
	userNames, groupNames map[int]string
}

// NewOwnerNames returns an OwnerNames for one call: accounts change between calls.
func NewOwnerNames() *OwnerNames {
	return &OwnerNames{map[string]int{"": Keep}, map[string]int{"": Keep}, map[int]string{}, map[int]string{}}
}

// User returns the number that a user has here, or fallback if there is no such user.
func (o *OwnerNames) User(name string, fallback int) int {
	return orElse(fallback, remembered(o.users, name, func() int {
		if user := passwd.UserByName(name); user != nil {
			return user.UID
		}
		return Keep
	}))
}

// Group is User for a group.
func (o *OwnerNames) Group(name string, fallback int) int {
	return orElse(fallback, remembered(o.groups, name, func() int {
		if group := passwd.GroupByName(name); group != nil {
			return group.GID
		}
		return Keep
	}))
}

// Names returns the names of a user and a group; one that is unknown is empty.
func (o *OwnerNames) Names(uid, gid int) (user, group string) {
	user = remembered(o.userNames, uid, func() string {
		if found := passwd.UserByID(uid); found != nil {
			return found.Name
		}
		return ""
	})
	return user, remembered(o.groupNames, gid, func() string {
		if found := passwd.GroupByID(gid); found != nil {
			return found.Name
		}
		return ""
	})
}

func orElse(fallback, id int) int {
	if id == Keep {
		return fallback
	}
	return id
}

func remembered[K comparable, V any](known map[K]V, key K, find func() V) V {
	found, ok := known[key]
	if !ok {
		found = find()
		known[key] = found
	}
	return found
}
