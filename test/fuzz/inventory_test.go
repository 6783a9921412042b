package fuzz

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/inventory"
)

// A million hosts are allowed, and would use up the search. test/limits has those.
var vastRange = regexp.MustCompile(`:[+ _]*\d[\d_]{3}[\d_ :+-]*\]|(\[[^\]\s]*:[^\]\s]*\]\S*){3}|(:\d{3}\S*){2}`)

func FuzzInventory(f *testing.F) {
	f.Add(fixture(f, "ansible/inventory/testdata/inventory/10-hosts"))
	f.Add(fixture(f, "ansible/inventory/testdata/inventory/20-more.yml"))
	f.Add("solo:22 a=1 b='x y' c=\"[1, {'k': (2, None)}]\" # note\n[::1]:22\n[web]\nw[01:05:2].x[a:c]\n[web:vars]\nn=0x1f\nf=-1.5e3\ns=b'\\x00' \n[top:children]\nweb\n")
	f.Add("all:\n  vars: &v {ansible_group_priority: 2}\n  children:\n    a:\n      hosts:\n        h[1:3]:22: {<<: *v}\n      children: {b: {hosts: x}}\n    b:\n")
	f.Add(`{"g": {"hosts": {"h": {"t": "{{ x }}"}}, "children": {"ungrouped": null}}}`)
	path := filepath.Join(f.TempDir(), "hosts")
	load := func(t *testing.T, text string) (*inventory.Inventory, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil { // not executable, so never run
			t.Fatal(err)
		}
		return inventory.Load(t.Context(), []string{path}, inventory.Options{})
	}
	f.Fuzz(func(t *testing.T, text string) {
		if vastRange.MatchString(text) {
			return
		}
		inv, err := load(t, text)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		checkMembership(t, inv)
		// Other names could lead out of host_vars, or be read back as a range or a port.
		if slices.ContainsFunc(append(hostNames(inv.Hosts()), inv.Groups()...), func(name string) bool {
			return name == "" || strings.ContainsAny(name, "/[]:") || strings.Trim(name, ".") == ""
		}) {
			return
		}
		if _, err := (inventory.Listing{Inventory: inv}).Graph("all", true); err != nil {
			t.Fatalf("it has no graph: %v", err)
		}
		exported, err := inventory.Listing{Inventory: inv, Export: true, YAML: true}.List()
		if err != nil {
			return
		}
		again, err := load(t, exported)
		if err != nil {
			t.Fatalf("its export cannot be read: %v\n%s", err, exported)
		}
		for _, group := range inv.Groups() {
			if before, after := sortedMembers(inv, group), sortedMembers(again, group); !slices.Equal(before, after) {
				t.Fatalf("%s has %q, and once exported %q:\n%s", group, before, after, exported)
			}
		}
	})
}

func hostNames(hosts []*inventory.Host) (names []string) {
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

func sortedMembers(inv *inventory.Inventory, group string) []string {
	hosts, _ := inv.Members(group)
	return slices.Sorted(slices.Values(hostNames(hosts)))
}

func checkMembership(t *testing.T, inv *inventory.Inventory) {
	listed := slices.Compact(slices.Sorted(slices.Values(hostNames(inv.Hosts()))))
	if all := sortedMembers(inv, "all"); !slices.Equal(all, listed) || len(listed) != len(inv.Hosts()) {
		t.Fatalf("the hosts are %q, and all has %q", hostNames(inv.Hosts()), all)
	}
	for _, group := range inv.Groups() {
		members, _ := inv.Members(group)
		for _, host := range members {
			if group != "all" && !slices.Contains(inv.GroupNames(host), group) {
				t.Fatalf("%q is in %q, and its group_names are %q", host.Name, group, inv.GroupNames(host))
			}
		}
	}
}
