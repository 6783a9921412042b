package access

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/match"
)

func read(text string) (*Policy, error) {
	parsed, err := yaml.Parse(text, "config.yml")
	settings, _ := parsed.(*value.Dict)
	if err != nil {
		return nil, err
	}
	return Read(settings, match.Options{Nodegroups: value.DictOf("front", "web*")})
}

func userOf(t *testing.T, settings string, account api.Account) *User {
	t.Helper()
	policy, err := read(settings)
	if err != nil {
		t.Fatal(err)
	}
	u, err := policy.For(t.Context(), account)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestWhatAPermissionAllows(t *testing.T) {
	hosts := map[string]match.Host{"web1": {ID: "web1", Grains: value.DictOf("env", "test")}, "db1": {ID: "db1"}}
	// Each call is WHERE;FUNCTION;WORD...
	for permissions, calls := range map[string]struct{ allowed, refused string }{
		`['.*']`:                          {"db1;cmd.run;id", "runner;jobs.active wheel;key.accept"},
		`[test.ping]`:                     {"db1;test.ping", "db1;test.ping2 db1;xtest.ping"},
		`['sys.*', 'service.*', 'apt.*']`: {"db1;sys.doc db1;service db1;apt_key", "db1;system.reboot db1;sysctl db1;systemd"},
		`['a.b|c.d']`:                     {"db1;c.d", "db1;a.bx db1;xc.d"},
		`[{'web*': ['test.*']}]`:          {"web1;test.echo;x", "db1;test.echo web1;cmd.run"},
		`[{'N@front': pkg.list}]`:         {"web1;pkg.list", "db1;pkg.list"},
		`[{'not G@env:prod': a.b}]`:       {"web1;a.b", "db1;a.b"}, // its grains are not known
		`['@runner']`:                     {"runner;manage.up", "wheel;key.list db1;manage.up"},
		`['@wheel']`:                      {"wheel;key.accept", "runner;key.accept"},
		`['@jobs']`:                       {"runner;jobs.active", "runner;manage.up runner;jobsx.a db1;jobs.active"},
		`[{'@jobs': [active]}]`:           {"runner;jobs.active", "runner;jobs.list_jobs"},
		`['@admin']`:                      {"db1;cmd.run runner;a wheel;a", ""},
		`[{'*': [{cmd.run: {args: [uptime, null]}}]}]`: {
			"db1;cmd.run;uptime;/tmp", "db1;cmd.run;uptime db1;cmd.run;uptime&reboot;x db1;cmd.run;uptime\nid;x db1;cmd.run;uptime;x;y db1;cmd.run;uptime;x;shell=sh",
		},
		`[{'*': [{a.b: {kwargs: {port: '80|443'}}}]}]`: {"db1;a.b;port=443", "db1;a.b db1;a.b;port=8080 db1;a.b;x=80 db1;a.b;1;port=80"},
	} {
		u := userOf(t, "external_auth: {file: {ann: "+permissions+"}}", api.Account{Name: "ann", Auth: "file"})
		for i, listed := range []string{calls.allowed, calls.refused} {
			wanted := i == 0
			for typed := range strings.FieldsFuncSeq(listed, func(r rune) bool { return r == ' ' }) {
				words := strings.Split(typed, ";")
				positional, named := args.Parse(nil, words[2:])
				call := args.NewCall(words[1], positional, named)
				got := u.Where(&call)(hosts[words[0]])
				if scope := serverScopes[words[0]]; scope != 0 {
					got = u.May(scope, &call)
				}
				if got != wanted {
					t.Errorf("%s: %q is allowed: %v", permissions, typed, got)
				}
			}
		}
	}
}

func TestWhoseAPermissionIs(t *testing.T) {
	const settings = `
external_auth:
  ldap:
    ^setting: 1
    a.smith: [one]
    'ops-*': [glob]
    'bo|dev_.*': [regex]
    'admins%': [group]
    '*': [rest]
  pam: {a.smith: [other]}
publisher_acl: {a.smith: [local]}
`
	for _, c := range []struct{ more, auth, name, group, want string }{
		{"", "ldap", "a.smith", "", "['one']"},
		{"", "ldap", "axsmith", "", "['rest']"},
		{"", "ldap", "A.Smith", "", "['rest']"},
		{"", "ldap", "ops-1", "admins", "['glob', 'group']"},
		{"", "ldap", "dev_1", "", "['regex']"},
		{"", "ldap", "bob", "admins", "['group', 'rest']"},
		{"", "ldap", "admins%", "", "['rest']"},
		{"permissive_acl: true", "ldap", "bo", "", "['regex', 'rest']"},
		{"", Local, "a.smith", "", "['local']"},
		{"", "pam", "bo", "admins", "[]"},
	} {
		u := userOf(t, settings+c.more, api.Account{Name: c.name, Auth: c.auth, Groups: []string{c.group}})
		if got := value.Repr(u.Written); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAMalformedPermissionStopsTheServer(t *testing.T) {
	for permissions, want := range map[string]string{
		`['*']`:                                "anything is .*",
		`['a)|(b']`:                            "not a regular expression",
		`[{'@jobs': ['a)|(b']}]`:               "not a regular expression",
		`[7]`:                                  "neither a function",
		`[{'': [a]}]`:                          "cannot be empty",
		`[{'web* and': [a]}]`:                  "web* and",
		`[{'N@nosuch': [a]}]`:                  "nosuch",
		`[{'*': [{cmd.run: {arg: [x]}}]}]`:     "under args",
		`[{'*': [{cmd.run: [x]}]}]`:            "under args",
		`[{'*': [{cmd.run: {args: x}}]}]`:      "under args",
		`[{'*': [{a: {args: []}, b: {}}]}]`:    "one function",
		`[{cmd.run: {args: [uptime]}}]`:        "under args",
		`[{'*': [{a: {kwargs: {x: '[a-'}}}]}]`: "not a regular expression",
	} {
		_, err := read("external_auth:\n  file:\n    ann: " + permissions)
		if err == nil || !strings.Contains(err.Error(), "config.yml:3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", permissions, err, want)
		}
	}
}

func TestNoMixOfHostPermissionsReachesTheServerOrAnotherHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		functions := rapid.SliceOfN(rapid.SampledFrom([]string{"'.*'", "'@admin'", "'@runner'", "a", "{a: {args: [null]}}", "{'.*': {kwargs: {}}}", "'|'", "[]", "null"}), 0, 4)
		policy, err := read("publisher_acl: {ann: [{'web*': [" + strings.Join(functions.Draw(t, "functions"), ", ") + "]}]}")
		if err != nil {
			return
		}
		u, err := policy.For(t.Context(), api.Account{Name: "ann", Auth: Local})
		if err != nil || u.Admin || u.HasAny(Runner|Wheel) || u.SeesAll() || u.Where(&job.Call{Function: "a"})(match.Host{ID: "db1"}) {
			t.Fatalf("got %+v, %v", u, err)
		}
	})
}
