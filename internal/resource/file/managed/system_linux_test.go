package managed

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/resource"
)

func TestWantedFlags(t *testing.T) {
	for argument, want := range map[string]string{"+i": "iAe", "+A": "Ae", "-A": "e", "-i": "Ae", "d": "de", "=ia": "iae", "": "e"} {
		if got, err := wantedFlags(argument, flagBits("Ae")); spellFlags(got) != want || err != nil {
			t.Errorf("%q gave %q, %v", argument, spellFlags(got), err)
		}
	}
	if _, err := wantedFlags("-R", 0); err == nil {
		t.Error("an option of chattr passed for a flag")
	}
}

func TestAReplacedFileKeepsItsExtendedAttributes(t *testing.T) {
	path := t.TempDir() + "/f"
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setxattr(path, "user.note", []byte("kept"), 0); err != nil {
		t.Skipf("this file system has no extended attributes: %v", err)
	}
	if err := (Attributes{}).For(resource.Host{}).Write(t.Context(), &File{Path: path, Content: strings.NewReader("new")}); err != nil {
		t.Fatal(err)
	}
	note := make([]byte, 4)
	if _, err := unix.Getxattr(path, "user.note", note); string(note) != "kept" {
		t.Errorf("the note is %q, %v", note, err)
	}
}

func TestFlagsChangeOnce(t *testing.T) {
	path := t.TempDir()
	for i, step := range []struct {
		flags          string
		check, changed bool
	}{{"+d", false, true}, {"+d", false, false}, {"-d", true, true}, {"-d", false, true}, {"-d", false, false}} {
		changes, err := Attributes{Flags: &step.flags}.For(resource.Host{Check: step.check}).Apply(t.Context(), path, false)
		if i == 0 && err != nil {
			t.Skipf("this file system has no flags: %v", err)
		}
		if (len(changes) > 0) != step.changed || err != nil {
			t.Errorf("step %d gave %v, %v", i, changes, err)
		}
	}
}

func TestMergeLabel(t *testing.T) {
	byPolicy := func() string { return "system_u:object_r:etc_t:s0" }
	for want, parts := range map[string][4]string{
		"user_u:object_r:tmp_t:s0:c1":    {},
		"user_u:object_r:bin_t:s0:c2,c3": {2: "bin_t", 3: "s0:c2,c3"},
		"system_u:object_r:etc_t:s0:c1":  {0: "_default", 2: "_default"},
	} {
		if got := mergeLabel("user_u:object_r:tmp_t:s0:c1", parts, byPolicy); got != want {
			t.Errorf("%q gave %s", parts, got)
		}
	}
}
