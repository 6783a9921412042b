package enroll

import (
	"strings"
	"testing"
)

func TestConfigurationKeepsWhatIsThere(t *testing.T) {
	for _, c := range []struct{ before, id, servers, want string }{
		{"", "web1", "", "id: web1\n"},
		{"", "007", "", "id: '007'\n"},
		{"# ours\ngrains: {id: x}", "web1", "", "# ours\ngrains: {id: x}\nid: web1\n"},
		{"id: old\n# kept\nsaltenv: '{{ dev }}'\n", "web1", "", "id: web1\n# kept\nsaltenv: '{{ dev }}'\n"},
		{"\ufeffid:   web1 # right\r\n", "web1", "", "\ufeffid:   web1 # right\r\n"},
		{"\ufeff'id' : old\r\nsaltenv: dev\r\n", "web1", "", "id: web1\nsaltenv: dev\r\n"},
		{`{"saltenv": "dev", "id": "old"}`, "web1", "", "saltenv: dev\nid: web1\n"},
		{"master:\n  - a\n  - b\nid: web1 # kept\n", "web1", "c:1 d", "master:\n- c:1\n- d\nid: web1 # kept\n"},
		{"id: web1\nmaster: a\n", "web1", "", "id: web1\nmaster: a\n"},
	} {
		got, err := configured(c.before, c.id, strings.Fields(c.servers))
		if got != c.want || err != nil {
			t.Errorf("%q became %q (%v), want %q", c.before, got, err, c.want)
		}
		if again, _ := configured(got, c.id, strings.Fields(c.servers)); again != got {
			t.Errorf("%q changed again, to %q", got, again)
		}
	}
}

func TestBrokenConfigurationIsNotReplaced(t *testing.T) {
	for _, text := range []string{"grains: [", "- a list"} {
		if _, err := configured(text, "web1", nil); err == nil || !strings.Contains(err.Error(), configPath) {
			t.Errorf("%q gave the error %v", text, err)
		}
	}
}
