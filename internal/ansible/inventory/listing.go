package inventory

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// maxGraphSize bounds a graph, which repeats a group under each of its parents
// and so can grow exponentially.
const maxGraphSize = 256 << 20

// typicalHostSize is roughly the size of a host in JSON. It sizes the buffer, so that a large listing
// is not copied many times as it grows.
const typicalHostSize = 256

// Listing holds the choices of ansible-inventory. Its methods give the same
// text, with templates as written and vault values still encrypted, except that
// in YAML a list or dict that hosts share is repeated rather than aliased.
type Listing struct {
	Inventory *Inventory
	// PlaybookDirs is --playbook-dir, which for Ansible is otherwise the working folder.
	PlaybookDirs []string
	// Export shows each variable where it was set, not under every host.
	Export bool
	// YAML or TOML chooses that format over JSON.
	YAML, TOML bool
	// Extra are the variables of -e, which Export leaves out.
	Extra []*value.Dict
	// Only, unless nil, restricts List to these hosts.
	Only []*Host
}

// List returns the text of --list.
func (l Listing) List() (string, error) { return l.text(l.Data()) }

// Host returns the text of --host.
func (l Listing) Host(host *Host) (string, error) { return l.text(l.HostVars(host)) }

func (l Listing) text(data *value.Dict, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if l.TOML {
		return tomlText(data)
	}
	if l.YAML {
		return yaml.Style{SortKeys: true}.Dump(data)
	}
	style := value.JSONStyle{Multiline: true, Indent: "    ", KeySeparator: ": ", SortKeys: true}
	out, err := style.Append(make([]byte, 0, typicalHostSize*data.Dict("_meta").Dict("hostvars").Len()), data)
	return string(append(out, '\n')), err
}

// Data returns what List writes: in JSON the form that inventory programs
// print, and in YAML or TOML that of an inventory file.
func (l Listing) Data() (*value.Dict, error) {
	w := l.walker()
	hosts, _ := l.Inventory.Members("all")
	out := value.NewDict(0)
	if l.TOML {
		w.tabulate(l.Inventory.all, out)
		return out, w.err
	}
	if l.YAML {
		w.nest(l.Inventory.all, out)
		return out, w.err
	}
	w.flatten(l.Inventory.all, out)
	hostvars := value.NewDict(len(hosts))
	for _, host := range w.selected(hosts) {
		setUnlessEmpty(hostvars, host.Name, w.hostVars(host))
	}
	out.Set("_meta", value.DictOf("hostvars", hostvars, "profile", "inventory_legacy"))
	return out, w.err
}

// HostVars returns what Host writes.
func (l Listing) HostVars(host *Host) (*value.Dict, error) {
	w := l.walker()
	return w.hostVars(host), w.err
}

// Graph returns the text of --graph for a group, such as all.
func (l Listing) Graph(name string, withVars bool) (string, error) {
	l.Inventory.mu.RLock()
	top := l.Inventory.groupByName[name]
	l.Inventory.mu.RUnlock()
	if top == nil {
		return "", fmt.Errorf("Pattern must be valid group name when using --graph, and there is no group %s", name)
	}
	l.YAML = true // keeps JSON's spellings out of the values
	g := grapher{walker: l.walker(), withVars: withVars}
	g.group(top, 0)
	return g.out.String(), g.err
}

// walker makes one listing, and keeps the first error that it meets.
type walker struct {
	Listing
	dirs       []*varsDir
	wanted     map[*Host]bool
	seenGroups map[*group]bool
	seenHosts  map[*Host]bool
	scratch    []Layer // empty; reused from host to host
	err        error
}

func (l Listing) walker() *walker {
	w := &walker{Listing: l, wanted: map[*Host]bool{}, seenGroups: map[*group]bool{}, seenHosts: map[*Host]bool{}}
	for _, host := range l.Only {
		w.wanted[host] = true
	}
	w.dirs, w.err = l.Inventory.openVarsDirs(l.PlaybookDirs)
	return w
}

func (w *walker) selected(hosts []*Host) []*Host {
	if w.Only == nil {
		return hosts
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(host *Host) bool { return !w.wanted[host] })
}

// contents leaves out the hosts of all, which are listed under other groups.
func (w *walker) contents(g *group) (children []*group, hosts []*Host) {
	w.Inventory.mu.RLock()
	defer w.Inventory.mu.RUnlock()
	if g == w.Inventory.all {
		return g.children, nil
	}
	return g.children, w.Inventory.ownHosts(g)
}

func (w *walker) flatten(g *group, out *value.Dict) {
	if w.seenGroups[g] {
		return
	}
	w.seenGroups[g] = true
	children, hosts := w.contents(g)
	body := value.NewDict(3)
	setUnlessEmpty(body, "hosts", hostNames(w.selected(hosts)))
	setUnlessEmpty(body, "children", value.Strings(namesOf(children)))
	if w.Export {
		setUnlessEmpty(body, "vars", w.groupVars(g))
	}
	setUnlessEmpty(out, g.name, body)
	for _, child := range children {
		w.flatten(child, out)
	}
}

// nest writes the YAML form. A group's contents and a host's variables appear only at their first occurrence.
func (w *walker) nest(g *group, out *value.Dict) {
	if w.seenGroups[g] {
		out.Set(g.name, value.NewDict(0))
		return
	}
	w.seenGroups[g] = true
	children, hosts := w.contents(g)
	body := value.NewDict(3)
	childEntries := value.NewDict(len(children))
	hostEntries := value.NewDict(len(hosts))
	for _, child := range children {
		w.nest(child, childEntries)
	}
	for _, host := range w.selected(hosts) {
		hostEntries.Set(host.Name, w.varsOnce(host))
	}
	setUnlessEmpty(body, "children", childEntries)
	setUnlessEmpty(body, "hosts", hostEntries)
	if w.Export {
		setUnlessEmpty(body, "vars", w.groupVars(g))
	}
	setUnlessEmpty(out, g.name, body)
}

// varsOnce returns a host's variables the first time, and none after that.
func (w *walker) varsOnce(host *Host) *value.Dict {
	if w.seenHosts[host] {
		return value.NewDict(0)
	}
	w.seenHosts[host] = true
	return w.hostVars(host)
}

func setUnlessEmpty(d *value.Dict, key string, v any) {
	if value.Truthy(v) {
		d.Set(key, v)
	}
}

type grapher struct {
	*walker
	withVars bool
	out      strings.Builder
}

func (gr *grapher) group(g *group, depth int) {
	if gr.out.Len() > maxGraphSize {
		gr.err = fmt.Errorf("the graph is larger than %d MiB: name one group, or use --list", maxGraphSize>>20)
	}
	if gr.err != nil {
		return
	}
	gr.line("@"+g.name+":", depth)
	children, hosts := gr.contents(g)
	for _, child := range children {
		gr.group(child, depth+1)
	}
	for _, host := range hosts {
		gr.line(host.Name, depth+1)
		if gr.withVars {
			gr.vars(gr.hostVars(host), depth+2)
		}
	}
	if gr.withVars {
		gr.vars(gr.groupVars(g), depth+1)
	}
}

func (gr *grapher) vars(vars *value.Dict, depth int) {
	keys := vars.Keys()
	slices.SortFunc(keys, func(a, b any) int { return strings.Compare(value.Str(a), value.Str(b)) })
	for _, key := range keys {
		v, _ := vars.Lookup(key)
		gr.line("{"+value.Str(key)+" = "+value.Str(v)+"}", depth)
	}
}

func (gr *grapher) line(text string, depth int) {
	if depth > 0 {
		gr.out.WriteString(strings.Repeat("  |", depth) + "--")
	}
	gr.out.WriteString(text + "\n")
}
