package payload

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestImports(t *testing.T) {
	for source, want := range map[string]string{
		"import a.b as c, d": "a.b d",
		"from a.b import (c,  # import no\n  d as e,\n)\n": "a.b.c a.b.d a.b",
		"from a import *":                                    "a",
		"from . import x\nfrom ..up.y import z":              "p.q.x p.up.y.z",
		"from a \\\r\n  import b\r\nimport c\r\n":            "a.b c",
		"try: import a; import b\nexcept E: from c import d": "a b c.d",
		"def f():\n\tfrom a import b":                        "a.b",
		"x = '''\nimport no\n'''\n# import no\nimport yes":   "yes",
		`x = "it's \" import no"; import yes`:                "yes",
		"x = 'never closed\nimport yes":                      "yes",
		"important = yield from x\n__import__('no')":         "",
		"\ufeff#!/usr/bin/python\nimport a":                  "a",
	} {
		if got := strings.Join(imports(source, "p.q"), " "); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestAnImportIsFoundWhateverFollowsIt(t *testing.T) {
	pieces := []string{"import", "from", " ", ".", "a", ",", "(", ")", "'", `"""`, "\\", "\n", "\r\n", "#", ";", " as "}
	rapid.Check(t, func(t *rapid.T) {
		noise := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "noise"), "")
		if got := imports("import first\n"+noise, "p"); got[0] != "first" {
			t.Fatalf("got %q", got)
		}
	})
}

func sources(t *testing.T, files map[string]string) Sources {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Sources{
		Version: "2.0.0", Utils: []string{root + "/own", root + "/core"},
		Collection: func(name string) string { return filepath.Join(root, name) },
		Redirect: func(collection, name string) string {
			if collection == "ansible.builtin" && name != "moved" && name != "absent" {
				t.Errorf("the redirects were read for %s, which cannot have one", name)
			}
			return map[string]string{"moved": "a.b.target"}[name]
		},
	}
}

func TestBuildTakesWhatIsImportedAndNoMore(t *testing.T) {
	packed, err := Build(sources(t, map[string]string{
		"core/basic.py":                         "from .common import text\nfrom ansible.module_utils.six.moves import queue",
		"core/_internal/__init__.py":            "",
		"core/common/text.py":                   "import os\nfrom ..basic import cycle",
		"core/common/unused.py":                 "",
		"core/six/__init__.py":                  "",
		"core/urls.py":                          "core",
		"own/urls.py":                           "own",
		"a.b/plugins/module_utils/target.py":    "",
		"a.b/plugins/module_utils/deep/leaf.py": "",
	}), "ansible_collections.a.b.plugins.modules.m", []byte(`
from ansible.module_utils import urls, moved, absent
from ..module_utils.deep.leaf import thing
`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"ansible/module_utils/basic.py", "ansible/module_utils/common/text.py", "ansible/module_utils/urls.py",
		"ansible_collections/a/b/plugins/module_utils/deep/leaf.py", "ansible_collections/a/b/plugins/module_utils/target.py",
		"ansible_collections/a/b/plugins/modules/m.py",
	}
	got := slices.DeleteFunc(packed.Paths(), func(path string) bool { return strings.HasSuffix(path, "__.py") })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, path := range packed.Paths() {
		if _, found := packed.Files[filepath.Dir(path)+"/__init__.py"]; !found && path != "__main__.py" {
			t.Errorf("%s is in no package", path)
		}
	}
	if got := string(packed.Files["ansible/module_utils/urls.py"]); got != "own" {
		t.Errorf("urls.py is %q, not the user's own", got)
	}
	if shim := string(packed.Files["ansible/module_utils/moved/__init__.py"]); !strings.Contains(shim, "import ansible_collections.a.b.plugins.module_utils.target") {
		t.Errorf("the redirect is %q", shim)
	}
}

func TestDeclares(t *testing.T) {
	p := Payload{Files: map[string][]byte{"m.py": []byte(`spec = dict(name=dict(aliases=['pkg', "package"]), **{'mode': {}})  # colour`)}}
	for option, want := range map[string]bool{"name": true, "package": true, "mode": true, "colour": false, "ame": false, "(": false} {
		if p.Declares(option) != want {
			t.Errorf("%s: want %v", option, want)
		}
	}
}

func TestUsesAnsible(t *testing.T) {
	for source, want := range map[string]bool{
		"from ansible.module_utils.basic import *":         true,
		"from ansible import module_utils":                 true,
		"from ..module_utils import x":                     true,
		"# unlike ansible.module_utils.basic\nimport json": false,
	} {
		if UsesAnsible([]byte(source)) != want {
			t.Errorf("%q: want %v", source, want)
		}
	}
}
