package rpm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/sys/process"
)

// The lab has dnf 4 only. These texts have the layout and the messages that the sources of yum 3.4 and dnf5 5.2 give.

func TestTables(t *testing.T) {
	var installed []Package
	for _, name := range []string{"raised", "obsolete"} {
		p, _ := parsePackage(name, "x86_64", "1-1")
		installed = append(installed, p)
	}
	const want = "{[a-very-long-name-2:3-4.noarch raised-2-1.x86_64] [raised-1-1.x86_64 obsolete-1-1.x86_64]}"
	for name, text := range map[string]string{
		yum3: `
 Package     Arch      Version    Repository    Size
====================================================
Installing for group install "Tools":
 a-very-long-name
             noarch    2:3-4      base         6.0 k
     replacing  obsolete.x86_64 1-1
Updating:
 raised      x86_64    2-1        base           1 M
Skipped (dependency problems):
 broken      x86_64    2-1        base           1 M

Transaction Summary
`,
		dnf5: `Package               Arch   Version Repository      Size
Upgrading:
 raised               x86_64 2-1     base         1.0 MiB
   replacing raised   x86_64 1-1     base         1.0 MiB
Installing group/module packages:
 a-very-long-name     noarch 2:3-4   base         6.0 KiB
   replacing obsolete x86_64 1-1     <unknown>    0.0   B
Installing groups:
 C Development Tools And Extra-Large Libraries

Transaction Summary:
`,
	} {
		table, ok := parseTable(text)
		got := fmt.Sprint(transactionBetween(installed, table.applyTo(installed)))
		if !ok || len(table.streams) > 0 || got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestDnf5ListsNothingInSilence(t *testing.T) {
	m := &Manager{program: dnf5}
	if !m.listedNothing(process.Output{ExitCode: 1}) {
		t.Error("a list without a match is taken for a failure")
	}
	if m.listedNothing(process.Output{ExitCode: 1, Stderr: "Failed to download metadata for repository \"x\": Usable URL not found\n"}) {
		t.Error("a repository that is down is taken for an empty one")
	}
}

func TestRefusals(t *testing.T) {
	for stderr, want := range map[string][]string{
		`No matching repositories for a, b.c. Add "--help" for more information about the arguments.`: {"a", "b.c"},
		"\n\nError getting repository data for a, repository not found\n":                             {"a"},
	} {
		if got := unknownRepositories(stderr); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", stderr, got, want)
		}
	}
	if !isLocked(process.Output{Stderr: "Transaction failed: Failed to obtain rpm transaction lock. Another transaction is in progress.\n"}) {
		t.Error("dnf5's refusal is not taken for a lock")
	}
	err := explain(nil, process.Output{ExitCode: 1, Stdout: "No package typo available.\n", Stderr: "Error: Not tolerating missing names on install, stopping.\n"})
	if err == nil || err.Error() != "no repository has typo" {
		t.Errorf("yum's refusal is explained as %v", err)
	}
}

func TestCapabilities(t *testing.T) {
	for text, want := range map[string]bool{
		"a = 2-1|a>=2": true, "a = 2-1|a > 2": false, "a = 1:1-1|a < 5": false, "a|a >= 9": true, "ab = 1|a": false, "ab = 1|a*": true,
		"font(:lang=en)|font(:lang=en)": true, "font(:lang=en)|font(:lang=de)": false, "perl(A::B) = 2|perl(A::B) >= 3": false,
	} {
		if provided, wanted, _ := strings.Cut(text, "|"); parseCapability(provided+"\n").meets(parseCapability(wanted)) != want {
			t.Errorf("%s meets %s: %t", provided, wanted, !want)
		}
	}
}

func TestAnyOutputGivesWholePackages(t *testing.T) {
	words := []string{"\n", "\n ", " ", "Installing:", "replacing", "a.b", "1:", "2-1", "-", ".", "(", ")", "="}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), "")
		table, _ := parseTable(text + "\nTransaction Summary")
		packages := table.applyTo(nil)
		for _, o := range parseList(text) {
			packages = append(packages, o.Package)
		}
		if slices.ContainsFunc(packages, func(p Package) bool { return p.Release == "" || p.Arch == nil }) {
			t.Fatalf("got %v", packages)
		}
	})
}

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("0.9 1.0~rc1 1.0 1.0^git1 1.0a 1.0.b 1.0.1 1.9 1.010")
	for i, a := range ascending {
		for j, b := range ascending {
			if got := compareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s is %d", a, b, got)
			}
		}
	}
}
