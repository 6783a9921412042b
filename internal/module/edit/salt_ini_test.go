package edit

import (
	"math/rand/v2"
	"testing"
)

func TestAnINIFileKeepsItsFormAndTakesAnOption(t *testing.T) {
	pieces := []string{"", "[s]", "[ t ]", "k=1", "k = 2", "  more", "  j = 3", "  k = 5", "# k = 4", "; note", "bare", "=", "["}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text, end := []string{"", "\uFEFF"}[random.IntN(2)], []string{"\n", "\r\n"}[random.IntN(2)]
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))] + end
		}
		file := parseINI(text, "=")
		if file.String() != text {
			t.Fatalf("%q became %q", text, file)
		}
		if !file.hasSection("s") {
			file.addSection("s")
		}
		file.set("s", "k", "new")
		if got := parseINI(file.String(), "=").values("s").Get("k"); got != "new" {
			t.Fatalf("%q became %q, where k is %q", text, file, got)
		}
	}
}
