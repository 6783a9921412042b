package apt

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func testStatus() *status {
	var text strings.Builder
	for name, state := range map[string]string{
		"dpkg": "installed", "raised": "installed", "gone": "installed", "left": "config-files",
	} {
		fmt.Fprintf(&text, "Package: %s\nStatus: install ok %s\nArchitecture: amd64\nVersion: 1\n\n", name, state)
	}
	return parseStatus(text.String() + "Package: torn\nStatus: install ok half-configured\nArchitecture: all\nVersion: 1\n")
}

func TestASimulationGivesChanges(t *testing.T) {
	const stdout = `The following NEW packages will be installed:
  Inst raised:i386
Remv gone [1] [raised:amd64 ]
Purg left
Inst raised [1] (1:2 Debian:12/stable [amd64]) []
Inst raised:i386 (3 localhost [i386])
Conf raised (1:2 Debian:12/stable [amd64])
Conf raised:i386 (3 localhost [i386])
Conf torn (1 localhost [all])
`
	const want = "[{gone version 1 <nil>} {raised version 1 1:2} {raised:i386 version <nil> 3} " +
		"{left leftover true false} {torn broken true false}]"
	db := testStatus()
	if got := fmt.Sprint(db.changesTo(db.simulate(stdout))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASimulationLeavesTheDatabaseAlone(t *testing.T) {
	words := []string{"\n", " ", "Inst ", "Conf ", "Remv ", "Purg ", "gone", "left", ":", "(", ")", "[", "2"}
	rapid.Check(t, func(t *rapid.T) {
		db := testStatus()
		db.simulate(strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), ""))
		if changes := db.changesTo(testStatus()); len(changes) > 0 {
			t.Fatal(changes)
		}
	})
}
