package architecture

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// layer is a folder of internal. Its packages may import one another, and what mayImport names.
type layer struct {
	// packages are its folders. A name that ends in /... stands for those below it too, and "." for the layer itself.
	packages  string
	mayImport string
}

// layers gives every package its place. docs/internals/architecture.md says what each is for.
var layers = map[string]layer{
	"lang":      {"charset filter jinja linediff nested printable pyip pypath pyrandom pyre pytime redact schema serial textfile value words yaml", ""},
	"sys":       {"crypt delay draft passwd process release resolver smallfile statefile", "lang/..."},
	"protocol":  {"api event job link/... trust wire", "sys/... lang/..."},
	"resource":  {". account/... crontab download facts file/... git grains gunzip pkg/... service system", "sys/... lang/..."},
	"module":    {"./...", "resource/... protocol/wire sys/... lang/..."},
	"executor":  {". become helper/...", "module/... resource/... protocol/wire sys/... lang/..."},
	"transport": {". local relay ssh transporttest", "executor/... protocol/... sys/... lang/..."},
	"salt":      {"args conf engine filters match output pillar returner/... roots runlock sls state supply survey", "module resource/... protocol/... sys/... lang/..."},
	"ansible": {
		"action config filter galaxy hostpattern inventory loader lookup play playbook python/... resume taskexec templating vars vault workspace",
		"transport executor/become module/... resource/... protocol/... sys/... lang/...",
	},
	"agent": {". backlog beacon caller filecache localbus proxy schedule", "salt/... executor/... module/... resource/... protocol/... sys/... lang/..."},
	"server": {
		". access audit broker ca cluster console events fleet httpapi jobs metrics operations playbooks ratelimit reactor runners saltapi servertest signin/... store/... syndic tokens",
		"salt/... module/... protocol/... sys/... lang/... ansible/inventory ansible/config ansible/loader",
	},
	"cli": {". adhoc ansiblecmd app cmdline doctor enroll explain report saltcall saltcmd session", "./..."},
}

// assemblies are the packages that put parts together, with what each may import beyond its layer.
var assemblies = map[string]string{
	"ansible/workspace": "transport/... executor/... salt/...",
	"agent/proxy":       "transport/...",
}

// covers reports whether one of some patterns, which are relative to dir, stands for a package.
func covers(patterns, dir, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		base, andBelow := strings.CutSuffix(pattern, "/...")
		base = path.Join(dir, base)
		return name == base || andBelow && (base == "." || strings.HasPrefix(name, base+"/"))
	})
}

// violations returns what is wrong with some packages, which are given with their imports.
func violations(packages map[string][]string) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		top, _, _ := strings.Cut(name, "/")
		if !covers(layers[top].packages, top, name) {
			found = append(found, name+" has no place: add it to a layer")
			continue
		}
		if strings.HasSuffix(name, "test") || strings.Contains(name, "test/") {
			continue
		}
		allowed := strings.Join([]string{top + "/...", layers[top].mayImport, assemblies[name]}, " ")
		for _, imported := range packages[name] {
			if strings.HasSuffix(imported, "test") || !covers(allowed, ".", imported) {
				found = append(found, fmt.Sprintf("%s imports %s, which %s may not", name, imported, top))
			}
		}
	}
	return found
}

// internalImports returns each package of internal with those that it imports, all without the prefix.
func internalImports(t *testing.T) map[string][]string {
	packages := map[string][]string{}
	for line := range strings.Lines(goTool(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, internal+"...")) {
		var names []string
		for word := range strings.FieldsSeq(line) {
			if name, isOurs := strings.CutPrefix(word, internal); isOurs {
				names = append(names, name)
			}
		}
		packages[names[0]] = names[1:]
	}
	return packages
}

func TestEveryPackageKeepsToItsLayer(t *testing.T) {
	packages := internalImports(t)
	for _, violation := range violations(packages) {
		t.Error(violation)
	}
	for top, l := range layers {
		for pattern := range strings.FieldsSeq(l.packages) {
			if _, exists := packages[path.Join(top, strings.TrimSuffix(pattern, "/..."))]; !exists {
				t.Errorf("the layer %s lists %s, which is gone", top, pattern)
			}
		}
	}
}

func TestAPlantedImportOrPackageIsFound(t *testing.T) {
	got := violations(map[string][]string{"lang/value": {"lang/words", "sys/process"}, "lang/novel": nil, "novel": nil})
	want := []string{
		"lang/novel has no place: add it to a layer",
		"lang/value imports sys/process, which lang may not",
		"novel has no place: add it to a layer",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
