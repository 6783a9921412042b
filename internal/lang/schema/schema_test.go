package schema

import (
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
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
	values := rapid.OneOf(
		rapid.StringOf(rapid.RuneFrom([]rune(`a1=, {}"'\.e-_`))).AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{true, value.Bytes("1"), value.Tuple{nil}, value.NewList(), value.DictOf(1, nil)}),
	)
	rapid.Check(t, func(t *rapid.T) {
		v := values.Draw(t, "value")
		for _, p := range Of(reflect.TypeFor[everyType]()) {
			var decoded everyType
			err := Decode("every", value.DictOf(p.Name, v, "other", v), &decoded)
			if err != nil && !strings.Contains(err.Error(), "'"+p.Name+"'") || err == nil && !value.Equal(decoded.Others.Get("other"), v) {
				t.Fatalf("%s=%s gives %+v, %v", p.Name, value.Repr(v), decoded, err)
			}
		}
	})
}

func TestTextMeansWhatItSpells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, f, text := rapid.Int64().Draw(t, "int"), rapid.Float64().Draw(t, "float"), rapid.String().Draw(t, "text")
		quoted := `k="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `",l=`
		var got everyType
		err := Decode("every", value.DictOf("int", strconv.FormatInt(n, 10), "float", value.Repr(f), "dict", quoted), &got)
		if err != nil || *got.Int != n || got.Float != f || !value.Equal(got.Dict, value.DictOf("k", text, "l", "")) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
