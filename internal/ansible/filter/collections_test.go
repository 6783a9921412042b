package filter

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// testdata/collections.tsv has the answers of community.general and ansible.utils
// as Ansible 13.4 ships them, with jmespath 1.1 and netaddr 1.3.
func TestCollectionFiltersMatchAnsible(t *testing.T) { expectRecorded(t, "collections.tsv") }

func TestCollectionFiltersHaveTheirOlderNames(t *testing.T) {
	evaluate := newEvaluator(t, nil)
	for expression, want := range map[string]string{
		`'10.0.0.1/8' | ansible.netcommon.ipaddr('network')`: `'10.0.0.0'`,
		`'::1' | ipwrap`:                               `'[::1]'`,
		`doc | json_query('sum(people[].age)')`:        `34`,
		"doc | json_query('`{\"z\": 1, \"a\": 1.0}`')": `{'z': 1, 'a': 1.0}`,
	} {
		if got, err := evaluate(expression); err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestAnyQueryGivesDataOrAnError(t *testing.T) {
	evaluate := newEvaluator(t, nil)
	tokens := strings.Fields("people m age . * [ ] [? [] { } : , | || && & ! ( ) @ == < 0 -1 `1` `a` 'x' sort_by( length( map( $ +")
	rapid.Check(t, func(t *rapid.T) {
		query := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 7).Draw(t, "query"), "")
		if _, err := evaluate(`doc | json_query("` + query + `")`); err == nil {
			if _, err := evaluate(`doc | json_query("` + query + `") | to_json`); err != nil {
				t.Fatalf("%s gave something that is not data: %v", query, err)
			}
		}
	})
}

func TestMergedNetworksHoldTheSameAddresses(t *testing.T) {
	evaluate := newEvaluator(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		given := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf("'10.0.0.%d/%d'", rapid.IntRange(0, 31).Draw(t, "host"), rapid.IntRange(28, 32).Draw(t, "length"))
		}), 1, 12).Draw(t, "networks")
		merged, err := evaluate("[" + strings.Join(given, ", ") + "] | cidr_merge")
		if err != nil {
			t.Fatal(err)
		}
		count := func(networks []string, host byte) (n int) {
			for _, network := range networks {
				if netip.MustParsePrefix(strings.Trim(network, "[]',")).Contains(netip.AddrFrom4([4]byte{10, 0, 0, host})) {
					n++
				}
			}
			return n
		}
		for host := range byte(40) {
			if got, want := count(strings.Fields(merged), host), min(count(given, host), 1); got != want {
				t.Fatalf("10.0.0.%d is in %d of %s, want %d", host, got, merged, want)
			}
		}
	})
}
