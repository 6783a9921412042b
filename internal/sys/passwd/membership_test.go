package passwd

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestGroupsOfALocalUser(t *testing.T) {
	if got := GroupsOf("root"); len(got) == 0 || got[0] != GroupByID(0).Name {
		t.Errorf("root is in %q", got)
	}
	for _, name := range []string{"", "0", "ROOT", "--help"} {
		if got := GroupsOf(name); got != nil {
			t.Errorf("%q is in %q", name, got)
		}
	}
}

func TestGroupsOfADirectoryUser(t *testing.T) {
	dir := t.TempDir()
	for program, script := range map[string]string{
		"id": `[ "$*" = '-G -- ldap-ann' ] && echo 987655 0 987657 987658 987655`,
		// 987658 has no name, which makes getent fail after it has printed the rest.
		"getent": `[ "$2" = passwd ] && echo 'ldap-ann:*:987654:987655:::' && exit
			echo 'ldap-staff:*:987655:'; echo 'domain admins:*:987657:'; exit 2`,
	} {
		if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	if got, want := GroupsOf("ldap-ann"), []string{"ldap-staff", GroupByID(0).Name, "domain admins"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
