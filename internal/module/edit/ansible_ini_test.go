package edit

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/module/moduletest"
)

func TestASecondEditChangesNothing(t *testing.T) {
	line := rapid.SampledFrom([]string{"[a]", "[ a ]", "[ab]", "x = 1", "x=2", " x = 3", "#x = 1", "; x", "xy = 1", "x", ""})
	rapid.Check(t, func(t *rapid.T) {
		args := iniArgs{
			Section: rapid.SampledFrom([]string{"", "a"}).Draw(t, "section"), State: rapid.SampledFrom([]string{"present", "absent"}).Draw(t, "state"),
			setting:   setting{Option: "x", Values: rapid.SampledFrom([][]string{{"1"}, {"4"}, {"2", "1"}}).Draw(t, "values")},
			Exclusive: rapid.Bool().Draw(t, "exclusive"), ModifyInactive: rapid.Bool().Draw(t, "inactive"), IgnoreSpaces: rapid.Bool().Draw(t, "spaces"),
		}
		once, _ := args.edit(rapid.SliceOfN(line, 0, 8).Draw(t, "lines"))
		if twice, msg := args.edit(slices.Clone(once)); msg != unchanged || !slices.Equal(once, twice) {
			t.Fatalf("%q became %q: %s", once, twice, msg)
		}
	})
}

func TestLineEndsAndAByteOrderMarkAreNoChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ini")
	if err := os.WriteFile(path, []byte("\ufeff[a]\r\ny = 2\rx = 1\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	moduletest.Expect(t, moduletest.Run(t, Modules(), "ini_file", "path", path, "section", "a", "option", "x", "value", "1"), "changed", false)
}
