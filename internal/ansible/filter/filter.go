// Package filter holds the filters and tests that Ansible adds to Jinja's own: those of
// lang/filter, and those that look at the controller or need more than the language has.
package filter

import (
	"maps"

	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// Filters returns the filters by name. See also AddVault.
func Filters() map[string]jinja.Filter {
	all := pure.Filters()
	all["expanduser"] = pure.TextFunction(passwd.ExpandHome)
	all["expandvars"] = pure.TextFunction(expandVars)
	all["relpath"] = pure.OnText("start='.'", relpath)
	all["realpath"] = onFiles(managed.RealPath)
	all["fileglob"] = onFiles(fileGlob)
	all["password_hash"] = pure.OnText("hashtype='sha512', salt=None, salt_size=None, rounds=None, ident=None", new(passwordHasher).filter).Slow()
	return all
}

// Tests returns the tests by name. See also AddVault.
func Tests() map[string]jinja.Test {
	all := pure.Tests()
	maps.Copy(all, pathTests())
	for alias, name := range map[string]string{
		"is_abs": "abs", "is_dir": "directory", "is_file": "file", "is_link": "link", "is_mount": "mount", "is_same_file": "same_file",
	} {
		all[alias] = all[name]
	}
	return all
}
