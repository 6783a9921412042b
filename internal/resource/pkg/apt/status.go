package apt

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Stanza is one paragraph of a control file, such as dpkg's status.
type Stanza string

// Stanzas returns the paragraphs of a control file.
func Stanzas(text string) iter.Seq[Stanza] {
	return func(yield func(Stanza) bool) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			paragraph = strings.Trim(paragraph, "\n")
			if paragraph != "" && !yield(Stanza(paragraph)) {
				return
			}
		}
	}
}

// Field returns the first line of a field, or "".
func (s Stanza) Field(name string) string {
	rest, ok := strings.CutPrefix(string(s), name+":")
	if !ok {
		_, rest, _ = strings.Cut(string(s), "\n"+name+":")
	}
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

// entry is what dpkg knows of a package. Its methods accept nil, for an unknown one.
type entry struct {
	Stanza
	name, arch, version string
	selection, state    string
}

func (e *entry) installed() bool {
	return e != nil && (e.state == "installed" || strings.HasPrefix(e.state, "triggers-"))
}

// hasFiles reports whether anything is left of the package, if only its configuration.
func (e *entry) hasFiles() bool { return e != nil && e.state != "not-installed" }

// unpacked reports whether the package's files are in place, even if its installation was interrupted.
func (e *entry) unpacked() bool { return e.hasFiles() && e.state != "config-files" }

func (e *entry) held() bool { return e != nil && e.selection == "hold" }

// status is dpkg's database.
type status struct {
	native  string // the host's architecture
	entries []*entry
	byName  map[string][]*entry
}

func readStatus(ctx context.Context, h resource.Host) (*status, error) {
	// While dpkg's journal has entries, the status file is out of date, and only dpkg can replay them.
	if journal, _ := os.ReadDir(h.Root + "/var/lib/dpkg/updates"); len(journal) > 0 {
		if text, err := h.Output(ctx, "dpkg-query", "--status"); err == nil {
			return parseStatus(text), nil
		}
	}
	content, err := os.ReadFile(h.Root + "/var/lib/dpkg/status")
	if err != nil {
		return nil, fmt.Errorf("cannot read dpkg's database; is this a Debian system? %w", err)
	}
	return parseStatus(string(content)), nil
}

func parseStatus(text string) *status {
	db := &status{byName: map[string][]*entry{}}
	for s := range Stanzas(text) {
		e := &entry{Stanza: s, name: s.Field("Package"), arch: s.Field("Architecture"), version: s.Field("Version")}
		if words := strings.Fields(s.Field("Status")); len(words) == 3 {
			e.selection, e.state = words[0], words[2]
			db.add(e)
		}
		if e.name == "dpkg" && e.unpacked() {
			db.native = e.arch
		}
	}
	return db
}

func (db *status) add(e *entry) {
	db.entries = append(db.entries, e)
	db.byName[e.name] = append(db.byName[e.name], e)
}

func (db *status) packages() (packages []pkg.Package) {
	for _, e := range db.entries {
		if e.unpacked() {
			packages = append(packages, pkg.Package{Name: db.nameOf(e), Version: e.version, Held: e.held(), Broken: !e.installed()})
		}
	}
	return packages
}

func (db *status) isNative(arch string) bool {
	return slices.Contains([]string{db.native, "all", "any", "native", ""}, arch)
}

// shortName is a name as apt prints it: with its architecture only if that is foreign.
func (db *status) shortName(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); db.isNative(arch) {
		return bare
	}
	return name
}

func (db *status) nameOf(e *entry) string { return db.shortName(e.name + ":" + e.arch) }

// find returns the entry of NAME or NAME:ARCH, or nil.
func (db *status) find(name string) *entry {
	bare, _, _ := strings.Cut(name, ":")
	for _, e := range db.byName[bare] {
		if db.nameOf(e) == db.shortName(name) {
			return e
		}
	}
	return nil
}

// providers returns the installed packages that provide a virtual one.
func (db *status) providers(virtual string) (names []string) {
	for _, e := range db.entries {
		for provided := range strings.SplitSeq(e.Field("Provides"), ",") {
			if name, _, _ := strings.Cut(strings.TrimSpace(provided), " "); name == virtual && e.installed() {
				names = append(names, db.nameOf(e))
			}
		}
	}
	return names
}

// automatic returns the packages that apt installed only as dependencies.
func (db *status) automatic(h resource.Host) map[string]bool {
	content, _ := os.ReadFile(h.Root + "/var/lib/apt/extended_states") // missing until there is one
	marked := map[string]bool{}
	for s := range Stanzas(string(content)) {
		marked[db.shortName(s.Field("Package")+":"+s.Field("Architecture"))] = s.Field("Auto-Installed") == "1"
	}
	return marked
}
