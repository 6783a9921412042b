package access

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
)

// Scope says where a function runs.
type Scope uint8

// The scopes. Wheel is Salt's word for what is done to keys.
const (
	Hosts Scope = 1 << iota
	Runner
	Wheel
)

// grant allows some functions on some hosts, or on the server.
type grant struct {
	scope Scope
	// target is empty for every host. hosts is the same, compiled for one user.
	target string
	hosts  *match.Matcher
	// functions is nil for all, and so for whatever else a host can be made to do.
	functions *regexp.Regexp
	// written is that pattern as it was written, without backslashes.
	written string
	// arguments is nil for any.
	arguments *arguments
}

// arguments are exactly those that a call must have. A nil expression admits any value.
type arguments struct {
	positional []*regexp.Regexp
	named      map[string]*regexp.Regexp
}

// read takes a list of FUNCTION, @WORD, {TARGET: FUNCTIONS} and {@WORD: FUNCTIONS}.
func (e *entry) read(listed any) error {
	e.written = listOf(listed)
	for _, item := range e.written {
		text, isText := item.(string)
		byPlace, isDict := item.(*value.Dict)
		var err error
		switch {
		case text == "@admin":
			e.admin = true
		case strings.HasPrefix(text, "@"):
			err = e.add(text, ".*")
		case isText:
			err = e.add("", text)
		case !isDict:
			err = fmt.Errorf("%s is neither a function nor a target with its functions", value.Repr(item))
		}
		for place, functions := range byPlace.All() {
			if strings.TrimSpace(value.Str(place)) == "" || place == nil {
				err = errors.New("a target cannot be empty")
			}
			for _, function := range listOf(functions) {
				err = errors.Join(err, e.add(value.Str(place), function))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func listOf(v any) []any {
	if items, isList := value.Items(v); isList || v == nil {
		return items
	}
	return []any{v}
}

// add takes a function's pattern, or {PATTERN: {args: [...], kwargs: {...}}}.
func (e *entry) add(place string, function any) (err error) {
	pattern, isText := function.(string)
	g := grant{scope: Hosts, target: place}
	if restricted, _ := function.(*value.Dict); restricted.Len() == 1 {
		pattern = value.Str(restricted.Keys()[0])
		g.arguments, err = readArguments(pattern, restricted.Dict(pattern))
	} else if !isText {
		err = fmt.Errorf("%s is neither a function nor one function with its args and kwargs", value.Repr(function))
	}
	switch word, onServer := strings.CutPrefix(place, "@"); {
	case err != nil:
		return err
	case place == "*":
		g.target = ""
	case word == "admin" && onServer:
		return errors.New("@admin takes no functions")
	case onServer:
		g.target = ""
		g.scope = serverScopes[word]
		if g.scope == 0 { // a family, such as @jobs
			if _, err := whole(pattern); err != nil {
				return err
			}
			g.scope = Runner | Wheel
			pattern = regexp.QuoteMeta(word) + `\.(?:` + pattern + `)`
		}
	}
	g.written = strings.ReplaceAll(pattern, `\`, "")
	if family, isOpen := strings.CutSuffix(pattern, ".*"); isOpen && g.scope == Hosts && families()[family] {
		pattern = family + `(\..*)?`
	}
	if pattern != ".*" {
		g.functions, err = whole(pattern)
	}
	e.grants = append(e.grants, g)
	return err
}

// families are what comes before the dot in the names of Salt's functions. Whoever writes `sys.*` means that family,
// though as an expression it would also admit system.reboot, sysctl and systemd.
var families = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for _, m := range builtin.Shared().All() {
		if m.IsFunction() {
			family, _, _ := strings.Cut(m.Name, ".")
			all[family] = true
		}
	}
	return all
})

var serverScopes = map[string]Scope{"runner": Runner, "runners": Runner, "wheel": Wheel, "wheels": Wheel}

func readArguments(function string, written *value.Dict) (*arguments, error) {
	positional, isList := value.Items(written.Get("args"))
	named := written.Dict("kwargs")
	if wellFormed := btoi(isList) + btoi(named != nil); wellFormed == 0 || wellFormed != written.Len() {
		return nil, fmt.Errorf("%s takes a list under args, a dict under kwargs, and nothing else", function)
	}
	var failures error
	compile := func(v any) *regexp.Regexp {
		if v == nil {
			return nil
		}
		expression, err := whole(value.Str(v))
		failures = errors.Join(failures, err)
		return expression
	}
	a := &arguments{named: map[string]*regexp.Regexp{}}
	for _, v := range positional {
		a.positional = append(a.positional, compile(v))
	}
	for name, v := range named.All() {
		a.named[value.Str(name)] = compile(v)
	}
	return a, failures
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// admit refuses an argument that is not listed: `shell=` or `stdin=` would undo the limit on a command.
func (a *arguments) admit(call *job.Call) bool {
	fits := func(expression *regexp.Regexp, v any) bool {
		return expression == nil || expression.MatchString(value.Str(v))
	}
	if call.Kwargs.Len() != len(a.named) || !slices.EqualFunc(a.positional, call.Positional(), fits) {
		return false
	}
	for name, expression := range a.named {
		if v, given := call.Kwargs.Field(name); !given || !fits(expression, v) {
			return false
		}
	}
	return true
}

func (g *grant) names(function string) bool {
	return g.functions == nil || g.functions.MatchString(function)
}

func (g *grant) allows(call *job.Call) bool {
	if g.arguments != nil {
		return g.names(call.Function) && g.arguments.admit(call)
	}
	return g.names(call.Function) && (g.functions == nil || !g.fallsShort(call))
}

// fallsShort reports whether a call brings states of its own, and so can run anything. Whoever
// grants state.* means the states of file_roots, so that takes the function's exact name, or listed arguments.
func (g *grant) fallsShort(call *job.Call) bool {
	m := builtin.Shared().Find(call.Function)
	if m == nil || g.scope != Hosts {
		return false
	}
	if m.RunsAnything {
		return g.written != m.Name
	}
	return m.CodeArg != "" && call.Kwargs.Has(m.CodeArg)
}

func (g *grant) isUnlimited() bool { return g.functions == nil && g.arguments == nil }

// covers reports whether the grant is for a host. It is not if its target needs grains or pillar that are unknown.
func (g *grant) covers(host match.Host) bool {
	return g.scope == Hosts && (g.hosts == nil || g.hosts.Match(host) == match.Yes)
}
