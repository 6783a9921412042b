package inventory

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

// files maps paths to contents. Programs are made executable.
type files map[string]string

func (f files) write(t testing.TB) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range f {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasSuffix(name, ".sh") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoad(t *testing.T, f files) (inv *Inventory, warnings string) {
	t.Helper()
	inv, err := Load(t.Context(), []string{f.write(t)}, Options{Warn: func(text string) { warnings += text + "\n" }})
	if err != nil {
		t.Fatal(err)
	}
	return inv, warnings
}

func varsOf(t *testing.T, inv *Inventory, host *Host, playbookDirs ...string) string {
	t.Helper()
	vars, err := Listing{Inventory: inv, PlaybookDirs: playbookDirs}.HostVars(host)
	if err != nil {
		t.Fatal(err)
	}
	return value.Repr(vars)
}

// describe writes each host as NAME[GROUPS]{VARS}, without the empty parts.
func describe(t *testing.T, inv *Inventory) string {
	t.Helper()
	var parts []string
	for _, host := range inv.Hosts() {
		groups := strings.TrimPrefix(fmt.Sprint(inv.GroupNames(host)), "[ungrouped]")
		parts = append(parts, host.Name+groups+strings.TrimPrefix(varsOf(t, inv, host), "{}"))
	}
	return strings.Join(parts, " ")
}

func TestSources(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"hosts", "h1 a=\"x#y\" b=x#y c=1\nh2 a=\"'5'\" b=\"5\" c=\"[1, 2]\" d=a=b e= #x\nh3 # it's old",
			"h1{'a': 'x#y', 'b': 'x'} h2{'a': '5', 'b': 5, 'c': [1, 2], 'd': 'a=b', 'e': ''} h3"},
		{"hosts", "# saved with bare returns\r[g]\rh1\r", "h1[g]"},
		{"HOSTS.YML", "g:\n  hosts:\n    h1:", "h1[g]"},
		{"hosts", "h3:22\n[::1]:23\n::2\n1.2.3.4:5 ansible_port=7\nh3:24\nh5:x",
			"h3{'ansible_port': 22} ::1{'ansible_port': 23} ::2 1.2.3.4{'ansible_port': 7} h5:x"},
		{"hosts", "w[08:10]\n[a:b][1:5:4].x\ny[:1]\nq[3:1]\nb[z:A]\n10.0.0.[1:1]:33",
			"w08 w09 w10 a1.x a5.x b1.x b5.x y0 y1 bz bA 10.0.0.1{'ansible_port': 33}"},
		{"hosts", "h\n[all:vars]\na=\"x#y\"\nb=\"xy\" #note\n k = v ", "h{'a': 'x#y', 'b': 'xy', 'k': 'v'}"},
		{"hosts", "[a:vars]\nv=a\nansible_group_priority=5\n[a] # c\nh\n[b]\nh\n[b:vars]\nv=b\n[ungrouped]\nh\nu\n[all]\nz", "h[a b]{'v': 'a'} u z"},
		{"hosts", "[z:children]\nq # c\n[q]\nh\n[z:vars]\nv=z\n[q:vars]\nv=q", "h[q z]{'v': 'q'}"},
		{"hosts", "all:\n  hosts:\n    a[1:2]:22: {x: 1}\n  children:\n    g:\n      hosts: c",
			"a1{'ansible_port': 22, 'x': 1} a2{'ansible_port': 22, 'x': 1} c[g]"},
		{"hosts.json", `{"g": {"hosts": {"h": {"x": 1}}}}`, "h[g]{'x': 1}"},
		{"hosts.yml", "[g]\nh", "h[g]"},
		{"wrongly-executable.sh", "[g]\nh", "h[g]"},
		{"meta.sh", `#!/bin/sh
echo '{"a": ["h:22"], "b": {"hosts": ["k"], "vars": {"x": 1}, "children": ["a"]}, "_meta": {"hostvars": {"k": {"y": 2}, "z": {}}}}'`,
			"h:22[a b]{'x': 1} k[b]{'x': 1, 'y': 2}"},
		{"host.sh", "#!/bin/sh\nif [ $1 = --list ]; then echo '{\"a\": [\"h\"]}'; else echo \"{\\\"me\\\": \\\"$2\\\"}\"; fi", "h[a]{'me': 'h'}"},
	} {
		texts := []string{c.text}
		if !strings.HasPrefix(c.text, "#!") {
			texts = append(texts, "\ufeff"+strings.ReplaceAll(c.text+"\n", "\n", " \r\n"))
		}
		for _, text := range texts {
			inv, warnings := mustLoad(t, files{c.name: text})
			if got := describe(t, inv); got != c.want || warnings != "" {
				t.Errorf("%q\n got %s\nwant %s\n%s", text, got, c.want, warnings)
			}
		}
	}
}

func TestFaults(t *testing.T) {
	var deep strings.Builder
	for i := range MaxDepth + 2 {
		fmt.Fprintf(&deep, "[g%d:children]\ng%d\n", i, i+1)
	}
	for _, c := range []struct{ name, text, want string }{
		{"hosts", "\nw[01:100]", "hosts:2: w[01:100]: host range must specify equal-length"},
		{"hosts", "w[1]x", "must be begin:end"},
		{"hosts", "w[1:2:0]x", "must be begin:end"},
		{"hosts", "web[1:3", "must end with ]"},
		{"hosts.yml", "g: {hosts: {'w[1:2]x[a:b': }}", "must end with ]"},
		{"hosts", "z[Y:b]", "begin <= end"},
		{"hosts", "w[1:99999999999]", "at most 1000000 hosts"},
		{"hosts", "w[1:2000][1:2000]", "at most 1000000 hosts"},
		{"hosts", "h a", "hosts:1: Expected key=value"},
		{"hosts", "h a='b", "hosts:1: "},
		{"hosts", "[g:foo]", "unknown type: foo"},
		{"hosts", "[g h]", "Invalid section entry"},
		{"hosts", "h\n[g:vars]\na=1", "hosts:2: Section [g:vars] not valid for undefined group"},
		{"hosts", "[g:children]\nx", "hosts:2: Section [g:children] includes undefined group 'x'"},
		{"hosts", "[a:children]\nb\n[b:children]\na", "hosts:4: Adding group 'a' as child to 'b' creates a recursive"},
		{"hosts", "[g:children]\nall", "recursive dependency loop"},
		{"hosts", deep.String(), "nested more than 100 deep"},
		{"hosts.ini", "all:\n  hosts:", "looks like YAML"},
		{"h.yml", "all:\n  hosts: [a]", `h.yml:2: Invalid "hosts" entry`},
		{"h.yml", "all:\n  hosts:\n    1: {}", "must be a string"},
		{"h.yml", "all:\n  hosts:\n    a: 3", "h.yml:3: the variables of a must be a dictionary"},
		{"h.yml", "plugin: amazon.aws.aws_ec2", "the inventory plugin amazon.aws.aws_ec2 is not supported"},
		{"h.toml", "[g.hosts]\na = {", "h.toml:2: invalid TOML"},
		{"h.toml", "[g.vars]\na = " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200 deep"},
		{"h.toml", "[g]\nhosts = [1]", `Invalid "hosts" entry`},
		{"h.sh", "#!/bin/sh\necho no token >&2; exit 3", "h.sh --list: exit status 3: no token"},
		{"h.sh", "#!/bin/sh\necho hello", "did not print JSON"},
		{"h.sh", "#!/bin/sh\nexec yes >&2", "printed more than 1 MiB"},
		{"h.py", "#!/usr/bin/python\nimport json", "make it executable"},
	} {
		_, err := Load(t.Context(), []string{filepath.Join(files{c.name: c.text}.write(t), c.name)}, Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: %.200v, want %s", c.text, err, c.want)
		}
	}
}

func TestOnlyEnabledKindsAreRead(t *testing.T) {
	cfg := config.Defaults()
	cfg.InventoryEnabled = []string{"ansible.builtin.yaml"}
	for source, want := range map[string]string{
		"a,b":                                "host_list is not among",
		files{"hosts": "h"}.write(t):         "ini is not among",
		files{"a.yml": "plugin: x"}.write(t): "x is not among",
		files{"a.sh": "#!/bin/sh\necho {}"}.write(t): "Unable to parse",
	} {
		if _, err := Load(t.Context(), []string{source}, Options{Config: cfg}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", source, err, want)
		}
	}
	if _, err := Load(t.Context(), []string{files{"a.yml": "all: {hosts: {h: }}"}.write(t)}, Options{Config: cfg}); err != nil {
		t.Error(err)
	}
}

func TestUnreadableSources(t *testing.T) {
	ignored := files{"a": "h", "c.md": "not read", ".d": "not read", "empty/.keep": ""}
	if inv, warnings := mustLoad(t, ignored); describe(t, inv) != "h" || warnings != "" {
		t.Errorf("%s, with warnings %q", describe(t, inv), warnings)
	}
	for source, want := range map[string]string{
		"missing": "does not exist",
		"":        "empty name",
		files{"a": "h", "b": "two words"}.write(t):                 "b:1",
		files{"a": "h", "in/b.sh": "#!/bin/sh\nexit 1"}.write(t):   "exit status 1",
		files{"a": "h", "b.yml": "frozen: {host: {h: }}"}.write(t): "unexpected key host",
		files{"a": "h", "b.yml": "frozen: [h]"}.write(t):           "must be a dictionary",
	} {
		if _, err := Load(t.Context(), []string{"good,", source}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", source, err, want)
		}
	}
	cfg := config.Defaults()
	cfg.Inventory = []string{"missing"}
	if _, err := Load(t.Context(), nil, Options{Config: cfg}); err != nil {
		t.Errorf("the default source must be optional: %v", err)
	}
	cfg.UnparsedIsFailed = true
	if _, err := Load(t.Context(), nil, Options{Config: cfg}); err == nil {
		t.Error("unparsed_is_failed did not fail")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, []string{files{"a": "h", "s.sh": "#!/bin/sh\nsleep 60"}.write(t)}, Options{}); err == nil {
		t.Error("a cancelled script did not fail")
	}
}

func TestLayers(t *testing.T) {
	dir := files{
		"i/hosts": "[g]\nh v=1\n[g:vars]\nv=1\n[all:vars]\nv=1", "i/group_vars/all": "v: 1", "i/group_vars/g/b": "v: 1", "i/group_vars/g/a/x.yml": "v: 1",
		"i/host_vars/h.yml": "\nv: 1", "p/group_vars/all.json": `{"v": 1}`, "p/group_vars/g.yaml": "v: 1", "p/host_vars/h": "v: 1",
	}.write(t)
	inv, err := Load(t.Context(), []string{dir + "/i/hosts", "k:22,[::1]:3, w[1:2]"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	layers, err := inv.Layers(inv.Host("h"), []string{dir + "/p"})
	var got []string
	for _, layer := range layers {
		if layer.Vars.Has("v") {
			got = append(got, layer.Vars.PositionOf("v").String())
		} else {
			got = append(got, layer.Vars.Text("inventory_dir"))
		}
	}
	const want = "i/hosts:6 i/hosts:4 i/group_vars/all:1 p/group_vars/all.json:1 i/group_vars/g/a/x.yml:1 i/group_vars/g/b:1 p/group_vars/g.yaml:1 " +
		"i i/hosts:2 i/host_vars/h.yml:2 p/host_vars/h:1"
	if got := strings.ReplaceAll(strings.Join(got, " "), dir+"/", ""); got != want || err != nil {
		t.Errorf(" got %s, %v\nwant %s", got, err, want)
	}
	if inv.Host("localhost").Name != "::1" || inv.Host("w[1:2]") == nil || varsOf(t, inv, inv.Host("k")) != "{'v': 1, 'ansible_port': 22}" {
		t.Errorf("the list gave %s", describe(t, inv))
	}
}

func TestScriptOutputIsTemplatedUnlessMarked(t *testing.T) {
	inv, _ := mustLoad(t, files{"s.sh": `#!/bin/sh
echo '{"g": {"hosts": ["h"], "vars": {"t": "{{ 1 }}", "u": {"__ansible_unsafe": "{{ 1 }}"}, "v": {"__ansible_vault": "x"}}}, "_meta": {"hostvars": {}}}'`})
	layers, _ := inv.Layers(inv.Host("h"), nil)
	vars := layers[0].Vars
	if got := fmt.Sprintf("%T %T %T", vars.Get("t"), vars.Get("u"), vars.Get("v")); got != "*value.Template string *value.Encrypted" {
		t.Error(got)
	}
}

func TestVaultedFiles(t *testing.T) {
	keys, secrets := vault.NewKeyring(vault.Secret{ID: "default", Password: "pw"}), &redact.Secrets{}
	f := files{"a.ini": "h a=1 p='host password'\n[all:vars]\nq=['group password']", "b.yml": "all: {vars: {b: a long secret}}", "host_vars/h": "c: 3"}
	for name, text := range f {
		envelope, err := keys.Encrypt([]byte(text), "")
		if err != nil {
			t.Fatal(err)
		}
		f[name] = string(envelope)
	}
	dir := f.write(t)
	inv, err := Load(t.Context(), []string{dir}, Options{Files: loader.NewLoader(keys, secrets)})
	if err != nil {
		t.Fatal(err)
	}
	if got := secrets.Text(describe(t, inv)); got != "h{'q': ['********'], 'b': '********', 'a': 1, 'p': '********', 'c': 3}" {
		t.Error(got)
	}
	if _, err := Load(t.Context(), []string{dir}, Options{}); err == nil {
		t.Error("loaded without a password")
	}
}

func TestChangesDuringARun(t *testing.T) {
	inv, err := FromData(value.DictOf("all", map[string]any{"hosts": map[string]any{"h[1:3]": nil}, "vars": map[string]any{"v": 1}}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	before := inv.GroupsValue()
	var wg sync.WaitGroup
	for _, host := range inv.Hosts() {
		wg.Go(func() {
			if !inv.SetHostVar(host, "v", int64(2)) || inv.SetHostVar(host, "v", int64(2)) || varsOf(t, inv, host) != "{'v': 2}" {
				t.Errorf("%s has %s", host.Name, varsOf(t, inv, host))
			}
		})
	}
	wg.Wait()
	_, added, _ := inv.AddHost("new")
	made, _ := inv.AddGroup("debian", "linux")
	joined, _ := inv.AddToGroup("debian", inv.Host("h2"))
	again, _ := inv.AddToGroup("debian", inv.Host("h2"))
	const want = "{'all': ['h1', 'h2', 'h3', 'new'], 'ungrouped': ['h1', 'h3', 'new'], 'debian': ['h2'], 'linux': ['h2']}"
	if got := value.Repr(inv.GroupsValue()); got != want || !added || !made || !joined || again || before.Len() != 2 {
		t.Errorf("groups = %s; changes %v %v %v %v", got, added, made, joined, again)
	}
	if local := inv.Localhost(); !local.Implicit() || varsOf(t, inv, local) != "{'v': 1, 'ansible_connection': 'local'}" {
		t.Errorf("localhost has %s", varsOf(t, inv, local))
	}
}

func TestGroupNamePolicies(t *testing.T) {
	for policy, want := range map[string]string{"never": "[1-a] 1", "ignore": "[1-a] 0", "always": "[__a] 1", "silently": "[__a] 0"} {
		cfg, warnings := config.Defaults(), 0
		cfg.ForceValidGroupNames = policy
		inv, err := Load(t.Context(), []string{files{"hosts": "[1-a]\nh\n[1-a:vars]\nv=1"}.write(t)}, Options{Config: cfg, Warn: func(string) { warnings++ }})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(inv.GroupNames(inv.Host("h")), warnings); got != want {
			t.Errorf("%s: %s, want %s", policy, got, want)
		}
	}
}

func TestEveryHostOfAnINIFileIsInAll(t *testing.T) {
	lines := rapid.SliceOf(rapid.StringMatching(`\[(a|b|c|all|ungrouped)(:children|:vars)?\]|[abc]|h\[[0-2]?:[0-3a]\](:2)?|[ab] ?v=['"#\[1]{0,3}`))
	rapid.Check(t, func(t *rapid.T) {
		inv := New(Options{})
		if (&source{inv: inv}).parseINI(strings.Join(lines.Draw(t, "lines"), "\n"), func(any) {}) != nil || inv.reconcile() != nil {
			return
		}
		if all, _ := inv.Members("all"); len(all) != len(inv.Hosts()) {
			t.Fatalf("all has %d of %d hosts", len(all), len(inv.Hosts()))
		}
	})
}

func TestBracesInAYAMLNameStandForThemselves(t *testing.T) {
	groups, err := loader.NewLoader(nil, nil).Parse(`{g: {hosts: {"a{{ x }}": }}, h: {hosts: "{{ y }}"}}`, "hosts.yml")
	if err != nil {
		t.Fatal(err)
	}
	inv, err := FromData(groups.(*value.Dict), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := value.Repr(hostNames(inv.Hosts())), "['a{{ x }}', '{{ y }}']"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
