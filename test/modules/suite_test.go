//go:build lab

package modules

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

// suite is one file of testdata/cases. It has its hosts to itself.
type suite struct {
	Packages []string `arg:"packages" doc:"Debian's packages that the hosts need beyond the lab's own."`
	Library  string   `arg:"library" doc:"A script in testdata/setup that several suites share. It runs before setup, in the same shell."`
	Setup    string   `arg:"setup" doc:"A script that prepares each host, as root."`
	Watch    []string `arg:"watch" default:"/srv" doc:"The files and folders that must end up equal."`
	Observe  string   `arg:"observe" doc:"A script that prints any other state that must end up equal."`
	Systemd  bool     `arg:"systemd" doc:"Boot the hosts with systemd."`
	Facts    bool     `arg:"facts" doc:"Gather the least facts first, from which Ansible chooses a package manager."`
	Live     bool     `arg:"live" doc:"Run Ansible every time and keep no recording: for answers that change, such as a package's version."`
	Listed   []any    `arg:"cases,required" doc:"The cases. They run in order, and none may undo another."`

	Cases []moduleCase
	// Checksum ties a recording to the file's content, comments and layout aside.
	Checksum string
}

// moduleCase is a task, with some keys of the suite's own.
type moduleCase struct {
	Name     string      `arg:"name,required"`
	Expect   string      `arg:"expect" choices:"converges,changed,ok,skipped,failed" default:"converges" doc:"A task that converges changes on its first run only. Any other is run for real once."`
	Volatile []string    `arg:"volatile" doc:"Further fields of the result that may differ; say why in a comment."`
	OwnCheck bool        `arg:"own_check" doc:"Ansible's dry run tells less or writes, so only the outcome of Drover's is checked."`
	Task     *value.Dict `arg:"*"`
}

// volatile are the fields, at any depth, in which any two results may differ.
var volatile = []string{
	"atime", "ctime", "mtime", "dev", "inode", "version", // differ between hosts
	"attr_flags", "attributes", // depend on the file system below the lab, and Ansible needs lsattr for them
	"invocation", "exception", "deprecations", // tell of Ansible's Python
}

// accidents are the parts of names that are new on each host or run.
var accidents = regexp.MustCompile(`host[12]|\.\d+\.\d{4}-\d\d-\d\d@[\d:]{8}~|random\.\w{8}|[^']*/TestModules\w+/\d+`)

// temporary stands for the path of one of Ansible's temporary files. Drover has
// none, and gives the path of the source or the destination.
const temporary = "<a temporary file>"

var temporaryPath = regexp.MustCompile(`^'/.*/ansible-(tmp|local|moduletmp)-.*'$`)

func withoutAccidents(text string) string { return accidents.ReplaceAllString(text, "<any>") }

func loadSuite(t *testing.T, path string) *suite {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	document, err := yaml.ParseData(string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	s := decode[suite](t, document)
	var library []byte
	if s.Library != "" {
		library, err = os.ReadFile(filepath.Join("testdata", "setup", s.Library))
		if err != nil {
			t.Fatal(err)
		}
	}
	s.Setup = string(library) + s.Setup
	s.Checksum = fmt.Sprintf("%08x", crc32.ChecksumIEEE(append(library, value.Repr(document)...)))
	for _, listed := range s.Listed {
		c := decode[moduleCase](t, listed)
		if slices.ContainsFunc(s.Cases, func(other moduleCase) bool { return other.Name == c.Name }) {
			t.Fatalf("%s: two cases are named %q", path, c.Name)
		}
		s.Cases = append(s.Cases, *c)
	}
	return s
}

func decode[T any](t *testing.T, document any) *T {
	fields, _ := document.(*value.Dict)
	decoded := new(T)
	if err := module.Describe[T](module.Spec{Name: "case file"}).Decode(fields, decoded, nil); err != nil {
		t.Fatalf("%s: %v", value.Repr(document), err)
	}
	return decoded
}

func (s *suite) converging() []moduleCase {
	return slices.DeleteFunc(slices.Clone(s.Cases), func(c moduleCase) bool { return c.Expect != "converges" })
}

func (c *moduleCase) firstOutcome() string {
	if c.Expect == "converges" {
		return "changed"
	}
	return c.Expect
}

// stable returns what must agree in a result, as a map from the path of each
// field to its value.
func (c *moduleCase) stable(result *value.Dict) map[string]string {
	fields := map[string]string{}
	var add func(path string, v any)
	add = func(path string, v any) {
		items, isList := value.Items(v)
		if isList && path == ".results" {
			items = packageLines(items)
			v = value.NewList(items...)
		}
		d, _ := v.(*value.Dict)
		if len(items)+d.Len() == 0 {
			fields[strings.TrimPrefix(path, ".")] = withoutAccidents(temporaryPath.ReplaceAllString(value.Repr(v), temporary))
		}
		for i, item := range items {
			add(path+"."+value.Str(int64(i)), item)
		}
		for name, item := range d.Fields() {
			if !slices.Contains(volatile, name) && !slices.Contains(c.Volatile, name) {
				add(path+"."+name, item)
			}
		}
	}
	add("", result)
	if fields["failed"] == "False" { // Ansible leaves it out of some skipped results
		delete(fields, "failed")
	}
	return fields
}

// packageLines keeps those of dnf's results that tell of a package, and sorts
// them: Ansible's come in the order of a Python set, among remarks that Drover
// does not make. The results of a loop are returned as they are.
func packageLines(results []any) []any {
	var lines []string
	for _, result := range results {
		line, ok := result.(string)
		if !ok {
			return results
		}
		if verb, _, _ := strings.Cut(line, ": "); verb == "Installed" || verb == "Removed" || verb == "Downloaded" {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return value.Strings(lines).Items
}
