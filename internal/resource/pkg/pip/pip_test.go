package pip

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRequirements(t *testing.T) {
	const listed = "other==3\nFoo_Bar==1.4.2\n"
	for r, want := range map[Requirement]bool{
		"foo.bar": true, "foo": false, "foo-bar[x] >= 1.4, <1.10": true, "foo-bar==1.4.2.0": true, "foo-bar==1.*": true, "foo-bar!=1.4.*": false,
		"foo-bar~=1.2": true, "foo-bar~=1.2.0": false, "foo-bar>1.4.2rc1": true, "foo-bar>=1.4.2.post1": false, "foo-bar<1.4.2": false,
	} {
		if r.IsMet(listed) != want {
			t.Errorf("%s is met: %t", r, !want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.StringMatching(`[0-2.abrc+*-]{0,7}`).Draw(t, "version")
		satisfies("1.0", "~="+v)
		if satisfies("1.0", "=="+v) == satisfies("1.0", "!="+v) || satisfies("1.0", "<"+v) == satisfies("1.0", ">="+v) {
			t.Fatal("a specifier and its opposite agree")
		}
	})
}

// The answers are those of Python's packaging library.
func TestSpecifiers(t *testing.T) {
	for text, want := range map[string]bool{
		"2.0rc1 <2.0": false, "2.0rc1 <2.0rc2": true, "2.0rc1 >=1": true, "1!1.0 >=5": true, "1.0+cpu ==1.0": true, "1.0+cpu ==1.0+gpu": false,
		"1.0.post1 >1.0": false, "1.0-2 >1.0.post1": true, "1.0.dev1 <1.0a1": true, "1.0a1.dev1 >=1.0a1": false, "1.0 ===1": false, "1!1.2 ~=1.1": false,
	} {
		if version, specifier, _ := strings.Cut(text, " "); satisfies(version, specifier) != want {
			t.Errorf("%s is %t", text, !want)
		}
	}
}

func TestARequirementNamesItsProject(t *testing.T) {
	for r, want := range map[Requirement]string{
		"Foo_Bar[x] >= 1": "Foo_Bar", "git+https://h/r.git@v1#egg=foo&subdirectory=a": "foo", "foo @ https://h/f.zip": "foo",
		"/var/foo-1.0-py3-none-any.whl": "foo", "https://h/foo.tar.gz": "", ".": "",
	} {
		if got := r.Project(); got != want {
			t.Errorf("%s names %q", r, got)
		}
	}
}
