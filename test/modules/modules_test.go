//go:build lab

// Package modules holds every module that changes a host to real Ansible: check
// mode changes nothing, the first run changes, the second does not, and both the
// results and the host are as Ansible leaves them.
//
// A module joins by adding a file to testdata/cases, in the format that
// suite_test.go gives, and recording Ansible's answers to it:
//
//	go test -tags lab ./test/modules -run /NAME -update
package modules

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/drover/internal/lang/value"
	"example.com/drover/test/lab"
)

var update = flag.Bool("update", false, "run Ansible, and rewrite testdata/recorded")

func TestModulesAgreeWithAnsible(t *testing.T) {
	paths, _ := filepath.Glob("testdata/cases/*.yml")
	if len(paths) == 0 {
		t.Fatal("there are no case files")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, recording := loadSuite(t, path), filepath.Join("testdata", "recorded", name+".jsonl")
			if !s.Live && !*update {
				theirs := readTranscript(t, recording, s)
				newBench(t, s, 1).runDrover(t).expect(t, theirs)
				return
			}
			b := newBench(t, s, 2)
			ours, theirs := b.runDrover(t), b.runAnsible(t)
			ours.expect(t, theirs)
			b.expectSettled(t, stage{name: "after Ansible", host: ansibleHost, cases: s.converging()})
			if !s.Live {
				theirs.write(t, recording, s)
			}
		})
	}
}

func (b *bench) stages(host string) (check, first, second stage) {
	return stage{"check mode", host, true, b.Cases}, stage{"first run", host, false, b.Cases}, stage{"second run", host, false, b.converging()}
}

func drover(t *testing.T) []string { return []string{lab.Drover(t), "play"} }

func (b *bench) runDrover(t *testing.T) (ours transcript) {
	check, first, second := b.stages(droverHost)
	before := b.state(t, droverHost)
	predicted := b.playUntouched(t, check)
	ours.add(check, predicted)
	results := b.play(t, drover(t), first)[0]
	for i, c := range b.Cases {
		expectOutcome(t, first, i, results[i], c.firstOutcome())
		if c.OwnCheck {
			expectOutcome(t, check, i, predicted[i], c.firstOutcome())
		}
	}
	ours.add(first, results)
	ours.add(second, b.expectSettled(t, second))
	return append(ours, entry{Step: hostStep, Lines: b.changesSince(t, droverHost, before)})
}

// runAnsible also shows that Ansible finds nothing to do where Drover has been.
func (b *bench) runAnsible(t *testing.T) (theirs transcript) {
	check, first, second := b.stages(ansibleHost)
	afterDrover := stage{name: "Ansible after Drover", host: droverHost, cases: b.converging()}
	before := b.state(t, ansibleHost)
	results := b.play(t, []string{lab.Ansible(t, "ansible-playbook")}, check, first, second, afterDrover)
	theirs.add(check, results[0])
	theirs.add(first, results[1])
	theirs.add(second, results[2])
	for i, result := range results[3] {
		expectOutcome(t, afterDrover, i, result, "ok")
	}
	return append(theirs, entry{Step: hostStep, Lines: b.changesSince(t, ansibleHost, before)})
}

// expectSettled checks that Drover neither makes nor reports a change.
func (b *bench) expectSettled(t *testing.T, s stage) []*value.Dict {
	results := b.playUntouched(t, s)
	for i, result := range results {
		expectOutcome(t, s, i, result, "ok")
	}
	return results
}

// playUntouched runs Drover, and checks that nothing that is watched is written.
func (b *bench) playUntouched(t *testing.T, s stage) []*value.Dict {
	observe := func() []string { return slices.Concat(b.state(t, s.host), b.stamps(t, s.host)) }
	before := observe()
	results := b.play(t, drover(t), s)[0]
	if diff := cmp.Diff(before, observe()); diff != "" {
		t.Errorf("%s changed the host (-before +after):\n%s", s.name, diff)
	}
	return results
}

func expectOutcome(t *testing.T, s stage, i int, result *value.Dict, want string) {
	if got := outcomeOf(result); got != want {
		t.Errorf("%s: %s: the outcome is %s, want %s: %s", s.name, s.cases[i].Name, got, want, value.Repr(result))
	}
}

func outcomeOf(result *value.Dict) string {
	for _, outcome := range []string{"failed", "skipped", "changed"} {
		if value.Truthy(result.Get(outcome)) {
			return outcome
		}
	}
	return "ok"
}
