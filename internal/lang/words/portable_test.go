package words

import (
	"os/exec"
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestAnArmoredLineDoesTheSame(t *testing.T) {
	fragile := regexp.MustCompile(`[$!]|[^ -~]`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching("[-a0 $!`\\\\'\"%\n\té#]{0,12}").Draw(t, "text")
		line := Armor("printf %s " + Quote(text))
		printed, err := exec.Command("/bin/sh", "-c", line).Output()
		if err != nil || string(printed) != text || fragile.MatchString(line) {
			t.Fatalf("%s prints %q, %v", line, printed, err)
		}
	})
}
