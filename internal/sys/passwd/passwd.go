// Package passwd looks up users and groups. A static Go program reads only the
// local files, so accounts from LDAP and the like are asked of getent.
package passwd

import (
	"context"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/sys/process"
	"example.com/drover/internal/sys/smallfile"
)

// directoryTimeout bounds the wait for a directory service that is down.
const directoryTimeout = 30 * time.Second

// User is an entry of the passwd database.
type User struct {
	Name, Password       string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// UserByName returns a user, or nil if there is none.
func UserByName(name string) *User { return userOf(find("passwd", 0, name)) }

// UserByID returns a user, or nil if there is none.
func UserByID(uid int) *User { return userOf(find("passwd", 2, strconv.Itoa(uid))) }

// GroupByName returns a group, or nil if there is none.
func GroupByName(name string) *Group { return groupOf(find("group", 0, name)) }

// GroupByID returns a group, or nil if there is none.
func GroupByID(gid int) *Group { return groupOf(find("group", 2, strconv.Itoa(gid))) }

// HashOf returns the password field of a user's shadow entry, or "" if there is none that this process can read.
func HashOf(name string) string {
	if fields := find("shadow", 0, name); len(fields) > 1 {
		return fields[1]
	}
	return ""
}

func userOf(fields []string) *User {
	if len(fields) < 7 {
		return nil
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	if uidErr != nil || gidErr != nil {
		return nil
	}
	return &User{fields[0], fields[1], uid, gid, fields[4], fields[5], fields[6]}
}

func groupOf(fields []string) *Group {
	if len(fields) < 4 {
		return nil
	}
	gid, err := strconv.Atoi(fields[2])
	if err != nil {
		return nil
	}
	return &Group{fields[0], gid, strings.FieldsFunc(fields[3], func(r rune) bool { return r == ',' })}
}

// find returns the fields of the entry that has key in the given column.
// Nothing is cached, because the task before may have made the account.
func find(database string, column int, key string) []string {
	if key == "" {
		return nil
	}
	if fields := match(local(database), column, key); fields != nil {
		return fields
	}
	ctx, cancel := context.WithTimeout(context.Background(), directoryTimeout)
	defer cancel()
	output, _ := process.Run(ctx, process.Command{Argv: []string{"getent", "--", database, key}})
	return match(output.Stdout, column, key)
}

// Names lists the accounts in a database, passwd or group, with those that directory services let be listed.
func Names(ctx context.Context, database string) ([]string, error) {
	output, err := process.Run(ctx, process.Command{Argv: []string{"getent", "--", database}})
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var names []string
	seen := map[string]bool{}
	for line := range strings.Lines(local(database) + "\n" + output.Stdout) {
		name, _, _ := strings.Cut(line, ":")
		if strings.Count(line, ":") > 2 && name != "" && !strings.ContainsAny(name[:1], "#+-") && !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names, nil
}

// local returns the text of a database's file, or "": without the file, getent may still know.
func local(database string) string {
	text, _ := smallfile.Read("/etc/"+database, math.MaxInt)
	return text
}

func match(entries string, column int, key string) []string {
	for line := range strings.Lines(entries) {
		if !strings.Contains(line, key) {
			continue
		}
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), ":"); len(fields) > column && fields[column] == key {
			return fields
		}
	}
	return nil
}
