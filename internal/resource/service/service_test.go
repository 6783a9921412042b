package service

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// test/modules has the real managers. This script is a real service too: it keeps its state in a file.
const initScript = `#!/bin/sh
case $1 in
start) touch "$0.up" ;;
stop) rm "$0.up" ;;
status) test -e "$0.up" ;;
esac
`

func TestADryRunGivesTheChangesOfARealOne(t *testing.T) {
	h := resource.Host{Root: t.TempDir(), Env: process.Inherit(nil)}
	dir := filepath.Join(h.Root, "etc/init.d")
	for _, err := range []error{os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "web"), []byte(initScript), 0o700)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	running := func(old, wanted bool) resource.Changes {
		return resource.Changes{{Subject: "web", Property: RunningProperty, Old: old, New: wanted}}
	}
	for _, step := range []struct {
		run  Verb
		want resource.Changes
	}{
		{Stop, nil}, {Restart, running(false, true)}, {Start, nil}, {Restart, running(true, true)}, {Stop, running(true, false)}, {Stop, nil},
	} {
		for _, h.Check = range []bool{true, false} {
			script, _ := NewScript(h, "web", ScriptOptions{})
			if got, err := Ensure(t.Context(), h, script, Goal{Run: step.run}); err != nil || !slices.Equal(got, step.want) {
				t.Fatalf("%s, with check %v, gives %v and %v", step.run, h.Check, got, err)
			}
		}
	}
}
