package words

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// testdata/ansible.jsonl holds random texts and what ansible-core 2.20 and
// shlex made of them. A field is absent where they refused.
func TestAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/ansible.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		c := parsed.(*value.Dict)
		text, freeForm := c.Text("text"), c.Get("free") == true
		if argv, err := Split(text); c.Has("words") != (err == nil) || err == nil && !value.Equal(value.Strings(argv), c.Get("words")) {
			t.Errorf("Split(%q) = %q, %v", text, argv, err)
		}
		if got := Quote(text); got != c.Text("quoted") {
			t.Errorf("Quote(%q) = %s", text, got)
		}
		want := c.Dict("args")
		if want.Len() > 1 && strings.TrimSpace(want.Text(RawParams)) == "" {
			want.Delete(RawParams) // Ansible goes on to refuse it as an extra argument
		}
		args, err := ParseArgs(text, freeForm, value.Position{})
		if (want != nil || !freeForm) && ((want == nil) != (err != nil) || value.Repr(args) != value.Repr(want)) {
			t.Errorf("ParseArgs(%q, %v)\n got %s, %v\nwant %s", text, freeForm, value.Repr(args), err, value.Repr(want))
		}
	}
}

func TestScriptsMayLeaveQuotesOpen(t *testing.T) {
	for text, want := range map[string]string{
		"# don't worry\necho ok\n":             `{'_raw_params': "# don't worry\necho ok\n"}`,
		"# don't\necho 'a  \\ b' creates=x":    `{'creates': 'x', '_raw_params': "# don't\necho 'a  \\ b'"}`,
		"cat <<EOF\nit's\nEOF\nchdir=\"/a b\"": `{'chdir': '/a b', '_raw_params': "cat <<EOF\nit's\nEOF\n"}`,
	} {
		if args, err := ParseArgs(text, true, value.Position{}); err != nil || value.Repr(args) != want {
			t.Errorf("%q: got %s, %v", text, value.Repr(args), err)
		}
	}
}

func TestArgumentsAreSplitBeforeTemplating(t *testing.T) {
	at := value.Position{File: "site.yml", Line: 7}
	args, err := ParseArgs(`content="{{ d | to_json }}" dest=F {{ a == b }}`, false, at)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := args.Get("content").(*value.Template)
	if content == nil || *content != (value.Template{Text: "{{ d | to_json }}", At: at}) ||
		args.Get("dest") != "F" || value.Str(args.Get(RawParams)) != "{{ a == b }}" {
		t.Errorf("got %s", value.Repr(args))
	}
	if _, err := ParseArgs(`a="b`, false, at); err == nil || !strings.HasPrefix(err.Error(), "site.yml:7: ") {
		t.Errorf("got %v", err)
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		argv := rapid.SliceOf(rapid.String()).Draw(t, "argv")
		if got, err := Split(Join(argv)); err != nil || !slices.Equal(got, argv) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestACommandLineLosesOnlyWhiteSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a \n'\"{}%#="))).Draw(t, "text")
		args, err := ParseArgs(text, true, value.Position{})
		if raw, found := args.Field(RawParams); err != nil || found && !slices.Equal(strings.Fields(value.Str(raw)), strings.Fields(text)) {
			t.Fatalf("got %s, %v", value.Repr(args), err)
		}
	})
}
