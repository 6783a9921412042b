package passwd

import (
	"os/user"
	"testing"
)

func TestExpandHome(t *testing.T) {
	root, err := user.Lookup("root")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ home, path, want string }{
		{"/home/a/", "~", "/home/a"},
		{"/home/a", "~/b/", "/home/a/b/"},
		{"/", "~", "/"},
		{"", "~/b", "/b"},
		{"/home/a", "~root/b", root.HomeDir + "/b"},
		{"/home/a", "~no-such-user/b", "~no-such-user/b"},
		{"/home/a", "b/~", "b/~"},
	} {
		t.Setenv("HOME", c.home)
		if got := ExpandHome(c.path); got != c.want {
			t.Errorf("%s with HOME=%s: got %s, want %s", c.path, c.home, got, c.want)
		}
	}
}
