package config

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// load reads text as DIR/sub/ansible.cfg, from DIR.
func load(t *testing.T, text string, env map[string]string) (cfg *Config, dir, warnings string, err error) {
	t.Helper()
	dir = t.TempDir()
	write(t, filepath.Join(dir, "sub", fileName), text)
	cfg, list, err := Load(func(name string) string {
		if text, ok := env[name]; ok {
			return text
		}
		return map[string]string{"HOME": "/home/me", "ANSIBLE_CONFIG": "sub"}[name]
	}, dir)
	return cfg, dir, strings.Join(list, "\n"), err
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

const sample = `[DEFAULT]
forks = 7
[defaults]
inventory = a.ini, ../b , h1
roles_path = ./r:~/r:${HOME}/x:$NOPE/y::{{CWD}}/z
remote_user: "bob" ; note
Timeout=3 ;x
ansible_managed = a %Y # b
  more

# a comment
vault_identity_list = a@f1, "b@f2"
strategy = mitogen_free
pipelining = True
remote_port = 22
[ssh_connection]
ssh_args = -o A="b c"
`

func TestValues(t *testing.T) {
	want := map[string]string{
		"DEFAULT_FORKS":               "7",
		"DEFAULT_HOST_LIST":           "['DIR/sub/a.ini', 'DIR/b', 'DIR/sub/h1']",
		"DEFAULT_ROLES_PATH":          "['DIR/sub/r', '/home/me/r', '/home/me/x', 'DIR/sub/$NOPE/y', 'DIR/sub', 'DIR/z']",
		"DEFAULT_MODULE_PATH":         "['DIR/lib', 'DIR/l2']",
		"COLLECTIONS_PATHS":           "['/home/me/.ansible/collections', '/usr/share/ansible/collections']",
		"DEFAULT_REMOTE_USER":         "'bob'",
		"remote_user":                 "'bob'",
		"DEFAULT_REMOTE_PORT":         "2200",
		"DEFAULT_TIMEOUT":             "3",
		"DEFAULT_MANAGED_STR":         `'a %Y # b\nmore'`,
		"DEFAULT_VAULT_IDENTITY_LIST": "['a@f1', 'b@f2']",
		"DEFAULT_STRATEGY":            "'free'",
		"DEFAULT_LOG_PATH":            "None",
		"ANSIBLE_PIPELINING":          "True",
		"LOG_VERBOSITY":               "None",
		"FACTS_MODULES":               "['smart']",
		"DEFAULT_LOCAL_TMP":           "'/home/me/.ansible/tmp'",
		"HOST_KEY_CHECKING":           "True",
		"CONFIG_FILE":                 "'DIR/sub/ansible.cfg'",
		"ssh_args":                    `'-o A="b c"'`,
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00"
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", " \r\n"), strings.TrimSpace(sample), utf16} {
		cfg, dir, warnings, err := load(t, text, map[string]string{"ANSIBLE_LIBRARY": "lib:l2", "ANSIBLE_REMOTE_PORT": "2200"})
		if err != nil || warnings != "" {
			t.Fatal(err, warnings)
		}
		for name, want := range want {
			v, _ := cfg.Get(name)
			if got := strings.ReplaceAll(value.Repr(v), dir, "DIR"); got != want {
				t.Errorf("%s = %s, want %s", name, got, want)
			}
		}
		if got := cfg.Origin("DEFAULT_TIMEOUT"); !strings.HasSuffix(got, "ansible.cfg:7") {
			t.Errorf("the timeout comes from %q", got)
		}
	}
}

func TestComplaints(t *testing.T) {
	for _, c := range []struct{ text, warning, failure string }{
		{text: "[defaults]\nbecome = yes\nnocows = 1 # moo\nfork = 1", warning: "no effect: become (line 2), fork (line 4)"},
		{text: "[defaults]\nvars_plugins_enabled = ansible.builtin.host_group_vars\nallow_embedded_templates = yes"},
		{text: "[defaults]\nvars_plugins_enabled =", failure: "vars_plugins_enabled is not supported"},
		{text: "[defaults]\njinja2_extensions = jinja2.ext.do, mine.do", failure: "ansible.cfg:2: jinja2_extensions is not supported"},
		{text: "[privilege_escalation]\nbecome = True # on", warning: "counts as false (a comment"},
		{text: "[defaults]\nhost_key_checking = True # on", failure: "expected true or false"},
		{text: "[defaults]\nhost_key_checking = False # off", warning: "counts as false"},
		{text: "[defaults]\nsu = no\nfacts_modules = smart\n[galaxy]\nserver = x"},
		{text: "[defaults]\nprecedence = all_inventory", failure: "ansible.cfg:2: precedence is not supported"},
		{text: "[defaults]\nfact_caching = redis", failure: `"redis" is not supported: use one of memory, jsonfile`},
		{text: "[defaults]\nfact_caching = jsonfile", failure: "set fact_caching_connection"},
		{text: "[defaults]\nforks = many", failure: "ansible.cfg:2: forks: expected a whole number"},
		{text: "[defaults]\nforks = 0", failure: "at least 1"},
		{text: "[defaults]\nforks = 1\nFORKS = 2", failure: "ansible.cfg:3: forks is already set on line 2"},
		{text: "forks = 1", failure: "before any section"},
		{text: "[drover]\nhelpers = x", failure: "no setting named helpers"},
		{text: strings.Repeat("#", maxFileSize+1), failure: "larger than"},
	} {
		_, _, warnings, err := load(t, c.text, nil)
		if (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%.60q: error %v, want %q", c.text, err, c.failure)
		}
		if (warnings != "") != (c.warning != "") || !strings.Contains(warnings, c.warning) {
			t.Errorf("%.60q: warnings %q, want %q", c.text, warnings, c.warning)
		}
	}
}

func TestWhatIsRefusedIsRefusedByEachOfItsNames(t *testing.T) {
	for _, s := range Settings() {
		if s.Support != Refused {
			continue
		}
		changed := "other"
		if s.kind == "bool" {
			changed = strconv.FormatBool(s.Default != "true")
		}
		for text, wantError := range map[string]bool{changed: true, s.Default: false} {
			for _, name := range s.Keys {
				section, key, _ := strings.Cut(name, ".")
				if _, _, _, err := load(t, "["+section+"]\n"+key+" = "+text, nil); (err != nil) != wantError {
					t.Errorf("%s = %s: %v", name, text, err)
				}
			}
			for _, name := range s.Env {
				if _, _, _, err := load(t, "", map[string]string{name: text}); (err != nil) != wantError {
					t.Errorf("%s=%s: %v", name, text, err)
				}
			}
		}
	}
}

func TestFolderThatOthersCanWriteIsPassedOver(t *testing.T) {
	work, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(work, fileName), "[defaults]\nforks=1")
	write(t, filepath.Join(home, ".ansible.cfg"), "[defaults]\nforks=2")
	for mode, forks := range map[os.FileMode]int{0o755: 1, 0o777: 2} {
		if err := os.Chmod(work, mode); err != nil {
			t.Fatal(err)
		}
		cfg, warnings, err := Load(func(name string) string { return map[string]string{"HOME": home}[name] }, work)
		if err != nil || cfg.Forks != forks || len(warnings) != forks-1 {
			t.Errorf("mode %o: %+v, %q, %v", mode, cfg, warnings, err)
		}
	}
}

func TestAMethodsSectionIsItsOwn(t *testing.T) {
	work := t.TempDir()
	write(t, filepath.Join(work, fileName), `[privilege_escalation]
become_user = all
[sudo_become_plugin]
user = app
flags = -i
executable = sudo.ws
password = secret
[doas_become_plugin]
flags = -n`)
	env := map[string]string{"ANSIBLE_SU_EXE": "sesu"}
	cfg, _, err := Load(func(name string) string { return env[name] }, work)
	if err != nil {
		t.Fatal(err)
	}
	for method, want := range map[string]BecomeDefaults{
		"sudo": {"app", "sudo.ws", "-i", "secret"}, "su": {User: "all", Exe: "sesu"}, "doas": {User: "all", Flags: "-n"},
	} {
		if got := cfg.BecomeFor(method); got != want {
			t.Errorf("%s has %+v, want %+v", method, got, want)
		}
	}
	cfg.SetBecomeUser("all")
	if got := cfg.BecomeFor("sudo").User; got != "all" {
		t.Errorf("the section's %s wins over a flag", got)
	}
}

func TestDefaults(t *testing.T) {
	cfg := Defaults()
	if cfg.Forks != 100 || cfg.Timeout.Seconds() != 10 || cfg.AnsibleVersion != "2.20.3" {
		t.Errorf("%+v", cfg)
	}
	cfg.SudoPassword = "secret"
	if v, found := cfg.Get(""); found {
		t.Errorf("Get reveals %v", v)
	}
	for _, s := range Settings() {
		if s.Support == Works && (s.Doc == "" || len(s.Keys) == 0) {
			t.Errorf("%s lacks a key or a description", s.Name)
		}
	}
}

func TestEveryEntryIsFoundOnItsLine(t *testing.T) {
	lines := rapid.SliceOf(rapid.StringMatching(`[ \t]?([a-c]{1,3} ?[=:][ a;#"]{0,4}|\[[ab]?\]?|[#;]a|)`))
	rapid.Check(t, func(t *rapid.T) {
		text := append([]string{"[s]"}, lines.Draw(t, "lines")...)
		f, err := parseINI(strings.Join(text, "\n"), "f")
		if err != nil {
			return
		}
		for _, e := range f.entries {
			if f.lookup(e.section+"."+e.key) != e || !strings.Contains(text[e.at.Line-1], e.key) {
				t.Fatalf("lost %+v", e)
			}
		}
	})
}
