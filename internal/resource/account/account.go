// Package account manages users and groups on Linux. It reads the account files
// itself, and runs the system's tools only to change them.
package account

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// The properties of users and groups. The subject of each is a name.
const (
	// UserProperty is a passwd.User without its password, and GroupProperty a passwd.Group. They
	// tell of a creation or a removal. In a dry run, a number that is yet to be chosen is Unchosen.
	UserProperty  resource.Property = "user"
	GroupProperty resource.Property = "group"

	// These are ints.
	UIDProperty resource.Property = "uid"
	GIDProperty resource.Property = "gid"

	// These are strings.
	CommentProperty resource.Property = "comment"
	HomeProperty    resource.Property = "home"
	ShellProperty   resource.Property = "shell"
	// MembershipProperty is the name of a group: New for one that the user joins, Old for one that they leave.
	MembershipProperty resource.Property = "membership"
	// HomeFolderProperty and KeyProperty are the paths of a home and an SSH key that are made.
	HomeFolderProperty resource.Property = "home folder"
	KeyProperty        resource.Property = "key"
	// PasswordProperty is always Hidden, so that no hash gets into a result or a log.
	PasswordProperty resource.Property = "password"

	// LockedProperty is a bool.
	LockedProperty resource.Property = "locked"

	// These are ints, as in Aging.
	ExpiresProperty    resource.Property = "expires"
	InactiveProperty   resource.Property = "inactive"
	LastChangeProperty resource.Property = "last change"
	MinDaysProperty    resource.Property = "min days"
	MaxDaysProperty    resource.Property = "max days"
	WarnDaysProperty   resource.Property = "warn days"
)

// Unchosen stands for a number that is not known yet, and Hidden for a value that must not be shown.
const (
	Unchosen = -1
	Hidden   = "(hidden)"
)

// Accounts are the users and groups of a host, for one call.
type Accounts struct {
	// Output has what the tools that succeeded have printed, and the exit code of the last to run.
	Output process.Output

	host  resource.Host
	local bool
}

// Open returns a host's accounts. With local, only those in its own files count,
// and they are changed with libuser's tools, which pass over any directory service.
func Open(h resource.Host, local bool) (*Accounts, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("users and groups are managed only on Linux, not on %s: run the system's own tool with the command module", runtime.GOOS)
	}
	return &Accounts{host: h, local: local}, nil
}

// entries returns the fields of each line of a file in /etc, or none if it cannot be read.
func entries(h resource.Host, file string) (lines [][]string) {
	content, _ := os.ReadFile(h.Root + "/etc/" + file)
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "\n"), ":"))
	}
	return lines
}

func entry(h resource.Host, file, name string) []string {
	for _, fields := range entries(h, file) {
		if fields[0] == name {
			return fields
		}
	}
	return nil
}

// GroupsOf returns the local groups that list a user as a member.
func GroupsOf(h resource.Host, user string) (names []string) {
	for _, fields := range entries(h, "group") {
		if len(fields) > 3 && slices.Contains(strings.Split(fields[3], ","), user) {
			names = append(names, fields[0])
		}
	}
	return names
}

// setting returns a value of login.defs, or "".
func setting(h resource.Host, name string) (text string) {
	for _, line := range entries(h, "login.defs") {
		if words := strings.Fields(line[0]); len(words) > 1 && words[0] == name {
			text = words[1]
		}
	}
	return text
}

// LookUpGroup finds a group by number or name.
func LookUpGroup(name string) (*passwd.Group, error) {
	var group *passwd.Group
	if gid, err := strconv.Atoi(name); err == nil {
		group = passwd.GroupByID(gid)
	}
	if group == nil {
		group = passwd.GroupByName(name)
	}
	if group == nil {
		return nil, fmt.Errorf("Group %s does not exist", name)
	}
	return group, nil
}
