package linediff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The expected hunks are those of Python's difflib, which Ansible and Salt use.
func TestUnified(t *testing.T) {
	for _, c := range []struct {
		before, after string
		context       int
		want          string
	}{
		{"a\n", "a\n", 3, ""},
		{"", "a\nb\n", 3, "@@ -0,0 +1,2 @@\n+a\n+b\n"},
		{"a\n", "", 3, "@@ -1 +0,0 @@\n-a\n"},
		{"a\nb", "a\nb\n", 3, "@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+b\n"},
		{"a\nc\n", "a\nb\nc\n", 0, "@@ -1,0 +2 @@\n+b\n"},
		{"a\nb\nc\nd\n", "A\nb\nc\nD\n", 1, "@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n-d\n+D\n"},
		{"a\nb\nc\nd\ne\n", "A\nb\nc\nd\nE\n", 1, "@@ -1,2 +1,2 @@\n-a\n+A\n b\n@@ -4,2 +4,2 @@\n d\n-e\n+E\n"},
		{"a\nb\nx\nc\nx\nd\ne\n", "d\ne\na\ny\nc\ny\nb\n", 0, "@@ -1,5 +0,0 @@\n-a\n-b\n-x\n-c\n-x\n@@ -7,0 +3,5 @@\n+a\n+y\n+c\n+y\n+b\n"},
		{"#\na\n#\nb\n#\n", "#\nb\n#\n", 0, "@@ -1,2 +0,0 @@\n-#\n-a\n"},
		{"a\n", "a\na\na\n", 0, "@@ -1,0 +2,2 @@\n+a\n+a\n"},
		{"caf\xe9\n", "caf\xe8\n", 3, "@@ -1 +1 @@\n-caf\xe9\n+caf\xe8\n"},
	} {
		if got := Unified(c.before, c.after, c.context); got != c.want {
			t.Errorf("%q to %q: got\n%s\nwant\n%s", c.before, c.after, got, c.want)
		}
	}
}

func TestTheChangesTurnOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func() (made []string) {
		for range random.IntN(20) {
			made = append(made, fmt.Sprintln(random.IntN(5)))
		}
		return made
	}
	for range 2000 {
		before, after := lines(), lines()
		got := slices.Clone(before)
		for _, c := range slices.Backward(align(before, after)) {
			got = slices.Replace(got, c.oldStart, c.oldEnd, after[c.newStart:c.newEnd]...)
		}
		if !slices.Equal(got, after) {
			t.Fatalf("%q became %q, not %q", before, got, after)
		}
	}
}

func TestManyChangesStaySmall(t *testing.T) {
	var before, after strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&before, i)
		if i%10 == 0 {
			after.WriteString("new ")
		}
		fmt.Fprintln(&after, i)
	}
	if got := strings.Count(Unified(before.String(), after.String(), 0), "\n-"); got != 500 {
		t.Errorf("%d lines are removed, and 500 differ", got)
	}
}

func TestATextThatIsCostlyToAlignStillGivesItsChanges(t *testing.T) {
	var before, after []string
	for i := range 5000 {
		before = append(before, fmt.Sprintln(i), "old\n")
		after = append(after, fmt.Sprintln(i), "new\n")
	}
	got := slices.Clone(before)
	for _, c := range slices.Backward(align(before, after)) {
		got = slices.Replace(got, c.oldStart, c.oldEnd, after[c.newStart:c.newEnd]...)
	}
	if !slices.Equal(got, after) {
		t.Error("the changes do not lead to the new text")
	}
}
