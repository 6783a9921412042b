package passwd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/sys/process"
)

// GroupsOf returns the names of a user's groups, the primary one first. It
// returns none if there is no such user, or if the system cannot tell.
func GroupsOf(name string) []string {
	if UserByName(name) == nil { // id would take a number, or another spelling, for somebody else
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), directoryTimeout)
	defer cancel()
	// By number: in a list of names, "domain admins" would read as the group admins.
	listed, err := process.Run(ctx, process.Command{Argv: []string{"id", "-G", "--", name}})
	gids := strings.Fields(listed.Stdout)
	if err != nil || len(gids) == 0 {
		return nil
	}
	known, _ := process.Run(ctx, process.Command{Argv: append([]string{"getent", "--", "group"}, gids...)})
	entries := local("group") + "\n" + known.Stdout
	var names []string
	for _, gid := range gids {
		if group := groupOf(match(entries, 2, gid)); group != nil && !slices.Contains(names, group.Name) {
			names = append(names, group.Name)
		}
	}
	return names
}

// LocalUserByID is UserByID that asks no directory service.
func LocalUserByID(uid int) *User { return userOf(match(local("passwd"), 2, strconv.Itoa(uid))) }

// LocalGroupIDs returns the groups that list a user as a member in /etc/group.
func LocalGroupIDs(name string) (gids []int) {
	for line := range strings.Lines(local("group")) {
		if !strings.Contains(line, name) {
			continue
		}
		group := groupOf(strings.Split(strings.TrimSpace(line), ":"))
		if group != nil && slices.Contains(group.Members, name) {
			gids = append(gids, group.GID)
		}
	}
	return gids
}
