package pkg

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// Debian has no apk, so this one plays back what apk-tools 2.14.10 prints. The outcomes that
// the tests expect are those of community.general.apk with that program.
func newAlpine(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, modulesAt)
	h.Write("etc/alpine-release", "3.20.0\n")
	h.Write("sbin/apk", "")
	h.Write("etc/apk/world", "curl=8.1-r0\nsh\n")
	h.Write("lib/apk/db/installed", "P:curl\nV:8.1-r0\n\nP:busybox\nV:1.36-r2\np:sh=1 cmd:ls\n\n")
	h.Program("apk", `case $* in
*add*new*) echo "(1/1) Installing new (1.0-r0)"; printf 'P:new\nV:1.0-r0\n\n' >>"$ROOT/lib/apk/db/installed" ;;
*del*curl) echo "(1/1) Purging curl (8.1-r0)" ;;
*del*=*) echo "ERROR: No such package: curl=8.1-r0" >&2; exit 1 ;;
*del*) printf 'World updated, but the following packages are not removed due to:\n  busybox: curl\n\n' ;;
*upgrade) echo "(1/1) Upgrading curl (8.1-r0 -> 8.2-r0)" ;;
search*) printf 'curl-8.2-r0\nbusybox-1.36-r2\n' ;;
esac
[ "$1" = search ] || echo "OK: 0 MiB in 2 packages"`)
	return h
}

func TestApk(t *testing.T) {
	for _, c := range []struct {
		args    []any
		changed bool
		want    []string
	}{
		{[]any{"name", "curl,sh,curl=8.1-r0"}, false, nil},
		{[]any{"name", "new", "state", "absent"}, false, nil},
		{[]any{"name", "curl,new", "update_cache", true, "no_cache", true}, true, []string{"apk --no-cache update", "apk --no-cache add -- new"}},
		{[]any{"name", "busybox"}, true, []string{"apk add -- busybox"}},
		{[]any{"name", "curl", "state", "latest", "repository", "/r"}, false, []string{"apk --repository=/r --repositories-file=/dev/null add --upgrade -- curl"}},
		{[]any{"name", "curl", "state", "absent"}, true, []string{"apk del --purge -- curl"}},
		{[]any{"upgrade", true}, true, []string{"apk upgrade"}},
	} {
		h := newAlpine(t)
		moduletest.Expect(t, h.Run("package", c.args...), "changed", c.changed)
		h.ExpectCommands("", c.want...)
	}
	h := newAlpine(t)
	h.ExpectFailure(h.Run("community.general.apk", "name", "busybox", "state", "absent"), "other packages need them")
	h.ExpectFailure(h.Run("apk", "name", "curl=8.1-r0", "state", "absent"), "No such package")
	moduletest.Expect(t, h.Run("apk", "name", "busybox"), "changed", true, "packages", []string{})
	h.ExpectFailure(h.Run("package", "name", "a", "purge", true), "Unsupported parameters for (apk) module: purge")
	h.ExpectFailure(h.Run("package", "name", "a", "use", "zypper"), "zypper")
	h.Check = true
	moduletest.Expect(t, h.Run("apk", "name", "new", "update_cache", true), "packages", []string{"new"})
	h.ExpectCommands("", "apk --simulate add -- new")
}

func TestSaltFunctions(t *testing.T) {
	h := newAlpine(t)
	moduletest.Expect(t, h.Run("pkg.version", "_args", "curl"), "return", "8.1-r0")
	moduletest.Expect(t, h.Run("pkg.version", "_args", "b*,new"), "return", map[string]string{"busybox": "1.36-r2", "new": ""})
	moduletest.Expect(t, h.Run("pkg.latest_version", "_args", "curl,busybox"), "return", map[string]string{"busybox": "", "curl": "8.2-r0"})
	moduletest.Expect(t, h.Run("pkg.list_upgrades", "refresh", false), "return", map[string]string{"curl": "8.2-r0"})
	result := h.Run("pkg.install", "pkgs", []any{"curl", value.DictOf("new", "1.0-r0")})
	moduletest.Expect(t, result, "changed", true, "return", map[string]versionChange{"new": {"", "1.0-r0"}})
	h.ExpectCommands("", "apk add --upgrade -- curl new=1.0-r0")
}

func TestFacts(t *testing.T) {
	h := newAlpine(t)
	h.Write("lib/apk/db/installed", "P:a\nV:1-r0\n")
	h.Program("rpm", "echo a 2 3 4 '(none)'")
	h.Program("dpkg", "")
	h.Write("var/lib/dpkg/status", "Package: a\nStatus: hold ok installed\nSection: web\nArchitecture: all\nVersion: 5\n\nPackage: b\nStatus: deinstall ok config-files\n")
	for origin, version := range map[string]string{"Elsewhere": "6", "Lab": "5"} {
		h.Write("var/lib/apt/lists/"+origin+"_InRelease", "-----BEGIN PGP SIGNED MESSAGE-----\n\nOrigin: "+origin+"\n")
		h.Write("var/lib/apt/lists/"+origin+"_main_Packages", "Package: a\nVersion: "+version+"\n")
	}
	debian := value.DictOf("name", "a", "version", "5", "arch", "all", "category", "web", "origin", "Lab", "source", "apt")
	redHat := value.DictOf("name", "a", "version", "3", "release", "4", "epoch", 2, "arch", nil, "source", "rpm")
	expect := func(result *value.Dict, want ...any) {
		t.Helper()
		moduletest.Expect(t, result, "ansible_facts", value.DictOf("packages", value.DictOf("a", want)))
	}
	expect(h.Run("package_facts"), debian)
	expect(h.Run("package_facts", "manager", "dnf,auto", "strategy", "all"), redHat, debian, apkFact{"a", "1", "r0", "apk"})
}

func TestNoValueBecomesAnOption(t *testing.T) {
	h := newAlpine(t)
	for _, call := range [][]any{
		{"apk", "name", "--force"},
		{"pkg.install", "name", "--force", "refresh", true},
		{"dnf", "name", "curl,--nogpgcheck", "update_cache", true},
		{"dnf", "list", "--nogpgcheck"},
		{"dnf", "name", "@--nogpgcheck"},
	} {
		h.ExpectFailure(h.Run(call[0].(string), call[1:]...), "begins with a dash")
		h.ExpectCommands("")
	}
}
