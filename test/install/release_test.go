//go:build lab && dist

package install

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// platforms has Go's name for each archive's.
var platforms = map[string]string{
	"linux-amd64": "linux-amd64", "linux-arm64": "linux-arm64", "linux-armv7": "linux-arm",
	"darwin-amd64": "darwin-amd64", "darwin-arm64": "darwin-arm64", "freebsd-amd64": "freebsd-amd64",
}

func released(t *testing.T, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(lab.Repository(t), "dist", pattern))
	if len(found) != 1 {
		t.Fatalf("want one dist/%s, and found %v (%v): run make dist", pattern, found, err)
	}
	return found[0]
}

func unpack(t *testing.T, platform string) string {
	t.Helper()
	dir := t.TempDir()
	lab.MustRun(t, command(dir, "tar", "--strip-components=1", "-xf", released(t, "drover-*-"+platform+".tar.gz")))
	return dir
}

func TestReleaseHasAChecksumForEachFile(t *testing.T) {
	const archives, packages = 6, 3 * 3 * 2
	checked := lab.MustRun(t, command(filepath.Dir(released(t, "SHA256SUMS")), "sha256sum", "--check", "--strict", "SHA256SUMS"))
	if got := strings.Count(checked, ": OK"); got != archives+packages {
		t.Errorf("%d files were checked:\n%s", got, checked)
	}
}

func TestReleaseArchivesHaveEveryHelper(t *testing.T) {
	for name, own := range platforms {
		t.Run(name, func(t *testing.T) {
			dir := unpack(t, name)
			wantStaticFor(t, filepath.Join(dir, "drover"), own)
			wantStaticFor(t, filepath.Join(dir, "drover-agent"), own)
			for _, other := range platforms {
				wantStaticFor(t, filepath.Join(dir, "drover-agent-"+other), other)
				wantStaticFor(t, filepath.Join(dir, "drover-helper-"+other), other)
			}
		})
	}
}

func wantStaticFor(t *testing.T, path, platform string) {
	t.Helper()
	info, err := buildinfo.ReadFile(path)
	must(t, err)
	system, arch, _ := strings.Cut(platform, "-")
	wantMatch(t, path, info.String(), `(?s)CGO_ENABLED=0\n.*GOARCH=`+arch+`\n.*GOOS=`+system+`\n`)
	if system == "darwin" { // where every program links libSystem
		return
	}
	program, err := elf.Open(path)
	must(t, err)
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s is linked dynamically", path)
	}
}

// The host claims another processor, so drover chooses that helper and asks for it by its
// hash. Its cache has a script of that name, which starts the very helper under qemu.
func TestReleaseManagesOtherProcessors(t *testing.T) {
	dir := unpack(t, "linux-amd64")
	for _, c := range []struct{ machine, helper, qemu string }{
		{"aarch64", "drover-helper-linux-arm64", "qemu-aarch64-static"},
		{"armv7l", "drover-helper-linux-arm", "qemu-arm-static"},
	} {
		t.Run(c.machine, func(t *testing.T) {
			qemu, err := exec.LookPath(c.qemu)
			must(t, err)
			helper, err := os.ReadFile(filepath.Join(dir, c.helper))
			must(t, err)
			l := lab.Up(t, lab.Options{NoPython: true})
			h, sum := host{t, l, "host1"}, sha256.Sum256(helper)
			h.send(qemu, "/opt/qemu")
			h.send(filepath.Join(dir, c.helper), "/opt/helper")
			h.write("/usr/local/bin/uname", "#!/bin/sh\necho Linux "+c.machine+"\n")
			h.write(fmt.Sprintf("/root/.drover/helper-%x", sum[:16]), "#!/bin/sh\nexec /opt/qemu /opt/helper \"$@\"\n")
			h.sh("chmod 755 /opt/* /usr/local/bin/uname /root/.drover/*")

			work := t.TempDir()
			must(t, os.WriteFile(filepath.Join(work, "site.yml"), []byte(`
- hosts: all
  tasks:
    - {shell: 'cat /proc/$PPID/cmdline | tr "\0" " "', register: parent}
    - copy: {dest: /root/seen, content: "{{ ansible_facts.machine }} {{ parent.stdout }}"}
`), 0o644))
			lab.MustRun(t, asNewUser(t, command(work, filepath.Join(dir, "drover"), "play", "-i", l.Inventory, "-e", "ansible_user=root", "site.yml")))
			h.want("cat /root/seen", "^"+c.machine+" /opt/qemu /opt/helper __helper serve")
		})
	}
}

// wantHelpers looks in a package's list of files for the helper of each platform that has an archive.
func wantHelpers(t *testing.T, name, listing string) {
	t.Helper()
	sums, err := os.ReadFile(released(t, "SHA256SUMS"))
	must(t, err)
	for archive, platform := range platforms {
		if strings.Contains(string(sums), archive+".tar.gz") {
			wantMatch(t, name, listing, "usr/libexec/drover/drover-agent-"+platform+"\n")
			wantMatch(t, name, listing, "usr/libexec/drover/drover-helper-"+platform+"\n")
		}
	}
}

func TestReleaseRPMsAreWellFormed(t *testing.T) {
	for _, arch := range []string{"x86_64", "aarch64", "armv7hl"} {
		drover, agent := released(t, "drover-[0-9]*."+arch+".rpm"), released(t, "drover-agent-*."+arch+".rpm")
		rpm := func(args ...string) string {
			return lab.MustRun(t, command("", append([]string{"rpm", "--dbpath", t.TempDir()}, args...)...))
		}
		wantMatch(t, arch, rpm("--checksig", drover, agent), "^.*: digests OK\n.*: digests OK$")
		wantMatch(t, drover, rpm("-qp", "--dump", drover), `(?s)server.yml \S+ \S+ \S+ 0100640 root drover 1.*/usr/bin/drover .*drover-server.service.*drover-pam`)
		wantHelpers(t, drover, rpm("-qpl", drover))
		wantMatch(t, drover, rpm("-qp", "--scripts", drover), `(?s)^preinstall.*useradd.*\npostinstall.*after_install drover-server.*\npreuninstall.*before_removal drover-server`)
		wantMatch(t, agent, rpm("-qpl", agent), `(?s)^/usr/bin/drover-agent\n.*drover-agent.service`)
	}
}

// Debian 12 has no apk, but a package is gzipped tar files one after another, of which the last has a checksum.
func TestReleaseAPKsAreWellFormed(t *testing.T) {
	for _, arch := range []string{"x86_64", "aarch64", "armv7"} {
		for name, files := range map[string]string{
			"drover":       `(?s)^\.PKGINFO\n.*\.post-upgrade.*\.pre-install.*etc/drover/server.yml.*usr/bin/drover\n`,
			"drover-agent": `(?s)^\.PKGINFO\n.*\.post-upgrade.*usr/bin/drover-agent`,
		} {
			apk := released(t, name+"_*_"+arch+".apk")
			listing := lab.MustRun(t, command("", "tar", "-tzf", apk))
			wantMatch(t, apk, listing, files)
			if name == "drover" {
				wantHelpers(t, apk, listing)
			}
			wantMatch(t, apk, lab.MustRun(t, command("", "tar", "-xOzf", apk, "--occurrence", ".PKGINFO")),
				`(?s)pkgname = `+name+`\npkgver = \d+\.\d+\.\d+(_[a-z]+\d+)?-r1\narch = `+arch+`\n(\w+ = [^\n]+\n)+datahash = [0-9a-f]{64}$`)
		}
	}
}

func TestReleaseIsReproducible(t *testing.T) {
	var sums []string
	for _, circumstances := range []string{"umask 022", "umask 077; export TZ=Asia/Tokyo DROVER_DIR=/elsewhere"} {
		script := circumstances + `; git clone --quiet --depth=1 "$1" .; make dist DISTFLAGS='-platforms linux-amd64' >&2; cat dist/SHA256SUMS`
		sums = append(sums, lab.MustRun(t, command(t.TempDir(), "sh", "-ec", script, "sh", "file://"+lab.Repository(t))))
	}
	if strings.Count(sums[0], "\n") != 6 || sums[0] != sums[1] {
		t.Errorf("want the same seven checksums twice, and got:\n%s\n\n%s", sums[0], sums[1])
	}
}
