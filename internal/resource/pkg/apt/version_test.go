package apt

import (
	"cmp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields("0.9 1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+b1 1.0-2 1.0-10 1.0a 1.0+dfsg 1.0.1 1.9 1.10 99999999999999999999 1:0.1")
	for i, a := range ascending {
		for j, b := range ascending {
			if got := compareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s is %d", a, b, got)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.StringMatching(`[01a~.:+-]{0,6}`)
		a, b := versions.Draw(t, "a"), versions.Draw(t, "b")
		if compareVersions(a, b) != -compareVersions(b, a) || compareVersions("0:"+a+"-0", "00:"+a+"-") != 0 {
			t.Fatal("the order is inconsistent")
		}
	})
}
