package architecture

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The page links each test to its file: [`TestName`](../path), or [`script.txtar`](../path).
func TestEveryTestThatTheSafetyPageNamesExists(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/security.md")
	if err != nil {
		t.Fatal(err)
	}
	named := regexp.MustCompile("`((?:Test|Fuzz)\\w+|\\w+\\.txtar)`(?:\\]\\(([^)]+)\\))?")
	for _, match := range named.FindAllStringSubmatch(string(page), -1) {
		name, link := match[1], match[2]
		source, err := os.ReadFile(filepath.Join("../../docs/reference", link))
		if err != nil || filepath.Base(link) != name && !strings.Contains(string(source), "\nfunc "+name+"(") {
			t.Errorf("%s is not at %q: %v", name, link, err)
		}
	}
	rules := regexp.MustCompile(`(?m)^### `).Split(string(page), -1)[1:]
	if len(rules) < 11 {
		t.Errorf("the page has only %d rules", len(rules))
	}
	for _, rule := range rules {
		if rule, _, _ = strings.Cut(rule, "\n## "); !named.MatchString(rule) {
			t.Errorf("no test is named for the rule %.60q", rule)
		}
	}
}
