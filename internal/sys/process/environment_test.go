package process

import "testing"

func TestTempDirIsTheFirstThatCanBeUsed(t *testing.T) {
	folder, other := t.TempDir(), t.TempDir()
	for want, env := range map[string]Environment{
		folder:       {"TMP=" + other, "TMPDIR=" + folder},
		folder + "/": {"TMPDIR=" + folder + "/missing", "TEMP=environment_test.go", "TMP=" + folder + "/"},
		other:        {"TMPDIR="},
	} {
		if got := env.TempDir(other); got != want {
			t.Errorf("%v gives %s, not %s", env, got, want)
		}
	}
}
