package system

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"example.com/drover/internal/resource"
)

func TestAModuleIsListedForBootAndCommentedOut(t *testing.T) {
	h := resource.Host{Root: t.TempDir()}
	list := filepath.Join(h.Root, "modules")
	if err := os.CopyFS(h.Root, fstest.MapFS{"proc/modules": {Data: []byte("br_netfilter 1 0\n")}, "modules": {Data: []byte("loop max=1\n")}}); err != nil {
		t.Fatal(err)
	}
	for i, goal := range []ModuleGoal{{Name: "br-netfilter", Loaded: true, List: list}, {Name: "loop", List: list, Comment: true}} {
		for _, want := range []int{1, 0} {
			if changes, err := EnsureModule(t.Context(), h, goal); err != nil || len(changes) != want {
				t.Errorf("goal %d: %v, %v", i, changes, err)
			}
		}
	}
	if text, _ := os.ReadFile(list); string(text) != "#loop max=1\nbr-netfilter\n" {
		t.Errorf("got %q", text)
	}
}

func TestAnAliasKeepsTheLinesThatContinueAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "aliases")
	if err := os.WriteFile(path, []byte("list: a,\r\n  b\r\nold: x,\r\n\ty\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	h := resource.Host{Check: true}
	if changes, err := EnsureAlias(t.Context(), h, path, "list", "a,b"); len(changes) > 0 || err != nil {
		t.Errorf("%v, %v", changes, err)
	}
	if changes, err := EnsureAlias(t.Context(), h, path, "old", ""); len(changes) != 1 || changes[0].Old != "x, y" || err != nil {
		t.Errorf("%v, %v", changes, err)
	}
}
