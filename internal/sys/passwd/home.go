package passwd

import (
	"os"
	"os/user"
	"strings"
)

// ExpandHome replaces a leading ~ or ~user as Python's os.path.expanduser does.
// If that home is unknown, the path stays as it is.
func ExpandHome(path string) string { return ExpandHomeIn(path, os.LookupEnv) }

// ExpandHomeIn is ExpandHome in another environment than this process's.
func ExpandHomeIn(path string, lookupEnv func(string) (string, bool)) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, known := lookupEnv("HOME")
	if name != "" || !known {
		home, known = homeOf(name)
	}
	if !known {
		return path
	}
	if expanded := strings.TrimRight(home, "/") + path[1+len(name):]; expanded != "" {
		return expanded
	}
	return "/"
}

// homeOf takes an empty name for the current user.
func homeOf(name string) (home string, known bool) {
	account := UserByName(name)
	if name == "" {
		account = UserByID(os.Getuid())
	}
	if account != nil {
		return account.Home, true
	}
	// macOS has no getent, and keeps its users out of /etc/passwd.
	native, err := user.Lookup(name)
	if name == "" {
		native, err = user.Current()
	}
	if err != nil {
		return "", false
	}
	return native.HomeDir, true
}
