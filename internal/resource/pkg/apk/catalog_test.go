package apk

import (
	"cmp"
	"strings"
	"testing"
)

func TestVersionsAreOrdered(t *testing.T) {
	rising := strings.Fields("1.2 1.2.1_alpha 1.2.1_rc2 1.2.1_rc10 1.2.1-r0 1.2.1-r2 1.2.1-r10 1.2.1_git1 1.2.1_p1 1.2.1a 1.10 2")
	for i, a := range rising {
		for j, b := range rising {
			if got := new(Manager).CompareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s beside %s is %d", a, b, got)
			}
		}
	}
}
