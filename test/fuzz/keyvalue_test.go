package fuzz

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/salt/args"
)

func FuzzKeyValue(f *testing.F) {
	for _, c := range recorded[struct{ Text string }](f, "lang/words/testdata/ansible.jsonl")[:150] {
		f.Add(c.Text)
	}
	for _, c := range recorded[struct{ Words []string }](f, "salt/args/testdata/args.jsonl") {
		f.Add(strings.Join(c.Words, "\x00"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkAnsibleArgs(t, text)
		argv := strings.Split(text, "\x00")
		checkSaltWords(t, argv)
		if split, err := words.Split(text); err == nil {
			checkJoining(t, split)
		}
		checkJoining(t, argv)
	})
}

func checkJoining(t *testing.T, argv []string) {
	if again, err := words.Split(words.Join(argv)); err != nil || !slices.Equal(again, argv) {
		t.Fatalf("%q, joined and split, is %q, %v", argv, again, err)
	}
}

func checkAnsibleArgs(t *testing.T, text string) {
	_, strictErr := words.ParseArgs(text, false, value.Position{})
	command, err := words.ParseArgs(text, true, value.Position{})
	if strictErr == nil && err != nil {
		t.Fatalf("it is read as arguments, and not as a command: %v", err)
	}
	options := []string{words.RawParams, "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"}
	for key := range command.Fields() {
		if !slices.Contains(options, key) {
			t.Fatalf("%q was taken out of a command", key)
		}
	}
	if strings.ContainsAny(text, `"\{}`) || !utf8.ValidString(text) {
		return
	}
	pairs, err := words.ParseArgs(`a="`+text+`" b=1`, false, value.Position{})
	if err != nil || !value.Equal(pairs, value.DictOf("a", text, "b", "1")) {
		t.Fatalf("in quotes it gives %s, %v", value.Repr(pairs), err)
	}
}

func checkSaltWords(t *testing.T, argv []string) {
	positional, named := args.Parse(nil, argv)
	all := value.NewList(value.NewList(positional...), named)
	if len(positional) > len(argv) || value.HasDeferred(all) {
		t.Fatalf("the words give more values than there are, or a template: %s", value.Repr(all))
	}
	sent, err := all.MarshalJSON()
	if err != nil {
		return // too deep, which is a refusal
	}
	if _, err := value.ParseJSON(string(sent)); err != nil {
		t.Fatalf("an agent cannot read %s: %v", sent, err)
	}
}
