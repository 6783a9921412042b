package hostpattern

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/ansible/inventory"
)

const fleet = "u1\n[web]\nw[1:5]\n[db]\nd2\nd1\nw2\n[prod:children]\ndb\nweb\n[prod]\np1\n[x]\nweb\nfe80::1\n1.2.3.4\na.b\n[g.h]\nk\n[e]\n"

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Load(t.Context(), []string{writeFile(t, text)}, inventory.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func names(hosts []*inventory.Host) string {
	var all []string
	for _, host := range hosts {
		all = append(all, host.Name)
	}
	return strings.Join(all, " ")
}

func TestPatterns(t *testing.T) {
	const all = "u1 p1 web fe80::1 1.2.3.4 a.b k d2 d1 w2 w1 w3 w4 w5"
	inv := load(t, fleet)
	for pattern, want := range map[string]string{
		"all": all, "*": all, "!nope": all, "all:localhost": all + " localhost",
		"prod": "p1 d2 d1 w2 w1 w3 w4 w5", "ungrouped": "u1", "g.h": "k", "e": "", "W1": "",
		"web": "web", "we*": "w1 w2 w3 w4 w5 web", "db:web": "d2 d1 w2 web", "web:&db": "",
		"!web": "u1 p1 web fe80::1 1.2.3.4 a.b k d2 d1", "&db": "d2 d1 w2", "!w1,w1": "", "db,&w*,d1": "w2",
		"web[0]": "w1", "prod[-1]": "w5", "prod[1:2]": "d2 d1", "prod[1-2]": "d2 d1", "prod[0:0]": "p1",
		"prod[1:]": "d2 d1 w2 w1 w3 w4 w5", "prod[1:9]": "d2 d1 w2 w1 w3 w4 w5", "prod[2:1]": "", "prod[:2]": "",
		"db[0]:web[1:2]": "d2 w2 w3", "w*[0]": "w1", "w1[0]": "w1", "w[12]": "",
		"w[!1]": "w2 w3 w4 w5", "w?": "w1 w2 w3 w4 w5", "~w[12]": "w1 w2", "~(w|d)1": "w1 d1", "~1": "1.2.3.4",
		"all:!~w.*": "u1 p1 fe80::1 1.2.3.4 a.b k d2 d1",
		"fe80::1":   "fe80::1", "fe80::1,w1": "fe80::1 w1", "1.2.3.4:w1": "1.2.3.4 w1", "w1:22": "", "w1 w2": "w1 w2",
		"::1": "localhost", "localhost,127.0.0.1": "localhost", "local*": "",
	} {
		if hosts, _, err := Resolve(inv, pattern, ""); err != nil || names(hosts) != want {
			t.Errorf("%s = %q, %v; want %q", pattern, names(hosts), err, want)
		}
	}
	if hosts, _, _ := ResolveList(inv, []string{"db:!d1", "p1"}, ""); names(hosts) != "d2 w2 p1" {
		t.Errorf("a list of patterns gives %q", names(hosts))
	}
}

func TestLimits(t *testing.T) {
	inv := load(t, fleet)
	for _, c := range [][3]string{
		{"all", "db", "d2 d1 w2"},
		{"prod", "!db", "p1 w1 w3 w4 w5"},
		{"all", "w1,w2", "w2 w1"},
		{"localhost", "!db", ""},
		{"localhost", "localhost", "localhost"},
		{"all", "k,@" + writeFile(t, "\ufeffw1 \r\n\r\nd*"), "k d2 d1 w2 w1"},
		{"all", "@" + writeFile(t, ""), ""},
	} {
		if hosts, _, err := Resolve(inv, c[0], c[1]); err != nil || names(hosts) != c[2] {
			t.Errorf("%s within %s = %q, %v; want %q", c[0], c[1], names(hosts), err, c[2])
		}
	}
}

func TestComplaints(t *testing.T) {
	inv := load(t, fleet+"w0[1:3].example.com\n")
	for _, c := range []struct{ pattern, limit, want string }{
		{"nope", "", "warning: Could not match supplied host pattern, ignoring: nope"},
		{"w0[1:3].example.com", "", "warning: brackets in a pattern are not a range"},
		{"w[1:3]", "", "warning: brackets in a pattern are not a range"},
		{"prod[9]", "", "error: No hosts matched the subscripted pattern 'prod[9]'"},
		{"~(", "", "error: Invalid host list pattern"},
		{"all:! db", "", "must be followed by a name"},
		{" ", "", "error: the host pattern is empty"},
		{"not d1", "", "--match"},
		{"G@os:Debian", "", "--match"},
		{"all", "w1,w2 or db", "--match"},
		{"all", "@/no/such/file", "error: cannot read the limit file"},
	} {
		_, warnings, err := Resolve(inv, c.pattern, c.limit)
		got := "warning: " + strings.Join(warnings, "\n")
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %s; want %s", c.pattern, got, c.want)
		}
	}
	inv.Config().HostPatternMismatch = "error"
	if _, _, err := Resolve(inv, "e,nope", ""); err == nil || !strings.HasSuffix(err.Error(), "nope") {
		t.Errorf("with host_pattern_mismatch = error: %v", err)
	}
}

func TestNoPatternRepeatsAHostOrChangesTheInventory(t *testing.T) {
	inv := load(t, fleet)
	before, _ := inv.Members("prod")
	want := names(before)
	rapid.Check(t, func(t *rapid.T) {
		hosts, _, _ := Resolve(inv, rapid.StringMatching(`(prod|db|w|[12*?:,&!~ \[\]-]){1,8}`).Draw(t, "pattern"), "")
		if after, _ := inv.Members("prod"); len(setOf(hosts)) != len(hosts) || names(after) != want {
			t.Fatalf("matched %s, and prod is now %s", names(hosts), names(after))
		}
	})
}
