package fuzz

import (
	"testing"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

var yamlStyles = []yaml.Style{
	{}, {Layout: yaml.Flow, Width: 10}, {Layout: yaml.FlowLeaves, ASCII: true, Indent: 4},
	{LiteralLines: true, Width: -1, ExplicitStart: true, ExplicitEnd: true},
	{Quote: '"', Width: 10}, {Quote: '\''}, {Quote: '|'}, {Quote: '>', Width: 10}, {Canonical: true},
}

func FuzzYAML(f *testing.F) {
	for i, c := range recorded[struct{ Text string }](f, "lang/yaml/testdata/parse.jsonl") {
		f.Add(c.Text, byte(i))
	}
	f.Add(fixture(f, "ansible/templating/testdata/vars.yml"), byte(0))
	f.Fuzz(func(t *testing.T, text string, choice byte) {
		style := yamlStyles[int(choice)%len(yamlStyles)]
		// Whatever a scalar could be taken for, it is written so as to stay text.
		checkRewriting(t, style, value.DictOf(text, value.NewList(text)))

		_, authoredErr := yaml.Parse(text, "f.yml")
		data, err := yaml.ParseData(text)
		if err != nil {
			return
		}
		if value.HasDeferred(data) {
			t.Fatalf("untrusted text holds a template: %s", value.Repr(data))
		}
		if authoredErr != nil {
			t.Fatalf("it is read as data, and not as a file: %v", authoredErr)
		}
		checkRewriting(t, style, data)
	})
}

func checkRewriting(t *testing.T, style yaml.Style, v any) {
	written, err := style.Dump(v)
	if err != nil {
		return
	}
	again, err := yaml.ParseData(written)
	if err != nil || spelling(again) != spelling(v) {
		t.Fatalf("%s is written as %q, which reads as %s, %v", value.Repr(v), written, value.Repr(again), err)
	}
}

// spelling tells 1 from 1.0 and True, as Equal does not. YAML writes a tuple as a list.
func spelling(v any) string {
	final, _ := jinja.Final(v)
	return value.Repr(final)
}
