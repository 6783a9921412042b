package state

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/sls"
)

// reference is one item of a requisite, such as `file: /etc/motd`.
type reference struct {
	// kind is a state module, "sls", or "id" for any module.
	kind string
	// target is an ID or a name, or for the kind "sls" an sls name. It may be a glob.
	target string
}

func (r reference) String() string { return r.kind + ": " + r.target }

// readReference reads KIND: TARGET, or a bare target of the given kind. The target is empty if it is None.
func readReference(item any, bareKind string, at value.Position) (reference, error) {
	kind := bareKind
	if pair, isDict := item.(*value.Dict); isDict && pair.Len() == 1 {
		kind, _, _ = strings.Cut(value.Str(pair.Keys()[0]), ".")
		item = pair.Values()[0]
	}
	switch item.(type) {
	case nil:
		return reference{kind: kind}, nil
	case *value.Dict, *value.List:
		return reference{}, at.Errorf("Illegal requisite %s: write each as `- MODULE: ID`, on a line of its own", value.Repr(item))
	}
	return reference{kind, value.Str(item)}, nil
}

// mustBeLists are the requisites that Salt refuses without a list. Left empty by Jinja, one would let its state run regardless.
var mustBeLists = []string{"require", "watch", "prereq", "onchanges"}

// references reads a requisite.
func (a argument) references() (all []reference, err error) {
	items, isList := value.Items(a.value)
	pairs, isDict := a.value.(*value.Dict)
	switch {
	case isList:
	case isDict && strings.HasSuffix(a.name, "_in"):
		for kind, target := range pairs.All() {
			items = append(items, value.DictOf(kind, target))
		}
	case a.value != nil || slices.Contains(mustBeLists, a.name):
		return nil, a.at.Errorf("The %s statement needs to be formed as a list", a.name)
	}
	for _, item := range items {
		r, err := readReference(item, "id", a.at)
		if err != nil {
			return nil, err
		}
		if r.target != "" {
			all = append(all, r)
		}
	}
	return all, nil
}

// matches also takes the target as it stands, since an ID may have brackets.
func (r reference) matches(text string) bool {
	return text == r.target || sls.IsGlob(r.target) && match.Glob(r.target, text)
}
