package match

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	d := new(value.Dict)
	if err := d.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return d
}

func joined(v any, separator string) string {
	items, isList := value.Items(v)
	if !isList {
		return value.Str(v)
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	return strings.Join(words, separator)
}

// testdata holds a fleet, and who in it answered each target under Salt 3006.
func TestRecordedTargets(t *testing.T) {
	rightAnswers := map[string]string{
		`os:\D+$`:                 "Cache-1 db1 db2.example.com web1 web10 web2",
		`os:\S+$`:                 "Cache-1 db2.example.com web1 web10 web2", // db1's has a space
		"not not web1":            "web1",
		"N@either and G@roles:db": "db1",
	}
	malformed := strings.Split("glob |pcre *|pcre web(|list |grain os|grain os:Ubuntu|grain_pcre os:(|pillar tier|pillar_pcre tier:("+
		"|ipcidr 192.0.2|ipcidr web1|nodegroup globlist|nodegroup phrase|nodegroup loop_a|nodegroup dangling"+
		"|compound G@os:CentOS Stream or web1|compound ( web1 or web2|compound web1 or web2 )|compound ( )|compound and web1"+
		"|compound web1 or or db1|compound not|compound web* G@env:prod|compound web1 AND web*|compound web1 OR db1"+
		"|compound G@|compound E@( or web1|compound ", "|")
	fleet := dict(t, read(t, "fleet.json"))
	minions, _ := value.Items(fleet.Get("minions"))
	for line := range strings.Lines(read(t, "targets.jsonl")) {
		row := dict(t, line)
		kind, expression := row.Text("tgt_type"), joined(row.Get("tgt"), " ")
		if kind == "list" {
			expression = joined(row.Get("tgt"), ",")
		}
		m, err := Compile(t.Context(), kind, expression, Options{Delimiter: row.Text("delimiter"), Nodegroups: fleet.Dict("nodegroups")})
		if wantErr := row.Has("error") || slices.Contains(malformed, kind+" "+expression); wantErr != (err != nil) {
			t.Errorf("%s %q: the error is %v", kind, expression, err)
		}
		if row.Has("error") {
			continue
		}
		var got []string
		for _, minion := range minions {
			minion := minion.(*value.Dict)
			host := Host{minion.Text("id"), minion.Dict("grains"), func() *value.Dict { return minion.Dict("pillar") }}
			if err == nil && m.Match(host) != No {
				got = append(got, host.ID)
			}
		}
		slices.Sort(got)
		want, corrected := rightAnswers[expression]
		if !corrected {
			want = joined(row.Get("matched"), " ")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s %q matched %q, want %q", kind, expression, got, want)
		}
	}
}

func compound(t *testing.T, expression string, o Options) *Matcher {
	t.Helper()
	m, err := Compile(t.Context(), "compound", expression, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// A model of three-valued logic: No, Unknown and Yes are 0, 1 and 2.
func TestLogicOfUnknowns(t *testing.T) {
	var draw func(r *rapid.T, depth int) (string, int)
	draw = func(r *rapid.T, depth int) (string, int) {
		shape := rapid.IntRange(0, min(depth, 1)*3).Draw(r, "shape")
		if shape == 0 {
			leaf := rapid.IntRange(0, 8).Draw(r, "leaf")
			return strings.Fields("db* G@os:x web* L@db1 I@a:b G@id:web1 E@eb S@10.0.0.0/8 L@a,web1")[leaf], leaf % 3
		}
		a, x := draw(r, depth-1)
		b, y := draw(r, depth-1)
		switch shape {
		case 1:
			return "not " + a, 2 - x
		case 2:
			return "( " + a + " and " + b + " )", min(x, y)
		}
		return "( " + a + " or " + b + " )", max(x, y)
	}
	rapid.Check(t, func(r *rapid.T) {
		expression, want := draw(r, 4)
		if got := compound(t, expression, Options{}).Match(Host{ID: "web1"}); got != []Verdict{No, Unknown, Yes}[want] {
			r.Fatalf("%s gave %v", expression, got)
		}
	})
}

func TestExpansionMeansTheSame(t *testing.T) {
	o := Options{Nodegroups: value.DictOf("a", "web1 or db1", "b", "not N@a")}
	words := rapid.SampledFrom(strings.Fields("and or not ( ) N@a N@b web* G@ P@a:( [ G|@a|b"))
	rapid.Check(t, func(r *rapid.T) {
		m, err := Compile(t.Context(), "compound", strings.Join(rapid.SliceOfN(words, 1, 4).Draw(r, "words"), " "), o)
		if host := (Host{ID: "db1"}); err == nil && compound(t, m.Expanded(), Options{}).Match(host) != m.Match(host) {
			r.Fatalf("%s differs", m.Expanded())
		}
	})
}

func TestWhatATargetNeeds(t *testing.T) {
	fetches := 0
	host := Host{"web1", value.DictOf("id", "db1"), func() *value.Dict { fetches++; return value.DictOf("a", 1) }}
	if m := compound(t, "G@id:db1 and I@a:1", Options{}); m.Match(host) != No || fetches != 0 || m.UsesGrains() {
		t.Error("a claimed id counted, or pillar was fetched without need")
	}
	if compound(t, "I@a:1 and J@a:1", Options{}).Match(host) != Yes || fetches != 1 {
		t.Errorf("pillar was fetched %d times", fetches)
	}
	if m := compound(t, "not L@ghost or S@10.0.0.1", Options{}); m.Named() != nil || !m.UsesGrains() {
		t.Errorf("named %q, uses grains %v", m.Named(), m.UsesGrains())
	}
	if m, _ := Compile(t.Context(), "list", "b,a,b,", Options{}); !slices.Equal(m.Named(), []string{"b", "a"}) {
		t.Errorf("named %q", m.Named())
	}
	groups := value.DictOf("webs", "web*", "prod", "G@env:prod", "prodweb", "N@webs and N@prod")
	if m, _ := Compile(t.Context(), "nodegroup", "prodweb", Options{Nodegroups: groups}); m.Expanded() != "( ( web* ) and ( G@env:prod ) )" {
		t.Errorf("expanded to %s", m.Expanded())
	}
}

func TestRefusals(t *testing.T) {
	groups := value.DictOf("g0", "a", "loop", "N@loop", "empty", nil)
	for i := 1; i <= 60; i++ {
		groups.Set(fmt.Sprint("g", i), fmt.Sprintf("N@g%d or N@g%[1]d", i-1))
	}
	for expression, want := range map[string]string{
		"N@g60": "longer than the limit", "N@loop": "loop -> loop", "N@empty": "must be", "R@%a": "range_server",
		"not S@bad": "not an IP address", "not S@10.0.0.1/8": "host bits", "not (web1)": "spaces", "P@os:(?:a|b": "bad regular",
		strings.Repeat("not ", 200) + "a": "nested more", "G@" + strings.Repeat("a:", 40): "parts", strings.Repeat("?", maxPattern+1): "KiB",
	} {
		if _, err := Compile(t.Context(), "compound", expression, Options{Nodegroups: groups}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", expression, err, want)
		}
	}
}

func TestRangeServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RequestURI() {
		case "/range/list?%25web":
			_, _ = fmt.Fprint(w, "web1\r\nweb2\n")
		case "/range/list?bad":
			w.Header().Set("RangeException", "NOCLUSTER")
		case "/range/list?huge":
			_, _ = w.Write(make([]byte, maxRangeAnswer+1))
		default:
			http.Redirect(w, r, "/range/list?%25web", http.StatusFound)
		}
	}))
	defer server.Close()
	o := Options{Range: RangeServer(server.Listener.Addr().String())}
	m := compound(t, "R@%web and not web2", o)
	if m.Match(Host{ID: "web1"}) != Yes || m.Match(Host{ID: "web2"}) != No || m.Match(Host{ID: "db1"}) != No {
		t.Error("the range's members were not matched")
	}
	for expression, want := range map[string]string{"bad": "NOCLUSTER", "huge": "limit", "moved": "302"} {
		if _, err := Compile(t.Context(), "range", expression, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func BenchmarkTenThousandHosts(b *testing.B) {
	hosts, ids := make([]Host, 10_000), make([]string, 10_000)
	for i := range hosts {
		ids[i] = fmt.Sprintf("web%d.example.com", i)
		hosts[i] = Host{ID: ids[i], Grains: value.DictOf("os", "Debian")}
	}
	for kind, expression := range map[string]string{"glob": "web*.com", "list": strings.Join(ids, ","), "compound": "web1* or G@os:Debian"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				m, _ := Compile(b.Context(), kind, expression, Options{})
				for _, host := range hosts {
					m.Match(host)
				}
			}
		})
	}
}
