package fuzz

import (
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/salt/match"
)

func parsed(f *testing.F, text string) *value.Dict {
	f.Helper()
	v, err := yaml.Parse(text, "fixture")
	if err != nil {
		f.Fatal(err)
	}
	return v.(*value.Dict)
}

func FuzzTargets(f *testing.F) {
	inv, err := inventory.FromData(parsed(f, `{web: {hosts: {"web[1:4]": }}, db: {hosts: {db1: , db2.example: , "::2": }}, prod: {children: {db: }, hosts: {web1: }}, idle: }`), inventory.Options{})
	if err != nil {
		f.Fatal(err)
	}
	options := match.Options{Nodegroups: parsed(f, `{webs: "web* and G@env:prod", listed: [web1, db1], both: "N@webs or N@listed", loop: N@loop}`)}
	minions, _ := value.Items(parsed(f, fixture(f, "salt/match/testdata/fleet.json")).Get("minions"))
	var fleet []match.Host
	for _, minion := range minions {
		d := minion.(*value.Dict)
		fleet = append(fleet, match.Host{ID: d.Text("id"), Grains: d.Dict("grains"), Pillar: func() *value.Dict { return d.Dict("pillar") }})
	}
	for _, pattern := range []string{"web:&prod:!db1", "web[0:2],db[-1]", "~(?P<n>web|db)\\d{,2}\\Z", "*.example", "[::2]", "w?b[!2-3]", "not N@both", "N@loop"} {
		f.Add(pattern)
	}
	for _, c := range recorded[struct{ Tgt any }](f, "salt/match/testdata/targets.jsonl") {
		if text, ok := c.Tgt.(string); ok {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkPattern(t, inv, text)
		for _, kind := range match.Kinds() {
			if matcher, err := match.Compile(t.Context(), kind, text, options); err == nil {
				checkMatcher(t, matcher, fleet)
			}
		}
		checkNegation(t, text, options, fleet)
	})
}

func checkPattern(t *testing.T, inv *inventory.Inventory, pattern string) {
	hosts, _, err := hostpattern.Resolve(inv, pattern, "")
	if err != nil {
		return
	}
	names := hostNames(hosts)
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		t.Fatalf("a host is targeted twice: %q", names)
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "web") })
	if fewer, _, err := hostpattern.ResolveList(inv, []string{pattern, "!web"}, ""); err != nil || !slices.Equal(hostNames(fewer), others) {
		t.Fatalf("it means %q, and without web %q, %v", names, hostNames(fewer), err)
	}
	if strings.Contains(pattern, "@") { // in a limit, that names a file
		return
	}
	if same, _, err := hostpattern.Resolve(inv, pattern, pattern); err != nil || !slices.Equal(same, hosts) {
		t.Fatalf("it means %q, and limited to itself %q, %v", names, hostNames(same), err)
	}
}

// checkMatcher holds that what we do not know of a host never decides for it.
func checkMatcher(t *testing.T, matcher *match.Matcher, fleet []match.Host) {
	for _, host := range fleet {
		informed, blind := matcher.Match(host), matcher.Match(match.Host{ID: host.ID})
		if blind != match.Unknown && blind != informed {
			t.Fatalf("%s gets the verdict %d, and %d by its id alone", host.ID, informed, blind)
		}
		withPillar := match.Host{ID: host.ID, Pillar: func() *value.Dict { return value.NewDict(0) }}
		if !matcher.UsesGrains() && matcher.Match(withPillar) == match.Unknown {
			t.Fatalf("%s gets no verdict from a target that claims to need no grains", host.ID)
		}
	}
}

func checkNegation(t *testing.T, text string, options match.Options, fleet []match.Host) {
	matcher, err := match.Compile(t.Context(), "compound", text, options)
	if err != nil {
		return
	}
	negated, err := match.Compile(t.Context(), "compound", "not ( "+text+" )", options)
	if err != nil {
		return // one level too deep
	}
	opposite := map[match.Verdict]match.Verdict{match.Yes: match.No, match.No: match.Yes, match.Unknown: match.Unknown}
	for _, host := range fleet {
		if plain, not := matcher.Match(host), negated.Match(host); not != opposite[plain] {
			t.Fatalf("%s gets the verdict %d, and under not %d", host.ID, plain, not)
		}
	}
}
