package lookup

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Most lookups are compared with Ansible's in package templating. These tests
// cover those that need a server, a folder or the rest of the program.

type playbookAt string

func (playbookAt) Names() []string { return []string{"playbook_dir"} }

func (p playbookAt) Lookup(name string) (any, bool, error) {
	return string(p), name == "playbook_dir", nil
}

func run(dir, name, term string, keywords ...any) (string, error) {
	sources := Sources{
		Files: loader.NewLoader(nil, nil), Warn: func(string) {},
		Setting: value.DictOf("DEFAULT_FORKS", 5, "url.unredirected_headers", "X-B, X-A").Field,
		Hosts:   func(pattern string) ([]string, error) { return strings.Split(pattern, ":"), nil },
	}
	scope := jinja.NewEnvironment(jinja.Options{}).NewScope(context.Background(), playbookAt(dir))
	items, err := sources.Run(name, Request{Scope: scope, Terms: []any{term}, Keywords: value.DictOf(keywords...)})
	return value.Repr(value.NewList(items...)), err
}

type example struct {
	name, term string
	keywords   []any
	want       string // the result, or part of the error
}

func check(t *testing.T, dir string, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got, err := run(dir, e.name, e.term, e.keywords...); err == nil && got != e.want || err != nil && !strings.Contains(err.Error(), e.want) {
			t.Errorf("%s %s %v gave %s, %v; want %s", e.name, e.term, e.keywords, got, err, e.want)
		}
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
}

func TestLookups(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "files/ansible.csv", "\ufeffa\t1\r\nb\t2")
	write(t, dir, "ansible.ini", "\ufeff[global] \r\na = 1 \r\nloop = %(loop)s\r\nflag")
	write(t, dir, "twice.ini", "[global]\na = 1\nA = 2\n")
	write(t, dir, "latin.ini", "[global]\na = \xe9\n")
	write(t, dir, "quotes.csv", "a,\"x y\"@z,1\n\n\"\"\"b\"\" c\",\"2,\n3\"\n")
	write(t, dir, "old", "secret salt=abcdefgh\n")
	check(t, dir, []example{
		{"csvfile", "a", nil, "['1']"},
		{"csvfile", "a file=quotes.csv delimiter=,", nil, "['x y@z']"},
		{"csvfile", `"b" c file=quotes.csv delimiter=,`, nil, `['2,\n3']`},
		{"password", "old encrypt=", nil, "['secret']"},
		{"ini", "a    allow_no_value=true", nil, "['1']"},
		{"ini", "a allow_no_value=true", nil, "['1']"},
		{"ini", "loop allow_no_value=true", nil, "refers to itself"},
		{"ini", "a", nil, "ansible.ini:4: expected key = value"},
		{"ini", "a file=twice.ini", nil, "twice.ini:3: Duplicate option in this section: 'a'"},
		{"ini", "a file=latin.ini encoding=latin-1", nil, "['é']"},
		{"password", "old", nil, "['secret']"},
		{"password", "old encrypt=md5_crypt", nil, "['$1$abcdefgh$cHJi5PXp/ki/ktXzqlk6I1']"},
		{"password", "new length=0", nil, "length must be between"},
		{"pipe", "cat old", nil, "['secret salt=abcdefgh']"},
		{"config", "DEFAULT_FORKS", nil, "[5]"},
		{"config", "NOPE", nil, "Unable to find setting NOPE"},
		{"config", "NOPE", []any{"on_missing", "skip"}, "[]"},
		{"config", "port", []any{"plugin_type", "connection"}, "Both plugin_type and plugin_name"},
		{"inventory_hostnames", "a:b", nil, "['a', 'b']"},
		{"sequence", "end=999999999", nil, "limit"},
	})
}

func TestHostsGetOnePassword(t *testing.T) {
	dir := t.TempDir()
	results := make([]string, 8)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i], _ = run(dir, "password", "secrets/db chars=digits encrypt=md5_crypt") })
	}
	group.Wait()
	for _, result := range results {
		if result != results[0] || !strings.HasPrefix(result, "['$1$") {
			t.Fatalf("got %q", results)
		}
	}
	if info, err := os.Stat(filepath.Join(dir, "secrets/db")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestFileTree(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "files/tree/a", "123")
	write(t, dir, "files/tree/sub/b", "")
	if err := os.Symlink("a", filepath.Join(dir, "files/tree/link")); err != nil {
		t.Fatal(err)
	}
	got, err := run(dir, "community.general.filetree", "tree/")
	for _, part := range []string{"'sub', 'state': 'directory'", "'a', 'state': 'file'", "'size': 3", "'link', 'state': 'link', 'src': 'a'", "'sub/b'"} {
		var found bool
		if _, got, found = strings.Cut(got, part); !found {
			t.Fatalf("%s is missing or out of order (%v)", part, err)
		}
	}
}

func TestURL(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case r.URL.Path == "/private" && user+password != "mepw":
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprintf(w, "%s\n%s\n", r.UserAgent(), r.Header.Get("X-A"))
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	dir := t.TempDir()
	t.Setenv("NETRC", filepath.Join(dir, "netrc"))
	check(t, dir, []example{
		{"url", plain.URL + "/moved", []any{"headers", value.DictOf("X-A", 1)}, "['ansible-httpget', '']"},
		{"url", plain.URL + "/moved", []any{"headers", value.DictOf("X-A", 1), "unredirected_headers", ""}, "['ansible-httpget', '1']"},
		{"url", plain.URL, []any{"split_lines", false, "http_agent", "x"}, `['x\n\n']`},
		{"url", plain.URL + "/moved", []any{"follow_redirects", "none"}, "HTTP Error 302"},
		{"url", plain.URL + "/private", nil, "HTTP Error 401"},
		{"url", plain.URL + "/private", []any{"username", "me", "password", "pw"}, "['ansible-httpget', '']"},
		{"url", plain.URL, []any{"use_gssapi", true}, "not supported"},
		{"url", secure.URL, nil, "certificate"},
		{"url", secure.URL, []any{"validate_certs", false}, "['ansible-httpget', '']"},
	})
	write(t, dir, "netrc", "machine other login a password b\nmachine 127.0.0.1 login me password pw\n")
	check(t, dir, []example{{"url", plain.URL + "/private", nil, "['ansible-httpget', '']"}})
}

func TestINIValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[a-z%=:\[]([a-z %=:;#\]]*[a-z])?(\n[a-z=%]+)?`).Draw(t, "value")
		written := strings.NewReplacer("%", "%%", "\n", "\n# note\n  ").Replace(want)
		s, sections := &iniSection{interpolates: true}, map[string]*value.Dict{}
		err := s.parse("[s]\nKey = "+written+"\n\nother: 1", "a.ini", sections, nil)
		s.entries = sections["s"]
		if got, getErr := s.get("key", 0); err != nil || got != want {
			t.Fatalf("got %q, %v, %v; want %q", got, err, getErr, want)
		}
	})
}

func TestTermsOfTheWrongShapeAreRefused(t *testing.T) {
	scope := jinja.NewEnvironment(jinja.Options{}).NewScope(t.Context(), playbookAt(""))
	users := value.NewList(value.DictOf("keys", value.NewList("a")))
	for _, c := range []struct {
		name, want string
		terms      []any
	}{
		{"csvfile", "Search key is required", nil},
		{"varnames", "must be a string, not bool", []any{true}},
		{"subelements", "second a string", []any{users, true}},
		{"subelements", "third item must be a dict", []any{users, "keys", "skip_missing"}},
	} {
		if _, err := (&Sources{}).Run(c.name, Request{Scope: scope, Terms: c.terms}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: got %v, want %q", c.name, c.terms, err, c.want)
		}
	}
}
