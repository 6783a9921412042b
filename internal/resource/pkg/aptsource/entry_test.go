package aptsource

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAnEntrySurvivesBeingWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(# ?)?deb(-src)? +(\[ ?(a=[bc,]+ ?){0,2}\] )?[a-c:/]+ +[a-c./]+( [a-c]+){0,3}( ?#.*)?\r?`).Draw(t, "line")
		e, ok := ParseLine(text).Entry()
		again, _ := ParseLine(e.Line().String()).Entry()
		if !ok || !e.Equals(again) || e.Enabled != again.Enabled || e.Enabled != (text[0] != '#') {
			t.Fatalf("%+v became %+v", e, again)
		}
	})
}
