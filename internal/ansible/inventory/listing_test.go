package inventory

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The files in testdata/listings are the output of ansible-inventory 2.20.
func TestListingsEqualAnsibles(t *testing.T) {
	inv, err := Load(t.Context(), []string{"testdata/inventory"}, Options{Warn: func(text string) { t.Error(text) }})
	if err != nil {
		t.Fatal(err)
	}
	db, _ := inv.Members("db")
	host := func(name string) func(Listing) (string, error) {
		return func(l Listing) (string, error) { return l.Host(inv.Host(name)) }
	}
	graph := func(name string, withVars bool) func(Listing) (string, error) {
		return func(l Listing) (string, error) { return l.Graph(name, withVars) }
	}
	for name, c := range map[string]struct {
		listing Listing
		write   func(Listing) (string, error)
	}{
		"list":                    {Listing{}, Listing.List},
		"list_export":             {Listing{Export: true}, Listing.List},
		"list_limit_db":           {Listing{Only: db}, Listing.List},
		"list_yaml":               {Listing{YAML: true}, Listing.List},
		"list_yaml_export":        {Listing{YAML: true, Export: true}, Listing.List},
		"list_yaml_limit_db":      {Listing{YAML: true, Only: db}, Listing.List},
		"graph":                   {Listing{}, graph("all", false)},
		"graph_vars":              {Listing{}, graph("all", true)},
		"graph_prod":              {Listing{}, graph("prod", false)},
		"host_w2":                 {Listing{}, host("w2")},
		"host_w1_yaml":            {Listing{YAML: true}, host("w1")},
		"host_w1_export":          {Listing{Export: true}, host("w1")},
		"host_d1_playbook-dir_pb": {Listing{PlaybookDirs: []string{"testdata/playbook"}}, host("d1")},
	} {
		want, err := os.ReadFile("testdata/listings/" + name)
		if err != nil {
			t.Fatal(err)
		}
		c.listing.Inventory = inv
		got, err := c.write(c.listing)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestYAMLRepeatsWhatHostsShare(t *testing.T) {
	inv, _ := mustLoad(t, files{"hosts": "h[1:2]\n[all:vars]\nv=['shared']"})
	if text, err := (Listing{Inventory: inv, YAML: true}).List(); strings.Count(text, "- shared\n") != 2 {
		t.Error(text, err)
	}
}

func TestHashBehaviour(t *testing.T) {
	inv, _ := mustLoad(t, files{"hosts": "h d=\"{'b': {'y': 2}}\"\n[all:vars]\nd={'a': 1, 'b': {'x': 1}}"})
	for behaviour, want := range map[string]string{"replace": "{'d': {'b': {'y': 2}}}", "merge": "{'d': {'a': 1, 'b': {'x': 1, 'y': 2}}}"} {
		inv.Config().HashBehaviour = behaviour
		if got := varsOf(t, inv, inv.Host("h")); got != want {
			t.Errorf("%s gives %s, want %s", behaviour, got, want)
		}
	}
}

func BenchmarkLoadAndList50000(b *testing.B) {
	var ini, yml strings.Builder
	for i := range 50_000 {
		if i%100 == 0 {
			fmt.Fprintf(&ini, "[rack%d]\n", i/100)
			fmt.Fprintf(&yml, "rack%d:\n  hosts:\n", i/100)
		}
		fmt.Fprintf(&ini, "host%d ansible_host=10.0.%d.%d slot=%d\n", i, i/250, i%250, i%100)
		fmt.Fprintf(&yml, "    host%d: {ansible_host: 10.0.%d.%d, slot: %d}\n", i, i/250, i%250, i%100)
	}
	for name, text := range map[string]string{"hosts.ini": ini.String(), "hosts.yml": yml.String()} {
		dir := files{name: text, "group_vars/all": "ntp: time.example.com"}.write(b)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				inv, err := Load(b.Context(), []string{dir}, Options{})
				if err == nil {
					_, err = Listing{Inventory: inv}.List()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
