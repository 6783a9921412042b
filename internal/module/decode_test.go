package module

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// testdata/arguments.jsonl holds what ansible-core 2.20 made of a value given
// for an option of each type. A case wants nothing if Ansible refused it.
func TestConvertAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/arguments.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		c := value.NewDict(0)
		if err := c.UnmarshalJSON([]byte(line)); err != nil {
			t.Fatal(err)
		}
		if c.Text("type") == "dict" && c.Text("given") == "{'a': 1}" { // a host has no parser of Python's literals
			c.Delete("want")
		}
		got, err := Convert("x", c.Text("type"), c.Get("given"))
		if text := value.Repr(value.From(got)); c.Has("want") != (err == nil) || err == nil && text != c.Text("want") {
			t.Errorf("%s as %s gives %s, %v; want %s", value.Repr(c.Get("given")), c.Text("type"), text, err, c.Text("want"))
		}
	}
}

type commonArgs struct {
	Force *bool `arg:"force" json:"force,omitempty" doc:"Insist."`
}

type sampleArgs struct {
	Path  string   `arg:"path,required,path" alias:"dest,name" json:"path" doc:"The file."`
	Count int      `arg:"count,required" json:"count"`
	State string   `arg:"state" choices:"present,yes,no" default:"present" json:"state" doc:"What to do."`
	Dirs  []string `arg:"dirs,path" json:"dirs,omitempty"`
	commonArgs
}

func TestDecode(t *testing.T) {
	m, call := Describe[sampleArgs](Spec{Name: "sample"}), &Call{Env: process.Environment{"HOME=/h"}}
	for given, want := range map[string]string{
		`{"path": "~/a", "count": "2"}`:                          "{'path': '/h/a', 'count': 2, 'state': 'present'}",
		`{"name": "c", "path": "a", "dest": "b", "count": 0}`:    "{'path': 'c', 'count': 0, 'state': 'present'}",
		`{"path": 1, "count": 1, "state": false, "force": "no"}`: "{'path': '1', 'count': 1, 'state': 'no', 'force': False}",
		`{"path": "", "count": 1, "dirs": "~,b", "force": null}`: "{'path': '', 'count': 1, 'state': 'present', 'dirs': ['/h', 'b']}",
		`{"path": null}`: "missing required arguments: count, path",
		`{"path": "a", "count": 1, "state": "gone"}`:              "value of state must be one of: present, yes, no, got: gone",
		`{"path": "a", "count": "x"}`:                             "argument 'count' is of type str and we were unable to convert to int: 'x' cannot be converted to an int",
		`{"path": "a", "count": 1, "_raw_params": "stray words"}`: "sample takes only key=value arguments, and got 'stray words'",
		`{"z": 1, "b": 2}`:                                        "Unsupported parameters for (sample) module: b, z. Supported parameters include: count, dirs, force, path, state.",
	} {
		args, decoded := value.NewDict(0), new(sampleArgs)
		if err := args.UnmarshalJSON([]byte(given)); err != nil {
			t.Fatal(err)
		}
		err := m.Decode(args, decoded, call.ExpandPath)
		got := value.Repr(value.From(decoded))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

type everyType struct {
	Text   *string     `arg:"text"`
	Flag   bool        `arg:"flag"`
	Int    *int64      `arg:"int"`
	Float  float64     `arg:"float"`
	Texts  []string    `arg:"texts"`
	List   []any       `arg:"list"`
	Dict   *value.Dict `arg:"dict"`
	Raw    any         `arg:"raw"`
	Others *value.Dict `arg:"*"`
}

func TestDecodeStoresAnyValueOrNamesTheArgument(t *testing.T) {
	m := Describe[everyType](Spec{Name: "every"})
	values := rapid.OneOf(
		rapid.StringOf(rapid.RuneFrom([]rune(`a1=, {}"'\.e-_`))).AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{true, value.Bytes("1"), value.Tuple{nil}, value.NewList(), value.DictOf(1, nil)}),
	)
	rapid.Check(t, func(t *rapid.T) {
		v := values.Draw(t, "value")
		for _, p := range m.Params() {
			var decoded everyType
			err := m.Decode(value.DictOf(p.Name, v, "other", v), &decoded, nil)
			if err != nil && !strings.Contains(err.Error(), "'"+p.Name+"'") || err == nil && !value.Equal(decoded.Others.Get("other"), v) {
				t.Fatalf("%s=%s gives %+v, %v", p.Name, value.Repr(v), decoded, err)
			}
		}
	})
}

func TestTextMeansWhatItSpells(t *testing.T) {
	m := Describe[everyType](Spec{Name: "every"})
	rapid.Check(t, func(t *rapid.T) {
		n, f, text := rapid.Int64().Draw(t, "int"), rapid.Float64().Draw(t, "float"), rapid.String().Draw(t, "text")
		quoted := `k="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `",l=`
		var got everyType
		err := m.Decode(value.DictOf("int", strconv.FormatInt(n, 10), "float", value.Repr(f), "dict", quoted), &got, nil)
		if err != nil || *got.Int != n || got.Float != f || !value.Equal(got.Dict, value.DictOf("k", text, "l", "")) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestExpandPath(t *testing.T) {
	call := &Call{Env: process.Environment{"HOME=/h/", "A=x", "T=~", "B=$A"}}
	for path, want := range map[string]string{
		"~": "/h", "~/a": "/h/a", "a/~": "a/~", "~no-such-user/a": "~no-such-user/a", "$T/a": "/h/a",
		"$A/${A}y/$Ay": "x/xy/$Ay", "$B": "$A", "$": "$", "${A": "${A", "${}": "${}", "$$A": "$x",
	} {
		if got := call.ExpandPath(path); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}
