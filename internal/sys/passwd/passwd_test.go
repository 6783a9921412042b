package passwd

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// directory stands in for getent. Like the real one, it takes a number for an id.
const directory = `#!/bin/sh
[ "$1" = -- ] || exit 1
case $2:$3 in
passwd:ldap-ann | passwd:987654) echo 'ldap-ann:*:987654:987655:Ann, B:/home/ann:/bin/zsh' ;;
passwd:ldap-short) echo 'ldap-short:*:1' ;;
passwd:ldap-odd) echo 'ldap-odd:*:x:1:::' ;;
group:ldap-staff | group:987655) echo 'ldap-staff:*:987655:ldap-ann,root' ;;
group:ldap-empty) echo 'ldap-empty:*:987656:' ;;
*) exit 2 ;;
esac
`

func TestLocalAccountsNeedNoGetent(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if root := UserByID(0); root == nil || root.Name != "root" || !reflect.DeepEqual(root, UserByName("root")) {
		t.Errorf("user 0 is %+v", root)
	}
	if group := GroupByID(0); group == nil || !reflect.DeepEqual(group, GroupByName(group.Name)) {
		t.Errorf("group 0 is %+v", group)
	}
}

func TestOtherAccountsComeFromGetent(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "getent"), []byte(directory), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	ann := &User{"ldap-ann", "*", 987654, 987655, "Ann, B", "/home/ann", "/bin/zsh"}
	staff := &Group{"ldap-staff", 987655, []string{"ldap-ann", "root"}}
	for _, c := range [][2]any{
		{UserByName("ldap-ann"), ann}, {UserByID(987654), ann},
		{GroupByName("ldap-staff"), staff}, {GroupByID(987655), staff},
		{GroupByName("ldap-empty"), &Group{"ldap-empty", 987656, []string{}}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %+v, want %+v", c[0], c[1])
		}
	}
	for _, name := range []string{"", "roo", "root:x", "987654", "ldap-short", "ldap-odd", "--help"} {
		if user := UserByName(name); user != nil {
			t.Errorf("%q gives %+v", name, user)
		}
	}
}
