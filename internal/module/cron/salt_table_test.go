package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnEditLeavesAllOtherLinesAndSettles(t *testing.T) {
	pieces := []string{"", "# note", "A=1", "B = 2", "1 2 * * * a=b", "@daily x", "#DISABLED#* * * * * y", "# " + identifierMark + "z", "junk", "1 2"}
	random := rand.New(rand.NewPCG(1, 2))
	job := entry{times: strings.Fields("5 * * * *"), text: "new  job", identifier: "ours", comment: new("two\nlines")}
	for range 500 {
		text := "own\n" + saltMarker + "\n"
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))] + "\n"
		}
		edited := parseTable(strings.ReplaceAll(text, "\n", "\r\n"))
		if result, err := edited.put(job); result != added || err != nil {
			t.Fatalf("%q: %s, %v", text, result, err)
		}
		again := parseTable(edited.String())
		if result, _ := again.put(job); result != present {
			t.Fatalf("%q: the second time, %s", edited, result)
		}
		again.remove(job)
		if again.String() != text {
			t.Fatalf("%q became %q", text, again)
		}
	}
}

func TestAnEmptyVariableIsQuoted(t *testing.T) {
	text := ""
	for _, want := range []outcome{added, present} {
		edited := parseTable(text)
		result, err := (&envArgs{Name: "MAILTO"}).put(edited)
		text = edited.String()
		if result != want || err != nil || text != saltMarker+"\nMAILTO=\"\"\n" {
			t.Fatalf("%q: %s, %v", text, result, err)
		}
	}
}
