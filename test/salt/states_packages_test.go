//go:build lab

package salt

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/drover/test/lab"
)

var saltInstaller = flag.String("record-packages", "",
	"record Salt's answers anew, with this program, which gives the lab host that it is passed the command salt-call-3006")

// TestStatesOfPackagesAndServices applies each tree dry, for real and once more, and compares with what Salt 3006.0 did.
// An archive has the scripts `setup` and `observe`, and a state tree. Its script `check`, if it has one, runs last,
// and is for what Salt cannot do or does wrongly.
func TestStatesOfPackagesAndServices(t *testing.T) {
	for name, options := range map[string]lab.Options{
		"service":      {Systemd: true},
		"repositories": {Packages: []string{"debconf-utils", "gnupg"}},
		"pip":          {Packages: []string{"python3-pip", "virtualenv"}},
		"apt":          {},
		"servers":      {Packages: []string{"apache2", "postgresql"}},
		"dnf":          {Packages: []string{"dnf", "rpm", "createrepo-c", "dnf-plugins-core"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := newPackageHost(t, name, options)
			recording := "testdata/packages/" + name + ".txt"
			if *saltInstaller != "" {
				install := exec.Command(*saltInstaller, "host1")
				install.Env = append(os.Environ(), "LAB_DIR="+filepath.Dir(host.Inventory))
				lab.MustRun(t, install)
				if err := os.WriteFile(recording, []byte(strings.Join(host.transcript(t, "/usr/local/bin/salt-call-3006"), "\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			recorded, err := os.ReadFile(recording)
			if err != nil {
				t.Fatal(err)
			}
			expectSameLines(t, host.transcript(t, ourSaltCall), strings.Split(strings.TrimSpace(string(recorded)), "\n"))
			host.Sh(t, "host1", "cd /srv/salt; [ ! -e check ] || SALT_CALL='"+ourSaltCall+"' sh -ex check")
		})
	}
}

const ourSaltCall = "/opt/drover/salt-call --local"

type packageHost struct{ *lab.Lab }

func newPackageHost(t *testing.T, name string, options lab.Options) packageHost {
	archive, err := txtar.ParseFile("testdata/packages/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	l := lab.Up(t, options)
	root := l.Root(t, "host1")
	if err := txtar.Write(archive, root+"/srv/salt"); err != nil {
		t.Fatal(err)
	}
	lab.MustRun(t, exec.Command("install", "-D", "-t", root+"/opt/drover", lab.Drover(t), lab.Agent(t), "../modules/testdata/setup/rpm.sh"))
	l.Sh(t, "host1", "/opt/drover/drover aliases /opt/drover; cd /srv/salt; sh -e setup")
	return packageHost{l}
}

// transcript has a line for each state of each run, and for each line that `observe` then prints.
func (h packageHost) transcript(t *testing.T, saltCall string) (lines []string) {
	for _, run := range [][2]string{{"dry", "tree test=True"}, {"first", "tree"}, {"second", "tree"}} {
		output := lab.Run(t, h.Command("host1", strings.Fields(saltCall+" --out=json state.apply "+run[1])...))
		var returned struct {
			Local map[string]struct {
				Result, Changes any
				Comment         string
			}
		}
		if err := json.Unmarshal([]byte(output.Stdout), &returned); err != nil {
			t.Fatalf("%v: %v", err, output)
		}
		for _, key := range slices.Sorted(maps.Keys(returned.Local)) {
			state, id := returned.Local[key], strings.Split(key, "_|-")[1]
			if strings.HasSuffix(id, "-in-own-words") {
				state.Comment = ""
			}
			changes, _ := json.Marshal(state.Changes)
			lines = append(lines, fmt.Sprintf("%s %s: %v %s %q", run[0], id, state.Result, changes, state.Comment))
		}
		for line := range strings.Lines(h.Sh(t, "host1", "sh /srv/salt/observe 2>&1 || true")) {
			lines = append(lines, strings.TrimSpace(run[0]+" leaves "+line))
		}
	}
	return lines
}

func expectSameLines(t *testing.T, got, want []string) {
	t.Helper()
	for _, line := range want {
		if i := slices.Index(got, line); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			t.Errorf("only Salt:   %s", line)
		}
	}
	for _, line := range got {
		t.Errorf("only Drover: %s", line)
	}
}
