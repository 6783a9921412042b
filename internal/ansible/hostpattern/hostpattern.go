// Package hostpattern turns patterns into lists of hosts, and lists of hosts back
// into short names.
package hostpattern

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/sys/passwd"
)

// Resolve returns the hosts that one of Ansible's patterns names, in Ansible's
// order, less those outside limit. The limit is a pattern in which @FILE stands
// for the lines of a file; an empty one leaves all hosts in.
func Resolve(inv *inventory.Inventory, pattern, limit string) (hosts []*inventory.Host, warnings []string, err error) {
	return ResolveList(inv, []string{pattern}, limit)
}

// ResolveList is Resolve for a play whose hosts are a list of patterns.
func ResolveList(inv *inventory.Inventory, patterns []string, limit string) (hosts []*inventory.Host, warnings []string, err error) {
	var terms []string
	for _, pattern := range patterns {
		terms = append(terms, split(pattern)...)
	}
	if terms == nil {
		return nil, nil, errors.New(`the host pattern is empty: say "all" for every host`)
	}
	if err := checkBeginning(strings.Join(patterns, ","), terms); err != nil {
		return nil, nil, err
	}
	r := &resolver{inv: inv, warned: map[string]bool{}}
	hosts, err = r.evaluate(terms)
	if err == nil && limit != "" {
		hosts, err = r.applyLimit(hosts, limit)
	}
	return hosts, r.warnings, err
}

type resolver struct {
	inv      *inventory.Inventory
	warnings []string
	warned   map[string]bool
}

func (r *resolver) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.warned[text] {
		r.warned[text] = true
		r.warnings = append(r.warnings, text)
	}
}

type hostSet map[*inventory.Host]bool

func setOf(hosts []*inventory.Host) hostSet {
	set := make(hostSet, len(hosts))
	for _, host := range hosts {
		set[host] = true
	}
	return set
}

func keep(hosts []*inventory.Host, set hostSet, ifIn bool) []*inventory.Host {
	return slices.DeleteFunc(hosts, func(host *inventory.Host) bool { return set[host] != ifIn })
}

// splitLimit keeps whole the name of a file that has spaces, colons or commas in it.
func splitLimit(limit string) []string {
	if path, isFile := strings.CutPrefix(limit, "@"); isFile {
		if _, err := os.Stat(passwd.ExpandHome(path)); err == nil {
			return []string{limit}
		}
	}
	return split(limit)
}

func (r *resolver) applyLimit(hosts []*inventory.Host, limit string) ([]*inventory.Host, error) {
	var terms []string
	for _, term := range splitLimit(limit) {
		path, isFile := strings.CutPrefix(term, "@")
		if !isFile {
			terms = append(terms, term)
			continue
		}
		text, err := loader.NewLoader(nil, nil).Text(passwd.ExpandHome(path))
		if err != nil {
			return nil, fmt.Errorf("cannot read the limit file: %w", err)
		}
		terms = append(terms, trimmed(strings.Split(text, "\n"))...)
	}
	if terms == nil { // an empty retry file must not mean every host
		return nil, nil
	}
	if err := checkBeginning(limit, terms); err != nil {
		return nil, err
	}
	allowed, err := r.evaluate(terms)
	if err != nil {
		return nil, err
	}
	return keep(hosts, setOf(allowed), true), nil
}

func isPlain(term string) bool { return term[0] != '&' && term[0] != '!' }

// checkBeginning refuses a pattern such as ":!frozen", which is what "$GROUP:!frozen" becomes when the
// variable is empty. It has no plain term, so it would start from every host.
func checkBeginning(pattern string, terms []string) error {
	pattern = strings.TrimSpace(pattern)
	if strings.IndexAny(pattern, ":,") == 0 && !slices.ContainsFunc(terms, isPlain) {
		return fmt.Errorf(`the host pattern %q lacks its first name: say "all" to start from every host`, pattern)
	}
	return nil
}

// evaluate unites the plain terms, wherever they stand, and then applies those
// that begin with & and !.
func (r *resolver) evaluate(terms []string) ([]*inventory.Host, error) {
	if !slices.ContainsFunc(terms, isPlain) {
		terms = append(terms, "all")
	}
	var (
		hosts          []*inventory.Host
		required       []hostSet
		seen, excluded = hostSet{}, hostSet{}
	)
	for _, term := range terms {
		matched, err := r.term(term)
		if err != nil {
			return nil, err
		}
		if term[0] == '&' {
			required = append(required, setOf(matched))
			continue
		}
		for _, host := range matched {
			if term[0] == '!' {
				excluded[host] = true
			} else if !seen[host] {
				seen[host] = true
				hosts = append(hosts, host)
			}
		}
	}
	for _, set := range required {
		hosts = keep(hosts, set, true)
	}
	return keep(hosts, excluded, false), nil
}

func (r *resolver) term(term string) ([]*inventory.Host, error) {
	expression := term
	if !isPlain(term) {
		expression = term[1:]
	} else if host := r.listedHost(term); host != nil {
		return []*inventory.Host{host}, nil
	}
	if expression == "" || expression == "~" {
		return nil, fmt.Errorf("%q in a host pattern must be followed by a name, with no space between", term)
	}
	base, subscript := cutSubscript(expression)
	hosts, found, err := r.match(base)
	if err != nil {
		return nil, err
	}
	if !found && looksLikeSalt(expression) {
		return nil, fmt.Errorf("%q is not part of Ansible's patterns: write web:&prod:!db1, or give --match compound for Salt's", expression)
	}
	if hasRange(base) || !found && hasRange(expression) {
		const format = "brackets in a pattern are not a range as they are in an inventory: in %s they pick one character, or hosts of a group by position"
		r.warnf(format, expression)
	}
	if !found {
		return nil, r.mismatch(base)
	}
	if subscript == nil || len(hosts) == 0 {
		return hosts, nil
	}
	if subscript.dashed {
		r.warnf("Use [x:y] inclusive subscripts instead of [x-y] in %s", expression)
	}
	hosts, found = subscript.apply(hosts)
	if !found {
		return nil, fmt.Errorf("No hosts matched the subscripted pattern '%s'", expression)
	}
	return hosts, nil
}

func (r *resolver) listedHost(name string) *inventory.Host {
	if host := r.inv.Host(name); host != nil && host.Name == name && !host.Implicit() {
		return host
	}
	return nil
}

// MismatchError says that a pattern matches nothing, where host_pattern_mismatch makes that an error.
type MismatchError string

func (e MismatchError) Error() string { return string(e) }

func (r *resolver) mismatch(pattern string) error {
	const message = "Could not match supplied host pattern, ignoring: %s"
	switch r.inv.Config().HostPatternMismatch {
	case "error":
		return MismatchError(fmt.Sprintf(message, pattern))
	case "warning":
		r.warnf(message, pattern)
	}
	return nil
}

// match returns the hosts of the groups that pattern names, then the hosts that
// it names, perhaps with repeats. An empty group counts as found.
func (r *resolver) match(pattern string) (hosts []*inventory.Host, found bool, err error) {
	if pattern[0] == '~' || strings.ContainsAny(pattern, "*?[") {
		return r.scan(pattern)
	}
	hosts, found = r.inv.Members(pattern)
	if host := r.inv.Host(pattern); host != nil && (!found || strings.Contains(pattern, ".")) {
		return append(slices.Clip(hosts), host), true, nil
	}
	return hosts, found, nil
}

func (r *resolver) scan(pattern string) (hosts []*inventory.Host, found bool, err error) {
	matches := func(name string) bool { return pyre.Fnmatch(pattern, name) }
	if pattern[0] == '~' {
		var re *pyre.Regexp
		if re, err = pyre.Compile(pattern[1:], 0); err != nil {
			return nil, false, fmt.Errorf("Invalid host list pattern: %.200s: %w", pattern, err)
		}
		matches = func(name string) bool {
			var match *pyre.Match
			if err == nil {
				match, err = re.Match(name)
			}
			return match != nil
		}
	}
	for _, name := range r.inv.Groups() {
		if matches(name) {
			members, _ := r.inv.Members(name)
			hosts = append(hosts, members...)
			found = true
		}
	}
	for _, host := range r.inv.Hosts() {
		if matches(host.Name) {
			hosts = append(hosts, host)
			found = true
		}
	}
	return hosts, found, err
}
